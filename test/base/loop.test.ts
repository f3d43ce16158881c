import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Loop } from "../../src/base/loop.ts";

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const sleep = (ms: number) => new Promise<undefined>((resolve) => setTimeout(resolve, ms));

/** A loop that has been woken, and the times at which its turns began. */
function woken(turn: (nth: number, loop: Loop) => Promise<number | undefined>) {
  const turns: number[] = [];
  const failures: unknown[] = [];
  const loop: Loop = new Loop(
    () => turn(turns.push(Date.now()), loop),
    (error) => failures.push(error),
  );
  loop.wake();
  return { loop, turns, failures };
}

it("gives all wakes during a turn one more turn, and then rests", async () => {
  const { loop, turns } = woken(() => sleep(100));
  await pass(50);
  loop.wake();
  loop.wake();
  await pass(1000);
  expect(turns).toEqual([0, 100]);
  expect(vi.getTimerCount()).toBe(0);
});

it("turns again at the soonest time that was asked for", async () => {
  const { loop, turns } = woken(async (nth) => [500, 5000, 200][nth - 1]);
  await pass(100);
  loop.wake();
  await pass(10_000);
  expect(turns).toEqual([0, 100, 500, 700]);
});

it("pauses ever longer while turns fail, even if they wake it", async () => {
  const { turns, failures } = woken(async (nth, loop) => {
    if (nth > 3) return undefined;
    loop.wake();
    throw new Error("down");
  });
  await pass(60_000);
  expect(turns).toEqual([0, 1000, 3000, 7000]);
  expect(failures).toHaveLength(3);
});

it("runs lanes side by side, each once at a time, and turns when one asks or fails", async () => {
  const started: string[] = [];
  const { turns } = woken(async (nth, loop) => {
    if (nth > 2) return undefined;
    loop.inLane("slow", async () => {
      started.push("slow");
      await sleep(5000);
      throw new Error("down");
    });
    loop.inLane("quick", async () => (started.push("quick") === 2 ? 100 : undefined));
  });
  await pass(60_000);
  expect(started).toEqual(["slow", "quick", "quick"]);
  expect(turns).toEqual([0, 100, 6000]);
});

it("waits for its lanes when it stops, and begins nothing more", async () => {
  const { loop, turns } = woken(async (_, loop) => {
    loop.inLane("slow", () => sleep(300).then(() => 0));
    return 200;
  });
  await pass(100);
  const stoppedAt = loop.stop().then(() => Date.now());
  loop.wake();
  await pass(1000);
  expect(await stoppedAt).toBe(300);
  expect(turns).toEqual([0]);
});
