import pRetry from "p-retry";
import { UserError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { SECOND } from "../base/time.ts";

/** Waits out a service that is down at start. Only a wrong setting, or `signal`, ends the wait. */
export function patiently<T>(
  what: string,
  log: Log,
  signal: AbortSignal,
  attempt: () => Promise<T>,
): Promise<T> {
  return pRetry(attempt, {
    retries: Number.POSITIVE_INFINITY,
    maxTimeout: 10 * SECOND,
    signal,
    onFailedAttempt: ({ error }) => {
      if (error instanceof UserError) throw error;
      log.warn({ err: error }, `Waiting for ${what}`);
    },
  });
}
