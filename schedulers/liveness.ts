import { elapsed, HOUR, SECOND } from "../src/base/time.ts";

type Instant = Date | null | undefined;

/** As stored, so that a job which another replica runs counts too. */
export interface JobTimes {
  nextRunAt?: Instant;
  lastRunAt?: Instant;
  lastFinishedAt?: Instant;
  lockedAt?: Instant;
}

/** Time enough for another replica to take over a killed one's job. */
const GRACE = 30 * SECOND;

/** A job that fails is alive: Paperclip or Slack is down, and a restart of Kiki would not help. */
export function isAlive(job: JobTimes, every: number, now: Date): boolean {
  const { nextRunAt, lastRunAt, lastFinishedAt, lockedAt } = job;
  const isUnfinished = lastRunAt && (!lastFinishedAt || lastFinishedAt < lastRunAt);
  if (isUnfinished && lockedAt && elapsed(lockedAt, now) <= GRACE) {
    return elapsed(lastRunAt, now) <= Math.max(every, HOUR);
  }
  return nextRunAt != null && elapsed(nextRunAt, now) <= GRACE;
}
