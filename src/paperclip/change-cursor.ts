import { z } from "zod";
import { earliest, elapsed, later, MINUTE, SECOND } from "../base/time.ts";

/** A write can become visible a little after the time that it carries. */
export const COMMIT_DELAY = 5 * SECOND;
const START_MARGIN = MINUTE;

const time = z.coerce.date();

/** Where the next walk of changed issues begins. It moves by the dates of the changes themselves. */
export const cursorSchema = z.object({
  since: time,
  candidate: z.object({ newest: time, seenAt: time }).optional(),
});

export type Cursor = z.output<typeof cursorSchema>;

interface Walk {
  beganAt: Date;
  endedAt: Date;
  /** The latest change that it listed. */
  newest: Date | undefined;
}

/** Covers what changed from a little before `start` on. */
export function cursorFrom(start: Date): Cursor {
  return { since: later(start, -START_MARGIN) };
}

/**
 * The cursor passes a change only after a later walk has covered it again. That catches what was
 * written behind a walk, and yet a quiet board soon lists nothing at all.
 */
export function advance(cursor: Cursor, { beganAt, endedAt, newest }: Walk): Cursor {
  const { candidate } = cursor;
  if (candidate && elapsed(candidate.seenAt, beganAt) < COMMIT_DELAY) return cursor;
  // A change that is dated in the future must not hide those that come before then.
  const since = candidate ? earliest(justAfter(candidate.newest), candidate.seenAt) : cursor.since;
  return newest && newest >= since ? { since, candidate: { newest, seenAt: endedAt } } : { since };
}

/** Paperclip compares microseconds, and shows milliseconds. */
function justAfter(change: Date): Date {
  return later(change, 1);
}
