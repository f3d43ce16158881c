import { dropWatch, saveWatch } from "../../../db/reaper/watches.ts";
import { DAY, earliest, elapsed, later, MINUTE } from "../../base/time.ts";
import type { ReaperPolicy } from "../../config/reaper-settings.ts";
import type { CompanyContext } from "../../context.ts";
import { priorityRank } from "../../paperclip/issues.ts";
import { isLive } from "../../paperclip/runs.ts";
import type { Assessment } from "../assess.ts";
import { isNudgeable } from "../ladder/next-step.ts";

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
  return earliest(diagnosis.until, later(now, policy.silentAfter));
}

/** No list shows a document, a lifted pause or an expired question, so what rests is read now and then. */
function nextRecheck(
  { facts, diagnosis, step, stalled, warnAt }: Assessment,
  { silentAfter }: ReaperPolicy,
  now: Date,
): Date | null {
  const isDueAnyway = diagnosis.kind === "quiet" || diagnosis.kind === "running" || step.kind === "nudge";
  const endsWithAnEdit = step.kind === "list" || (diagnosis.kind === "excused" && !facts.paused);
  const hangs = stalled?.cause === "hung" || stalled?.cause === "queued";
  const wait = Math.min(
    isDueAnyway ? Infinity : endsWithAnEdit ? DAY : silentAfter,
    hangs ? RECHECK_HUNG : Infinity,
    warnAt && warnAt > now ? elapsed(now, warnAt) : Infinity,
  );
  return Number.isFinite(wait) ? later(now, wait) : null;
}

/** `unfinished` keeps the issue due, so that a crash before Kiki's next write loses nothing. */
export async function recordWatch(
  tx: CompanyContext,
  assessment: Assessment,
  unfinished: boolean,
): Promise<void> {
  const { facts, diagnosis, step, stalled, history, count, finding, memory } = assessment;
  const { issue } = facts;
  const policy = tx.company.reaper;
  const now = tx.now();
  const awaitsCost = history.runs.some((run) => isLive(run) && run.attempt !== undefined);
  if (diagnosis.kind === "unwatched" && !awaitsCost) return dropWatch(tx, issue.id);

  const waiting = diagnosis.kind === "waiting" ? diagnosis : undefined;
  await saveWatch(tx, {
    issueId: issue.id,
    identifier: issue.identifier,
    agentId: issue.assigneeAgentId ?? "",
    priority: priorityRank(issue.priority),
    updatedAt: issue.updatedAt,
    dueAt: unfinished ? now : nextReading(assessment, policy, now),
    recheckAt: nextRecheck(assessment, policy, now),

    eager: Boolean(stalled || waiting || awaitsCost || (memory.stall && !assessment.stallEnded)),
    failedReads: null,
    failure: null,
    cause: stalled?.cause ?? null,
    waitsOn: waiting?.on ?? null,
    since: stalled?.since ?? waiting?.since ?? null,
    nudgeDue: step.kind === "nudge",
    retryAs:
      assessment.retryAsked && (isNudgeable(diagnosis) || diagnosis.kind === "quiet")
        ? count.nextNumber
        : null,
    finding,
  });
}
