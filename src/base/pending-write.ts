import { z } from "zod";
import type { Outcome } from "./errors.ts";
import { MINUTE, SECOND } from "./time.ts";

// Neither Slack nor Paperclip can cancel a request or drop a repeat. So a flow saves `sending` before
// each try and `failed` after it, and asks `nextTry` only after it has looked for the write in vain.

/** How far a saved write has come. Times are milliseconds since 1970, so that it is stored as JSON. */
export const pendingWriteSchema = z.object({
  /** Tries in a row that came to nothing. */
  failures: z.number(),
  /** Set once a try may have arrived. Until then it can still land, so not finding it proves nothing. */
  mayLandUntil: z.number().optional(),
  /** The end of the pause after a failure. */
  retryAt: z.number().optional(),
});

export type PendingWrite = z.output<typeof pendingWriteSchema>;

/** Pauses that double from `first` up to `longest`, in milliseconds. */
export interface Backoff {
  first: number;
  longest: number;
}

export type NextTry = { kind: "send" } | { kind: "wait"; why: "may_still_land" | "backing_off"; until: Date };

export const UNSENT: PendingWrite = { failures: 0 };

/** How long after its time-out a write may still take effect. */
const LANDING_MARGIN = 8 * SECOND;

const WRITE_BACKOFF: Backoff = { first: SECOND, longest: MINUTE };

/** The pause after this many failures in a row. */
export function pauseAfter(failures: number, { first, longest }: Backoff): number {
  return failures < 1 ? 0 : Math.min(first * 2 ** (failures - 1), longest);
}

/** To save before a try. Its sender may die while it waits, so the call's whole `timeout` counts. */
export function sending({ failures }: PendingWrite, timeout: number, now: Date): PendingWrite {
  return { failures, mayLandUntil: now.getTime() + timeout + LANDING_MARGIN };
}

/** To save after a try that failed. */
export function failed(
  write: PendingWrite,
  outcome: Outcome,
  now: Date,
  backoff: Backoff = WRITE_BACKOFF,
): PendingWrite {
  const failures = write.failures + 1;
  const retryAt = now.getTime() + pauseAfter(failures, backoff);
  return outcome === "unknown"
    ? { failures, retryAt, mayLandUntil: now.getTime() + LANDING_MARGIN }
    : { failures, retryAt };
}

/** Whether the write has to be looked for before it is sent. */
export function mayHaveArrived(write: PendingWrite): boolean {
  return write.mayLandUntil !== undefined;
}

/** What to do about a write that a look, begun at `lookedAt`, did not find. */
export function nextTry({ mayLandUntil = 0, retryAt = 0 }: PendingWrite, lookedAt: Date): NextTry {
  const until = new Date(Math.max(mayLandUntil, retryAt));
  if (lookedAt.getTime() < mayLandUntil) return { kind: "wait", why: "may_still_land", until };
  return lookedAt < until ? { kind: "wait", why: "backing_off", until } : { kind: "send" };
}
