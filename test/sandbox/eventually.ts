import { setTimeout as sleep } from "node:timers/promises";

export interface Patience {
  timeout?: number;
  interval?: number;
  /** Named in the error, as in "Gave up waiting for the card". */
  what?: string;
}

/**
 * Repeats `check` until it neither throws nor returns `false`, `null` or `undefined`, and returns its value.
 * A block of assertions has to end in a value: `find()` coming back empty must never pass.
 */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeout = 120_000, interval = 100, what = String(check) }: Patience = {},
): Promise<Exclude<T, false | null | undefined>> {
  const deadline = Date.now() + timeout;
  for (;;) {
    let failure: unknown;
    try {
      const value = await check();
      if (value !== false && value !== null && value !== undefined)
        return value as Exclude<T, false | null | undefined>;
      failure = new Error(`it returned ${value}`);
    } catch (error) {
      failure = error;
    }
    if (Date.now() >= deadline) {
      const reason = failure instanceof Error ? failure.message : String(failure);
      throw new Error(`Gave up after ${timeout} ms waiting for ${what}: ${reason}`, { cause: failure });
    }
    await sleep(interval);
  }
}

/** Repeats a block of assertions until none throws. */
export async function eventuallyPasses(assertions: () => unknown, patience: Patience = {}): Promise<void> {
  const passes = async (): Promise<true> => {
    await assertions();
    return true;
  };
  await eventually(passes, { what: "the assertions to pass", ...patience });
}
