import { setImmediate as nextTurn } from "node:timers/promises";

export { nextTurn };

const SLICE_MS = 4;

/** A long loop that yields, because the same event loop must acknowledge Slack's events. */
export async function inSlices<T>(items: Iterable<T>, work: (item: T) => unknown): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    work(item);
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    sliceEnd = performance.now() + SLICE_MS;
  }
}
