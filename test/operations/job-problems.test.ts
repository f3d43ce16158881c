import { expect, it } from "vitest";
import { later, MINUTE, SECOND } from "../../src/base/time.ts";
import { faultOf, type Streak, withFailure } from "../../src/operations/job-problems.ts";
import { PaperclipError } from "../../src/paperclip/error.ts";

const now = new Date("2026-01-01T12:00:00Z");
const ago = (seconds: number) => later(now, -seconds * SECOND);
const running = (seconds: number) => ({
  nextRunAt: ago(seconds - 60),
  lastRunAt: ago(seconds),
  lockedAt: ago(2),
});

it.each([
  ["waits for its turn", { nextRunAt: ago(-50), lastRunAt: ago(10), lastFinishedAt: ago(9) }, true],
  ["has only just fallen due", { nextRunAt: ago(2) }, true],
  [
    "fell due, and nothing took it",
    { nextRunAt: ago(31), lastRunAt: ago(91), lastFinishedAt: ago(90) },
    false,
  ],
  ["has no next turn", { nextRunAt: null, lastRunAt: ago(10), lastFinishedAt: ago(9) }, false],
  ["runs past its interval", running(600), true],
  ["never returns", running(3660), false],
  ["has been advancing for three hours", { ...running(10_800), advancedAfter: 175 * MINUTE }, true],
  ["stopped advancing over an hour ago", { ...running(10_800), advancedAfter: 115 * MINUTE }, false],
  ["was left in the middle", { ...running(600), lockedAt: ago(500) }, false],
])("a job that %s", (_, record, isWell) => {
  expect(faultOf(record, now) === undefined).toBe(isWell);
});

it.each([
  ["a bug, three times in a minute", new TypeError("x"), [60, 30, 0], true],
  ["a bug, often within seconds", new TypeError("x"), [4, 3, 2, 1, 0], false],
  ["a bug, twice", new TypeError("x"), [600, 0], false],
  ["a refusal, for a minute", new PaperclipError("GET /x", "no", "refused", 400), [60, 30, 0], true],
  ["an outage of four minutes", new PaperclipError("GET /x", "down", "not_sent"), [240, 120, 0], false],
  ["an outage of five", new PaperclipError("GET /x", "down", "not_sent"), [300, 120, 0], true],
])("a job that fails with %s", (_, error, times, lasts) => {
  const streak = times.reduce<Streak | undefined>((so, at) => withFailure(so, error, ago(at)), undefined);
  expect(faultOf({ nextRunAt: now, streak }, now)?.since).toEqual(lasts ? ago(times[0] ?? 0) : undefined);
});
