import { changeOrder, type Order } from "../../db/orders.ts";
import { makeDue } from "../../db/reaper/watches.ts";
import type { Outcome } from "../../db/schema/orders.ts";
import { capitalised } from "../base/text.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { giveNoticeBack } from "../notices/notices.ts";
import type { Sight } from "./look.ts";
import { hasFallenShort, outcomeOf, progressOf } from "./order.ts";
import { updateReceipt } from "./receipts.ts";
import { addToTimeline, recordRemedy } from "./timeline.ts";

// An order changes together with all that tells of it.

export function ended(outcome: Outcome): Partial<Order> {
  const { is } = outcome;
  return {
    ...{ state: { is: "ended", outcome }, dueAt: null, action: null, failures: 0 },
    ...(is !== "closed_first" && { words: null }),
    // What the agent never got is no nudge, unless Paperclip refused it.
    ...(["not_needed", "not_sent", "closed_first", "taken_back", "joined"].includes(is) && { number: null }),
  };
}

/** Undefined if another process has taken the order up. */
export function saveOrder(
  ctx: CompanyContext,
  before: Order,
  change: Partial<Order>,
  { issue }: Pick<Sight, "issue"> = {},
  alongside?: (tx: CompanyContext) => Promise<unknown>,
): Promise<Order | undefined> {
  if (!change.state && !change.failures) return changeOrder(ctx, before, change);
  const save = (): Promise<Order | undefined> =>
    inTransaction(ctx, async (tx) => {
      const after = await changeOrder(tx, before, change);
      if (!after) return undefined;
      if (issue) await record(tx, before, after, issue);
      if (after.issueId && outcomeOf(after)) await makeDue(tx, [after.issueId], tx.now());
      if (after.by && (hasFallenShort(after) || progressOf(after) === "came_to_nothing"))
        await giveNoticeBack(tx, after.receipt?.noticeKey, after.by);
      await updateReceipt(tx, before, after);
      await alongside?.(tx);
      return after;
    });
  // The issues of one press are steered side by side, and share a message.
  return before.pressId ? ctx.locks.exclusive(`receipt:${before.pressId}`, save) : save();
}

async function record(
  tx: CompanyContext,
  before: Order,
  after: Order,
  issue: { id: string; identifier: string },
): Promise<void> {
  const { did, by, kind } = after;
  if (!did) return;
  if (progressOf(before) === "pending" && progressOf(after) === "landed") {
    const event = { handover: "reassigned", move: "reset" }[kind as string] ?? "nudged";
    await (by
      ? recordRemedy(tx, by, issue, did)
      : addToTimeline(tx, issue.identifier, event, `${capitalised(did)}.`));
  }
  const outcome = outcomeOf(before) ? undefined : outcomeOf(after);
  if (outcome?.words && (after.route || outcome.is === "refused"))
    await addToTimeline(
      tx,
      issue.identifier,
      outcome.is === "started" ? "restarted" : outcome.is,
      outcome.words,
    );
}
