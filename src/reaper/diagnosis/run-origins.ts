import { elapsed, later, MINUTE, SECOND } from "../../base/time.ts";
import type { Run } from "../../paperclip/runs.ts";
import type { Moment, SeenAttempt } from "./moments.ts";

export interface TracedRun extends Run {
  /** `recovery` is any run that Paperclip adds because the one before left the issue open. */
  origin: "attempt" | "recovery" | "independent";
  /** The number of the attempt that caused it, at first or second hand. */
  attempt?: number;
}

const WAKE_WITHIN = 2 * MINUTE;
/** Paperclip logs some causes just after the run that they start. */
const LOG_LAG = 2 * SECOND;
/** Beyond these, Paperclip is going round by itself, and the runs count toward a loop. */
const MOST_FOLLOW_UPS = 5;

/** Says what started each run. A run's list entry does not, so this goes by what came just before it. */
export function traceRuns(runs: Run[], attempts: SeenAttempt[], moments: Moment[]): TracedRun[] {
  const causes = moments
    .filter(({ by, weight }) => by === "person" || weight === "wake_cause")
    .map(({ at }) => at);
  const traced: TracedRun[] = [];
  let followUps = 0;
  for (const run of runs) {
    const before = traced.at(-1);
    const from = before?.createdAt ?? new Date(0);
    const attempt = attempts.findLast(
      ({ commentId, at }) =>
        (commentId === run.wakeCommentId && !run.retryOfRunId) ||
        (at > from && at <= run.createdAt && elapsed(at, run.createdAt) < WAKE_WITHIN),
    );
    const hasOwnCause =
      run.invocationSource !== "automation" ||
      (!run.retryOfRunId && run.wakeCommentId !== null) ||
      causes.some((at) => at > later(from, LOG_LAG) && Math.abs(elapsed(at, run.createdAt)) <= LOG_LAG);
    followUps = attempt || hasOwnCause ? 0 : followUps + 1;
    if (attempt) traced.push({ ...run, origin: "attempt", attempt: attempt.number });
    else if (hasOwnCause) traced.push({ ...run, origin: "independent" });
    else
      traced.push({
        ...run,
        origin: "recovery",
        attempt: followUps <= MOST_FOLLOW_UPS ? before?.attempt : undefined,
      });
  }
  return traced;
}
