import { dropWatch, saveWatch } from "../../../db/reaper/watches.ts";
import { later, MINUTE } from "../../clock.ts";
import type { ReaperPolicy } from "../../config/reaper-settings.ts";
import type { CompanyContext } from "../../context.ts";
import { priorityRank } from "../../paperclip/issues.ts";
import { isLive } from "../../paperclip/runs.ts";
import type { Assessment } from "../assess.ts";

/** A hung run can come back to life without touching its issue. */
const RECHECK_HUNG = 5 * MINUTE;

export function nextReading(
  { step, diagnosis, history }: Assessment,
  policy: ReaperPolicy,
  now: Date,
): Date | null {
  // The cost of a nudge is known only when its run ends.
  if (diagnosis.kind === "unwatched")
    return history.runs.some(isLive) ? later(now, Math.min(MINUTE, policy.silentAfter)) : null;
  const until = step.kind === "wait" ? step.until : undefined;
  if (diagnosis.kind !== "running") return until ?? null;
  // Should the run end unnoticed, the silence begins.
  return new Date(Math.min(Number(diagnosis.until), Number(later(now, policy.silentAfter))));
}

/** `unfinished` keeps the issue due, so that a crash before Kiki's next write loses nothing. */
export async function recordWatch(
  tx: CompanyContext,
  assessment: Assessment,
  unfinished: boolean,
): Promise<void> {
  const { facts, diagnosis, step, stalled, history, count, finding, warnAt, memory } = assessment;
  const { issue } = facts;
  const policy = tx.company.reaper;
  const now = tx.now();
  const awaitsCost = history.runs.some((run) => isLive(run) && run.attempt !== undefined);
  if (diagnosis.kind === "unwatched" && !awaitsCost) return dropWatch(tx, issue.id);

  const waiting = diagnosis.kind === "waiting" ? diagnosis : undefined;
  const hangs = stalled?.cause === "hung" || stalled?.cause === "queued";
  const recheck = later(now, Math.min(policy.silentAfter, hangs ? RECHECK_HUNG : Infinity));
  const dueAt = nextReading(assessment, policy, now);
  const nudgeDue = step.kind === "nudge";
  // No list shows a document, a lifted pause or an expired question, so all else is looked at now and then.
  const lookAgain =
    diagnosis.kind === "quiet" || diagnosis.kind === "running" || nudgeDue ? undefined : recheck;
  const rechecks = [lookAgain, warnAt && warnAt > now ? warnAt : undefined].flatMap((at) =>
    at ? Number(at) : [],
  );
  await saveWatch(tx, {
    issueId: issue.id,
    agentId: issue.assigneeAgentId ?? "",
    priority: priorityRank(issue.priority),
    updatedAt: issue.updatedAt,
    dueAt: unfinished ? now : dueAt,
    recheckAt: rechecks.length > 0 ? new Date(Math.min(...rechecks)) : null,
    readAt: now,
    eager: Boolean(stalled || waiting || awaitsCost || (memory.stall && !assessment.stallEnded)),
    failedReads: null,
    cause: stalled?.cause ?? null,
    waitsOn: waiting?.on ?? null,
    since: stalled?.since ?? waiting?.since ?? null,
    nudgeDue,
    retryAs: assessment.retryAsked && (nudgeDue || diagnosis.kind === "quiet") ? count.nextNumber : null,
    finding,
  });
}
