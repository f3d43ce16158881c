import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../base/log.ts";
import { SECOND } from "../base/time.ts";

export type Stop = () => Promise<unknown>;

/** Work that is cut off after this long is picked up at the next start, as after a crash. */
const PATIENCE_PER_STOP = 4 * SECOND;

/** Last started, first stopped. */
export async function stopAll(stops: readonly Stop[], log: Log): Promise<void> {
  for (const stop of stops.toReversed()) {
    const stopped = stop().catch((err) => log.warn({ err }, "A part of Kiki did not stop cleanly"));
    await Promise.race([stopped, sleep(PATIENCE_PER_STOP)]);
  }
}
