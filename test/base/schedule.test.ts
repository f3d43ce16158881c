import { expect, it } from "vitest";
import { dueSlot } from "../../src/base/schedule.ts";
import { later, MINUTE } from "../../src/base/time.ts";

const BERLIN = "Europe/Berlin";
/** Its clocks change by half an hour. */
const LORD_HOWE = "Australia/Lord_Howe";

it.each([
  ["0 9 * * 1", "2026-06-01T07:00Z", "2026-06-08T06:59:59Z", undefined],
  ["0 9 * * 1", "2026-06-01T07:00Z", "2026-06-08T07:00Z", "2026-06-08T07:00Z"],
  ["0 9 * * 1", "2026-06-01T07:00Z", "2026-12-31T00:00Z", "2026-12-28T08:00Z"],
  ["* * * * *", "2020-01-01T00:00Z", "2026-12-31T10:10:30Z", "2026-12-31T10:10Z"],
  ["* 9 * * 1", "2026-01-01T00:00Z", "2026-12-31T00:00Z", "2026-12-28T08:59Z"],
])("%s, handled until %s, has at %s the slot %s", (schedule, handled, now, slot) => {
  expect(dueSlot(schedule, BERLIN, new Date(handled), new Date(now))).toEqual(slot && new Date(slot));
});

it.each([
  ["skip", BERLIN, "30 2 * * *", "2026-03-28T12:00Z", "2026-03-29T01:30Z"],
  ["repeat", BERLIN, "30 2 * * *", "2026-10-24T12:00Z", "2026-10-25T00:30Z"],
  ["skip", LORD_HOWE, "15 2 * * *", "2026-10-03T05:00Z", "2026-10-03T15:45Z"],
  ["repeat", LORD_HOWE, "45 1 * * *", "2026-04-04T05:00Z", "2026-04-04T14:45Z"],
  ["move", LORD_HOWE, "0 9 * * *", "2026-04-04T05:00Z", "2026-04-04T22:30Z"],
])("has one slot on the night when the clocks %s its time in %s", (_, zone, schedule, evening, expected) => {
  const slots = [new Date(evening)];
  for (let minutes = 0; minutes < 20 * 60; minutes += 10) {
    const slot = dueSlot(schedule, zone, slots.at(-1) as Date, later(new Date(evening), minutes * MINUTE));
    if (slot) slots.push(slot);
  }
  expect(slots.slice(1)).toEqual([new Date(expected)]);
});
