import { type Attempt, claimWake, updateAttempt } from "../../../db/reaper/attempts.ts";
import { updateWatch } from "../../../db/reaper/watches.ts";
import { elapsed, MINUTE } from "../../base/time.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { isSettling } from "../../paperclip/settling.ts";
import { wakeAgent } from "../../paperclip/wake.ts";
import { isWatched } from "../facts.ts";
import { addToTimeline } from "../timeline.ts";
import { type Aftermath, awaitAftermath, readAftermath } from "./aftermath.ts";
import { loseAttempt } from "./lost.ts";
import { overwrittenBy, undoAttempt } from "./undo.ts";

export type AttemptResult =
  | { kind: "restarted" | "no_run" | "unconfirmed" | "undone" | "changed" }
  | { kind: "refused"; reason: string };

/** Paperclip's recovery answers a cancelled run a little later, with a retry or by blocking the issue. */
const UNDO_FOR = 2 * MINUTE;

/**
 * Sees an attempt through: undoes it if it lost a race, and makes the one wake call if no run came.
 * It goes by what Paperclip holds, so any process can take it up after a crash or a lost reply.
 */
export async function settleAttempt(
  ctx: CompanyContext,
  attempt: Attempt,
  expectRun: boolean,
): Promise<AttemptResult> {
  const enough = (found: Aftermath): boolean =>
    !expectRun || !found.seen || found.runs.length > 0 || overwrittenBy(attempt, found) !== undefined;
  const aftermath = await awaitAftermath(ctx.paperclip, attempt, enough);
  if (aftermath && !aftermath.seen) {
    if (!isSettling(attempt.at, ctx.now())) {
      await loseAttempt(ctx, attempt, "the comment did not appear on the issue");
      await addToTimeline(
        ctx,
        aftermath.issue.identifier,
        "lost",
        "That request never arrived, so it does not count.",
      );
    }
    return { kind: "unconfirmed" };
  }
  const result: AttemptResult = aftermath ? await conclude(ctx, attempt, aftermath) : { kind: "changed" };
  if (result.kind === "undone" && elapsed(attempt.at, ctx.now()) < UNDO_FOR) return result;
  const refusal = result.kind === "refused" ? result.reason : null;
  await inTransaction(ctx, async (tx) => {
    await updateAttempt(tx, attempt, { pending: false, refusal });
    await updateWatch(tx, attempt.issueId, { dueAt: tx.now(), lostAttempts: null });
    const words = refusal ? `Paperclip refused: ${refusal}` : TIMELINE[result.kind];
    if (aftermath && words) await addToTimeline(tx, aftermath.issue.identifier, result.kind, words);
  });
  return result;
}

const TIMELINE: Partial<Record<AttemptResult["kind"], string>> = {
  restarted: "Restarted: a new run was seen.",
  no_run: "No new run was seen.",
};

async function conclude(ctx: CompanyContext, attempt: Attempt, aftermath: Aftermath): Promise<AttemptResult> {
  const { issue, runs } = aftermath;
  const overwritten = overwrittenBy(attempt, aftermath);
  if (overwritten) {
    try {
      await undoAttempt(ctx, attempt, overwritten);
      return { kind: "undone" };
    } catch (error) {
      if (!(error instanceof PaperclipError) || error.outcome !== "refused") throw error;
      return { kind: "refused", reason: error.reason };
    }
  }
  if (runs.length > 0) return { kind: "restarted" };
  // A wake runs an issue whatever its status.
  if (!isWatched(issue) || issue.assigneeAgentId !== attempt.agentId) return { kind: "changed" };
  if (!(await claimWake(ctx, attempt, ctx.now()))) return { kind: "no_run" };

  const request = {
    issueId: issue.id,
    reason: "kiki_nudge",
    intentKey: `wake:${issue.id}:${attempt.number}`,
  };
  const wake = await wakeAgent(ctx.paperclip, attempt.agentId, request).catch(
    (error: PaperclipError) => error,
  );
  if (wake instanceof PaperclipError && wake.outcome === "not_sent") {
    await updateAttempt(ctx, attempt, { wokeAt: null });
    throw wake;
  }
  if (!(wake instanceof PaperclipError) && wake.started) return { kind: "restarted" };
  // The comment's own run may have come late, and be why the wake was skipped.
  if ((await readAftermath(ctx.paperclip, attempt))?.runs.length) return { kind: "restarted" };
  if (wake instanceof PaperclipError && wake.outcome === "unknown") return { kind: "no_run" };
  return { kind: "refused", reason: wake.reason };
}
