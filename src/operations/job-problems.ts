import { z } from "zod";
import { errorText, ServiceError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { elapsed, HOUR, later, MINUTE, SECOND } from "../base/time.ts";
import { PaperclipError } from "../paperclip/error.ts";

/** A job's failures in a row. Times are milliseconds since 1970. */
export const streakSchema = z.object({
  since: z.number(),
  count: z.number(),
  reason: z.string(),
  service: z.enum(["paperclip", "slack"]).optional(),
  /** It has gone on for too long to be a hiccup. */
  lasts: z.boolean(),
});

export type Streak = z.output<typeof streakSchema>;

type Instant = Date | null | undefined;

/** As stored, so that a job which another replica runs counts too. */
export interface JobRecord {
  nextRunAt?: Instant;
  lastRunAt?: Instant;
  lastFinishedAt?: Instant;
  lockedAt?: Instant;
  /** Milliseconds into the run at which it last said that it advances. */
  advancedAfter?: number;
  streak?: Streak;
}

export interface JobFault {
  since: Date;
  reason: string;
  isOverdue?: true;
  /** Whose failure it passes on, if it is not Kiki's own. */
  service?: Streak["service"];
}

export interface JobProblem extends JobFault {
  name: string;
  task: string;
  carriesNotices: boolean;
}

const FAILURES_IN_A_ROW = 3;
const LASTING = MINUTE;
/** Longer, so that a service's outage is first reported as that, and not as the jobs that it stops. */
const LASTING_OUTAGE = 5 * MINUTE;
/** Time enough for another replica to take over a killed one's job. */
const GRACE = 30 * SECOND;

export function withFailure(streak: Streak | undefined, error: unknown, now: Date): Streak {
  const since = streak?.since ?? now.getTime();
  const count = (streak?.count ?? 0) + 1;
  const isService = error instanceof ServiceError;
  const patience = isService && error.outcome !== "refused" ? LASTING_OUTAGE : LASTING;
  return {
    since,
    count,
    reason: oneLine(errorText(error), 300),
    service: isService ? (error instanceof PaperclipError ? "paperclip" : "slack") : undefined,
    lasts: streak?.lasts || (count >= FAILURES_IN_A_ROW && now.getTime() - since >= patience),
  };
}

/** What is wrong with a job, if anything. */
export function faultOf(job: JobRecord, now: Date): JobFault | undefined {
  const { nextRunAt, lastRunAt, lastFinishedAt, lockedAt, advancedAfter = 0, streak } = job;
  const isUnfinished = lastRunAt && (!lastFinishedAt || lastFinishedAt < lastRunAt);
  if (isUnfinished && lockedAt && elapsed(lockedAt, now) <= GRACE) {
    const since = later(lastRunAt, advancedAfter);
    if (elapsed(since, now) > HOUR) return { since, reason: "It began, and has stopped getting on" };
  } else if (!nextRunAt || elapsed(nextRunAt, now) > GRACE) {
    return { since: nextRunAt ?? lastRunAt ?? now, reason: "It is due, and does not start", isOverdue: true };
  }
  if (!streak?.lasts) return undefined;
  return { since: new Date(streak.since), reason: streak.reason, service: streak.service };
}
