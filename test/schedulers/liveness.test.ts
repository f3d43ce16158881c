import { expect, it } from "vitest";
import { isAlive } from "../../schedulers/liveness.ts";
import { DAY, later, MINUTE, SECOND } from "../../src/base/time.ts";

const now = new Date("2026-01-01T12:00:00Z");
const ago = (seconds: number) => later(now, -seconds * SECOND);

it.each([
  ["waits for its turn", { nextRunAt: ago(-50), lastRunAt: ago(10), lastFinishedAt: ago(9) }, true],
  ["has only just fallen due", { nextRunAt: ago(2) }, true],
  [
    "fell due, and nothing took it",
    { nextRunAt: ago(31), lastRunAt: ago(91), lastFinishedAt: ago(90) },
    false,
  ],
  ["has no next turn", { nextRunAt: null, lastRunAt: ago(10), lastFinishedAt: ago(9) }, false],
  ["runs past its interval", { nextRunAt: ago(540), lastRunAt: ago(600), lockedAt: ago(2) }, true],
  ["never returns", { nextRunAt: ago(3600), lastRunAt: ago(3660), lockedAt: ago(2) }, false],
  ["was left in the middle", { nextRunAt: ago(540), lastRunAt: ago(600), lockedAt: ago(500) }, false],
])("a job that %s", (_, times, alive) => {
  expect(isAlive(times, MINUTE, now)).toBe(alive);
});

it("gives a daily job the day", () => {
  expect(isAlive({ lastRunAt: ago(7200), lockedAt: ago(2) }, DAY, now)).toBe(true);
});
