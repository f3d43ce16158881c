import { findWorkIssue, type WorkIssue } from "../../db/work.ts";
import { DAY, MINUTE } from "../base/time.ts";
import { PRIORITIES } from "../config/notice-settings.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { withCompany } from "../notices/messages.ts";
import { raiseNotice, resolveNotice } from "../notices/notices.ts";
import { issueUrl } from "../paperclip/issues.ts";
import { linkButton } from "../slack/blocks.ts";
import type { Press } from "../slack/controls.ts";
import { issueLink } from "../slack/issue-link.ts";
import { inline, mention } from "../slack/text.ts";
import { standingOf, subtaskBlocks } from "./card.ts";
import { redraw } from "./cards.ts";
import { type Doubt, doubtsAbout, isAccepted, markOf, startedSubtasks } from "./check.ts";
import { acceptDoubtButton, type DoubtTarget, reopenButton } from "./controls.ts";
import { deliverableBlocks } from "./deliverables.ts";

// A "done" that nothing will make true by itself reaches a person.

/** After this, a pull request is no longer asked about, and a notice stays as it is. */
const WATCHED_FOR = 30 * DAY;

export const DOUBT_PREFIX = "result:";

export interface Watch {
  /** What needs a person now. */
  doubt?: Doubt;
  /** When to ask Paperclip again, though nothing in it has changed. */
  lookAt?: number;
}

/** A pull request is asked about after a quarter of the time since `done`, and at least daily. */
export function watchResult(
  {
    snapshot,
    answerOnly,
    acceptedDoubt,
    toldUntil,
  }: Pick<WorkIssue, "snapshot" | "answerOnly" | "acceptedDoubt" | "toldUntil">,
  warnAfter: number,
  now: number,
): Watch {
  const { status, closedAt = 0 } = snapshot;
  if (status !== "done") return {};
  // It may have been closed long before anyone followed it.
  const isNews = Number(toldUntil) <= closedAt;
  const isResting = startedSubtasks(snapshot).length === 0;
  const doubt = doubtsAbout(snapshot, answerOnly).find(
    (one) =>
      isNews &&
      !isAccepted(snapshot, one.is, acceptedDoubt) &&
      (one.is === "closed_unmerged" || one.is === "not_merged" || (one.is === "subtasks_open" && isResting)),
  );
  const age = now - closedAt;
  // One that was closed can be opened again, which matters while someone is asked about it.
  const isUnmerged = snapshot.deliverables.some(
    ({ merge }) => merge?.state === "open" || (merge && doubt?.is === "closed_unmerged"),
  );
  const isDue = doubt !== undefined && (doubt.is === "closed_unmerged" || age >= warnAfter);
  const looks = [
    doubt && !isDue && closedAt + warnAfter,
    isUnmerged && age < WATCHED_FOR && now + Math.min(Math.max(MINUTE, age / 4), DAY),
  ].flatMap((at) => at || []);
  return { doubt: isDue ? doubt : undefined, lookAt: looks.length > 0 ? Math.min(...looks) : undefined };
}

export async function updateDoubtNotice(
  tx: CompanyContext,
  row: WorkIssue,
  doubt: Doubt | undefined,
): Promise<void> {
  const { snapshot } = row;
  const { id: issueId, identifier, title, closedAt = 0 } = snapshot;
  const key = `${DOUBT_PREFIX}${issueId}`;
  if (!doubt) return void (await resolveNotice(tx, key, standingOf(row)));
  const { id } = tx.company;
  await raiseNotice(tx, {
    ...{ key, kind: "request", audience: "leads", issueIds: [issueId], since: new Date(closedAt) },
    priority: PRIORITIES.find((priority) => priority === snapshot.priority) ?? "medium",
    headline: withCompany(tx, `${issueLink(tx, identifier)} ${inline(title, 80)} · Done, but ${doubt.words}`),
    blocks: [...subtaskBlocks(tx, snapshot), ...deliverableBlocks(tx, "Delivered", snapshot.deliverables)],
    buttons: [
      reopenButton.button(id, "Reopen…", { issueId, closedAt }),
      acceptDoubtButton.button(id, "That is fine", { issueId, doubt: markOf(snapshot, doubt.is) }),
      linkButton("Open in Paperclip", issueUrl(tx.paperclip, identifier)),
    ],
    news: [{ id: doubt.is, text: `${inline(identifier)} is done, but ${doubt.words}.` }],
  });
}

export function acceptDoubt({ ctx, userId, value }: Press<DoubtTarget>): Promise<undefined> {
  return ctx.locks.exclusive(`work:${value.issueId}`, () =>
    inTransaction(ctx, async (tx) => {
      // A result can have several doubts, and one that was accepted must not come back.
      const earlier = (await findWorkIssue(tx, value.issueId))?.acceptedDoubt?.split(" ") ?? [];
      const acceptedDoubt = [...new Set([...earlier, value.doubt])].join(" ");
      await redraw(tx, value.issueId, { acceptedDoubt, readAt: tx.now() });
      await resolveNotice(
        tx,
        `${DOUBT_PREFIX}${value.issueId}`,
        `${mention(userId)} said that this is fine.`,
      );
      return undefined;
    }),
  );
}
