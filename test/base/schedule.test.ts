import { expect, it } from "vitest";
import { dueSlot } from "../../src/base/schedule.ts";
import { later, MINUTE } from "../../src/base/time.ts";

const BERLIN = "Europe/Berlin";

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
  ["skip", "2026-03-28T12:00Z"],
  ["repeat", "2026-10-24T12:00Z"],
])("has one slot on the night when the clocks %s its time", (_, evening) => {
  const slots = [new Date(evening)];
  for (let minutes = 0; minutes < 20 * 60; minutes += 10) {
    const slot = dueSlot(
      "30 2 * * *",
      BERLIN,
      slots.at(-1) as Date,
      later(new Date(evening), minutes * MINUTE),
    );
    if (slot) slots.push(slot);
  }
  expect(slots).toHaveLength(2);
});
