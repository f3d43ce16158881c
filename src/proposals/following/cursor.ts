import { z } from "zod";
import { SECOND } from "../../clock.ts";

/** A write can become visible a little after the time that it carries. */
const COMMIT_DELAY = 2 * SECOND;

/** Epoch milliseconds. `since` and `newest` are by Paperclip's clock, so Kiki's need not agree with it. */
export const cursorSchema = z.object({
  since: z.number(),
  candidate: z.object({ newest: z.number(), seenAt: z.number() }).optional(),
});

export type Cursor = z.output<typeof cursorSchema>;

/**
 * The cursor passes a change only after a later walk has covered it again. That catches what was
 * written behind a walk, and yet a quiet board soon lists nothing at all.
 */
export function advance(cursor: Cursor, walk: { beganAt: number; endedAt: number; newest: number }): Cursor {
  const { candidate } = cursor;
  if (candidate && walk.beganAt - candidate.seenAt < COMMIT_DELAY) return cursor;
  // Paperclip compares microseconds, and shows milliseconds.
  const since = candidate ? candidate.newest + 1 : cursor.since;
  return walk.newest >= since
    ? { since, candidate: { newest: walk.newest, seenAt: walk.endedAt } }
    : { since };
}
