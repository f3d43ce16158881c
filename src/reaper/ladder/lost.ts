import { type Attempt, dropAttempt, updateAttempt } from "../../../db/reaper/attempts.ts";
import { findWatch, updateWatch } from "../../../db/reaper/watches.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";

const MOST_LOST = 5;

/**
 * An attempt that is known not to have arrived does not count, and is made again under the same
 * number. So many in a row are taken for a refusal, or the stall would never reach a lead.
 */
export function loseAttempt(ctx: CompanyContext, attempt: Attempt, reason: string): Promise<void> {
  const { issueId, kind, number } = attempt;
  return inTransaction(ctx, async (tx) => {
    const lost = 1 + ((await findWatch(tx, issueId))?.lostAttempts ?? 0);
    const givesUp = lost >= MOST_LOST && kind !== "reassign";
    if (givesUp)
      await updateAttempt(tx, attempt, {
        pending: false,
        refusal: `${lost} tries in a row failed: ${reason}`,
      });
    else await dropAttempt(tx, attempt);
    const retryAs = kind === "retry" && !givesUp ? number : undefined;
    await updateWatch(tx, issueId, { lostAttempts: givesUp ? null : lost, dueAt: tx.now(), retryAs });
  });
}
