import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

// One event loop serves the whole process, and a decision needs a dozen turns of it.
// So long computations run in slices, and stand still while a decision is under way.

const SLICE = 4;
/** A decision that takes longer is waiting for a server, not for a turn. */
const LONGEST_WAIT = 500;

const underWay = new Set<Promise<unknown>>();

export function withRightOfWay<T>(work: Promise<T>): Promise<T> {
  const over = Promise.race([work.catch(() => {}), sleep(LONGEST_WAIT, undefined, { ref: false })]);
  underWay.add(over);
  void over.then(() => underWay.delete(over));
  return work;
}

export async function giveWay(): Promise<void> {
  await nextTurn();
  await Promise.all(underWay);
}

export async function inSlices<T>(items: Iterable<T>, work: (item: T) => unknown): Promise<void> {
  let sliceEnd = performance.now() + SLICE;
  for (const item of items) {
    work(item);
    if (performance.now() < sliceEnd) continue;
    await giveWay();
    sliceEnd = performance.now() + SLICE;
  }
}
