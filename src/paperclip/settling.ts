import { elapsed, SECOND } from "../clock.ts";

/** Whether a write whose reply was lost may still be on its way, so that not finding it proves nothing. */
export function isSettling(attemptedAt: Date, now: Date): boolean {
  return elapsed(attemptedAt, now) < 5 * SECOND;
}
