import { closeAlert } from "../../db/reaper/alerts.ts";
import { finishMark, marksOn } from "../../db/reaper/marks.ts";
import { updateOpenStall } from "../../db/reaper/stalls.ts";
import { dropWatch, findWatch, updateWatch } from "../../db/reaper/watches.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import type { Assessment } from "./assess.ts";
import type { Board } from "./facts.ts";
import { finishEscalation, mustWait } from "./ladder/escalation.ts";
import { noteWarning, recordWarning } from "./ladder/warning.ts";
import { assessIssue } from "./recall.ts";
import { recordAlert } from "./record/alert.ts";
import { recordAttempts, recordStall } from "./record/stall.ts";
import { nextReading, recordWatch } from "./record/watch.ts";
import { addToTimeline } from "./timeline.ts";

/** Reads an issue and does all that is due, except to nudge: that waits for the brakes. */
export async function tend(
  ctx: CompanyContext,
  board: Board,
  issueId: string,
): Promise<Assessment | undefined> {
  const assessment = await assessIssue(ctx, board, issueId);
  if (!assessment) {
    await forgetDeleted(ctx, issueId);
    return undefined;
  }
  if (!(await record(ctx, assessment))) return assessment;

  let changed = false;
  for (const mark of (await marksOn(ctx, issueId)).filter(({ pending }) => pending)) {
    if (mustWait(assessment, mark)) continue;
    if (mark.kind === "warned") await noteWarning(ctx, assessment, mark);
    else changed = (await finishEscalation(ctx, board, assessment, mark)) || changed;
    await finishMark(ctx, mark);
  }
  if (changed || assessment.step.kind === "escalate") return tend(ctx, board, issueId);
  await updateWatch(ctx, issueId, { dueAt: nextReading(assessment, ctx.company.reaper, ctx.now()) });
  return assessment;
}

/** Saves a decision whole or not at all. Returns whether writes to Paperclip follow from it. */
export function record(ctx: CompanyContext, assessment: Assessment): Promise<boolean> {
  const { memory, step } = assessment;
  return inTransaction(ctx, async (tx) => {
    await recordAttempts(tx, assessment);
    await recordStall(tx, assessment);
    await recordAlert(tx, assessment);
    const warned = await recordWarning(tx, assessment);
    const mayWrite = !memory.paused && !memory.attempts.some(({ pending }) => pending);
    const unfinished =
      mayWrite && (warned || step.kind === "escalate" || memory.marks.some(({ pending }) => pending));
    await recordWatch(tx, assessment, unfinished);
    return unfinished;
  });
}

function forgetDeleted(ctx: CompanyContext, issueId: string): Promise<void> {
  const words = "No longer watched. It was deleted.";
  return inTransaction(ctx, async (tx) => {
    const watch = await findWatch(tx, issueId);
    if (watch?.cause) await addToTimeline(tx, watch.identifier, "withdrawn", words);
    await updateOpenStall(tx, issueId, { ending: "withdrawn", endedAt: tx.now() });
    await closeAlert(tx, issueId, words, tx.now());
    await dropWatch(tx, issueId);
  });
}
