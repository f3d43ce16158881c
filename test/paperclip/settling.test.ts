import { expect, it } from "vitest";
import { later, SECOND } from "../../src/base/time.ts";
import { asTimedOut, isSettling } from "../../src/paperclip/settling.ts";

const sent = new Date("2026-01-01T12:00:00Z");
const settlingAfter = (saved: Date, seconds: number[]) =>
  seconds.map((wait) => isSettling(saved, later(sent, wait * SECOND)));

it("waits out the time-out and the margin for a write whose sender was killed", () => {
  expect(settlingAfter(sent, [6, 22, 23])).toEqual([true, true, false]);
});

it("waits only the margin for a write that was seen to fail", () => {
  expect(settlingAfter(asTimedOut(sent), [7, 8])).toEqual([true, false]);
});
