import { elapsed, later, SECOND } from "../base/time.ts";
import { PAPERCLIP_TIMEOUT } from "./client.ts";

/** How long after its time-out a write may still take effect. */
const MARGIN = 8 * SECOND;

/**
 * Whether a write may still be on its way, so that not finding it proves nothing. The process that
 * sent it may have died while it waited, so the whole time-out counts.
 */
export function isSettling(attemptedAt: Date, now: Date): boolean {
  return elapsed(attemptedAt, now) < PAPERCLIP_TIMEOUT + MARGIN;
}

/** The time to save for an attempt that has just failed, which leaves only the margin to wait. */
export function asTimedOut(now: Date): Date {
  return later(now, -PAPERCLIP_TIMEOUT);
}
