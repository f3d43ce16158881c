import { expect, it } from "vitest";
import {
  failed,
  mayHaveArrived,
  nextTry,
  pauseAfter,
  sending,
  UNSENT,
} from "../../src/base/pending-write.ts";

const at = (seconds: number) => new Date(seconds * 1000);
const inFlight = sending(UNSENT, 15_000, at(100));

it("sends a new write at once, with nothing to look for", () => {
  expect(mayHaveArrived(UNSENT)).toBe(false);
  expect(nextTry(UNSENT, at(0))).toEqual({ kind: "send" });
});

it("waits out the time-out and the margin of a try whose sender died", () => {
  expect(mayHaveArrived(inFlight)).toBe(true);
  expect(nextTry(inFlight, at(122.9))).toEqual({ kind: "wait", why: "may_still_land", until: at(123) });
  expect(nextTry(inFlight, at(123))).toEqual({ kind: "send" });
});

it("waits only the margin after a lost reply", () => {
  const lost = failed(inFlight, "unknown", at(101));
  expect(mayHaveArrived(lost)).toBe(true);
  expect(nextTry(lost, at(102))).toEqual({ kind: "wait", why: "may_still_land", until: at(109) });
});

it("backs off from a try that had no effect, and does not look for it", () => {
  const twice = failed(failed(inFlight, "not_sent", at(101)), "not_sent", at(102));
  expect(mayHaveArrived(twice)).toBe(false);
  expect(nextTry(twice, at(103))).toEqual({ kind: "wait", why: "backing_off", until: at(104) });
  expect(nextTry(twice, at(104))).toEqual({ kind: "send" });
});

it("doubles a pause up to the longest", () => {
  const pauses = [0, 1, 2, 3, 4, 5000].map((failures) => pauseAfter(failures, { first: 10, longest: 50 }));
  expect(pauses).toEqual([0, 10, 20, 40, 50, 50]);
});
