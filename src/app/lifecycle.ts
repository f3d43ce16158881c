import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { pauseAfter } from "../base/pending-write.ts";
import { SECOND } from "../base/time.ts";

export type Stop = () => Promise<unknown>;

const WHILE_DOWN = { first: SECOND, longest: 10 * SECOND };
/** Work that is cut off after this long is picked up at the next start, as after a crash. */
const PATIENCE_PER_STOP = 4 * SECOND;

/** Waits out a service that is down at start. Only a wrong setting, or `signal`, ends the wait. */
export async function retryUntilUp<T>(
  service: string,
  log: Log,
  signal: AbortSignal,
  attempt: () => Promise<T>,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (err) {
      if (err instanceof UserError) throw err;
      log.warn({ err }, `Waiting for ${service}`);
      await sleep(pauseAfter(failures, WHILE_DOWN), undefined, { signal });
    }
  }
}

/** Last started, first stopped. */
export async function stopAll(stops: readonly Stop[], log: Log): Promise<void> {
  for (const stop of stops.toReversed()) {
    const stopped = stop().catch((err) => log.warn({ err }, "A part of Kiki did not stop cleanly"));
    await Promise.race([stopped, sleep(PATIENCE_PER_STOP)]);
  }
}
