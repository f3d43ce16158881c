import { isDeepStrictEqual } from "node:util";
import type { Snapshot } from "../../db/schema/work.ts";
import { cardsOf, changeWorkIssue, findWorkIssue, type WorkIssue } from "../../db/work.ts";
import { later, SECOND } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline, mention } from "../slack/text.ts";
import { hasResult, redraw } from "./cards.ts";
import { updateDoubtNotice, watchResult } from "./doubt-notice.ts";
import { WAIT_FOR_RUN } from "./hear-back.ts";
import { retireResult, tellResult } from "./result.ts";
import { readIssue } from "./snapshot.ts";

// Reads one issue that has a card, and saves what follows from that. Its cards are drawn in their turn.

const RUN_LOOK = 20 * SECOND;

export function refreshIssue(ctx: CompanyContext, issueId: string): Promise<void> {
  return ctx.locks.exclusive(`work:${issueId}`, () => refresh(ctx, issueId));
}

/** After a press, whose card should not wait its turn. */
export async function refreshNow(ctx: CompanyContext, issueId: string): Promise<void> {
  await refreshIssue(ctx, issueId).catch((err) =>
    ctx.log.warn({ err }, "A card will be brought up to date later"),
  );
  // The job may have noted a change since that snapshot.
  await redraw(ctx, issueId, { readAt: ctx.now() });
}

async function refresh(ctx: CompanyContext, issueId: string): Promise<void> {
  const before = await findWorkIssue(ctx, issueId);
  if (!before) return;
  const read = await readIssue(ctx, issueId);
  const snapshot = read
    ? withKnownMerges(read.snapshot, before.snapshot)
    : { ...before.snapshot, status: "gone" };
  const now = ctx.now();
  const { closedAt = 0 } = snapshot;
  const isOver = hasResult(snapshot, before.acceptedDoubt);
  // A run goes on writing after it has closed its issue, and its cost is known only at its end.
  const awaitsRun = isOver && snapshot.liveRun && Number(now) - closedAt < WAIT_FOR_RUN;
  if (awaitsRun) return void (await changeWorkIssue(ctx, issueId, { readAt: now }));

  const isNews = isOver && closedAt > Number(before.toldUntil);
  const isSame = isDeepStrictEqual(JSON.parse(JSON.stringify(snapshot)), before.snapshot);
  const { doubt, lookAt } = watchResult(
    { ...before, snapshot },
    ctx.company.reaper.stageWarnAfter,
    Number(now),
  );
  await inTransaction(ctx, async (tx) => {
    const after = await changeWorkIssue(tx, issueId, {
      snapshot,
      treeIds: [issueId, ...snapshot.subtasks.map(({ id }) => id)],
      readAt: snapshot.liveRun?.endsUnseen
        ? later(now, RUN_LOOK)
        : lookAt === undefined
          ? null
          : new Date(lookAt),
      ...(!isSame && { staleSince: before.staleSince ?? now }),
      // A card should not lag behind the result in its thread, so it goes first.
      ...(isNews && { toldUntil: new Date(closedAt), staleSince: new Date(0) }),
    });
    if (!after) return;
    if (before.snapshot.closedAt !== snapshot.closedAt) await retireResult(tx, before);
    if (read && isOver) await tellResult(tx, before, { ...read, snapshot });
    if (!read) await tellGone(tx, before);
    await updateDoubtNotice(tx, after, doubt);
  });
}

/** What GitHub has said holds while it cannot be asked. */
function withKnownMerges(snapshot: Snapshot, before: Snapshot): Snapshot {
  const deliverables = snapshot.deliverables.map((one) => {
    const known = before.deliverables.find(
      ({ url, merge }) => url && url === one.url && merge?.says === "github",
    );
    return known && one.merge?.says === "agent" ? { ...one, merge: known.merge } : one;
  });
  return { ...snapshot, deliverables };
}

/** Whoever follows it would otherwise wait for ever. */
async function tellGone(tx: CompanyContext, { issueId, snapshot }: WorkIssue): Promise<void> {
  if (hasResult(snapshot) || snapshot.status === "gone") return;
  for (const { key, followerIds } of await cardsOf(tx, issueId)) {
    const text = `${followerIds.map(mention).join(" ")} ${inline(snapshot.identifier)} was hidden or deleted in Paperclip, so no result will come.`;
    if (followerIds.length > 0) await postOnce(tx, `result:${key}:gone`, text, { threadOf: key });
  }
}
