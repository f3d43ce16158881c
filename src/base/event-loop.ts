import { setImmediate as nextTurn } from "node:timers/promises";
import { SECOND } from "./time.ts";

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

/**
 * Backs up a time-out of `fetch`. In Node 20, a call that is aborted while its body is being read can
 * stay pending for ever, and with it the job that made it.
 */
export async function withDeadline<T>(call: Promise<T>, timeout: number): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const overdue = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, timeout + SECOND, new Error("The reply did not end in time"));
  });
  try {
    return await Promise.race([call, overdue]);
  } finally {
    clearTimeout(timer);
  }
}
