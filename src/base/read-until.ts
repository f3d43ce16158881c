import { setTimeout as sleep } from "node:timers/promises";

/** Reads again after each pause, until there is `enough` to go on. Returns the last answer either way. */
export async function readUntil<T>(
  read: () => Promise<T>,
  enough: (found: T) => boolean,
  pauses: readonly number[],
): Promise<T> {
  let found = await read();
  for (const pause of pauses) {
    if (enough(found)) break;
    await sleep(pause);
    found = await read();
  }
  return found;
}
