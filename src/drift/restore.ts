import { z } from "zod";
import { type AuditEntry, listAudit } from "../../db/audit.ts";
import { readState, writeState } from "../../db/company-state.ts";
import { proposalsSeenSince } from "../../db/proposal-lists.ts";
import { elapsed, HOUR, later, MINUTE, SECOND } from "../base/time.ts";
import type { Board } from "../board/board.ts";
import { readMirrorState } from "../board/mirror.ts";
import { readBoardAnew } from "../board/poll.ts";
import type { CompanyContext } from "../context.ts";
import { tellNews } from "../notices/notices.ts";
import { type Activity, actorOf, listCompanyActivity } from "../paperclip/activity.ts";
import { bookmarkSchema, findLogGap, type LogGap } from "../paperclip/log-gap.ts";
import { reconcileProposal } from "../proposals/reconcile.ts";
import { dateTime, inline, listed, mention } from "../slack/text.ts";
import { beginComparisonAnew } from "./compare.ts";

// A Paperclip that is restored from a backup lists no change, as all that it puts back is dated earlier.

const STATE = "drift.log";
const BOOKMARKS = 10;
const MOST_LISTED = 10;
/** From a write to Paperclip until the audit trail has it. */
const CONFIRMED_WITHIN = 5 * SECOND;
/** What people do through Kiki that Paperclip holds. */
const DECISIONS =
  /^(proposal\.(approved|rejected|assigned|undone|sent_back|returned)|request\.answered|stall\.lead_acted|agent\.\w+)$/;
/** The one remedy that only Kiki holds. */
const SNOOZED = "A person snoozed it.";

const stateSchema = z.object({
  /** The newest entries of the company's log, newest first. */
  bookmarks: z.array(bookmarkSchema),
  readAt: z.coerce.date(),
  /** Changes with the board, and with each outage. */
  occasion: z.string(),
  /** This release sends its whole log, whatever is asked. */
  isWholeLog: z.boolean(),
});

/** One request a minute while nothing happens. If it fails halfway, the next turn does all again. */
export async function watchForRestore(ctx: CompanyContext): Promise<void> {
  const { paperclip, company } = ctx;
  const readAt = ctx.now();
  const { position, unobserved, failure } = await readMirrorState(ctx);
  // The board's poll reports an outage.
  if (failure) return;
  const occasion = [position, unobserved.at(-1)?.to.getTime()].join();
  const last = await readState(ctx, STATE, stateSchema);
  const sinceLast = last ? Math.abs(elapsed(last.readAt, readAt)) : Infinity;
  const isQuiet = last?.occasion === occasion && sinceLast < Math.min(MINUTE, company.reaper.every);
  if (isQuiet || (last?.isWholeLog && sinceLast < HOUR / 2)) return;

  const newest = await listCompanyActivity(paperclip, company.id, BOOKMARKS);
  const known = last?.bookmarks ?? [];
  const isUnbroken = newest.some(({ id }) => id === known[0]?.id);
  const gap = isUnbroken ? undefined : await findLogGap(paperclip, company.id, known);
  if (gap) await recover(ctx, gap);
  const bookmarks = z.array(bookmarkSchema).parse(newest.slice(0, BOOKMARKS));
  await writeState(ctx, STATE, { bookmarks, readAt, occasion, isWholeLog: newest.length > BOOKMARKS });
}

async function recover(ctx: CompanyContext, gap: LogGap): Promise<void> {
  const keptUntil = gap.before[0]?.createdAt;
  ctx.log.warn({ keptUntil }, "Paperclip's history has gone back, so all is read again");
  const audit = keptUntil
    ? await listAudit(ctx.db, { companyId: ctx.company.id, since: later(keptUntil, -CONFIRMED_WITHIN) })
    : [];
  const board = await readBoardAnew(ctx);
  await beginComparisonAnew(ctx);
  for (const { issueId } of await proposalsSeenSince(ctx, keptUntil ?? new Date(0)))
    await reconcileProposal(ctx, issueId);
  const undone = decisionsLostIn(gap, audit.reverse(), board);
  const priority = undone.length > 0 ? "high" : "medium";
  await tellNews(ctx, `restored:${gap.lost.id}`, restoreWords(ctx, keptUntil, undone), { priority });
}

/** `audit` is oldest first, and begins a little before the gap. */
function decisionsLostIn({ before, after }: LogGap, audit: AuditEntry[], board: Board): AuditEntry[] {
  const decisions = audit.filter(
    ({ actor, action, detail }) =>
      !["kiki", "paperclip"].includes(actor) && DECISIONS.test(action) && detail !== SNOOZED,
  );
  // The last decision before the backup is dated a moment after its write, and so within the gap.
  function isWriteOf(decision: AuditEntry, entry: Activity): boolean {
    const { entityType, entityId, details, createdAt, action } = entry;
    const isAboutIt =
      entityType === "issue"
        ? (details?.identifier ?? board.get(entityId)?.identifier) === decision.issue
        : !decision.action.startsWith("proposal.");
    const first = decisions.find(({ issue, at }) => issue === decision.issue && at >= createdAt);
    const isJustBefore = elapsed(createdAt, decision.at) < CONFIRMED_WITHIN;
    return (
      isAboutIt &&
      isJustBefore &&
      first === decision &&
      actorOf(entry) === "person" &&
      !action.endsWith("created")
    );
  }
  return decisions.filter((decision) => {
    const isInGap = decision.at > (before[0]?.createdAt ?? 0) && (!after || decision.at < after.createdAt);
    return isInGap && !before.some((entry) => isWriteOf(decision, entry));
  });
}

function restoreWords(
  { company }: CompanyContext,
  keptUntil: Date | undefined,
  undone: AuditEntry[],
): string {
  const lineOf = ({ issue, actor, detail }: AuditEntry): string =>
    `${issue ? `${inline(issue)}: ` : ""}${inline(detail, 160)} (${mention(actor)})`;
  const unlisted = keptUntil
    ? "No decision that was made in Slack is affected."
    : "Kiki cannot tell how far back, or which decisions were undone. `/kiki audit` lists them all.";
  return [
    `*Paperclip has lost what happened in ${inline(company.name)} ${keptUntil ? `after ${dateTime(keptUntil)}` : "lately"}, as when it is restored from a backup.*`,
    ...(undone.length > 0 ? listed("These decisions were undone", undone, lineOf, MOST_LISTED) : [unlisted]),
    "Kiki is reading everything again, and asks anew for what needs a decision. Agents may repeat work that they had done.",
  ].join("\n");
}
