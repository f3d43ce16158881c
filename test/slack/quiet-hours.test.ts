import { expect, it } from "vitest";
import { afterQuietHours } from "../../src/slack/quiet-hours.ts";

const at = (time: string) => ({ hour: Number(time.slice(0, 2)), minute: Number(time.slice(3)) });

it.each([
  ["Europe/Berlin", "22:00", "07:00", "2026-06-02T04:59Z", "2026-06-02T05:00Z"],
  ["Europe/Berlin", "22:00", "07:00", "2026-10-24T22:00Z", "2026-10-25T06:00Z"],
  ["Australia/Lord_Howe", "22:00", "07:00", "2026-04-04T10:59Z", "2026-04-04T10:59Z"],
  ["Australia/Lord_Howe", "22:00", "07:00", "2026-04-04T11:00Z", "2026-04-04T20:30Z"],
  ["Australia/Lord_Howe", "22:00", "07:00", "2026-04-04T15:10Z", "2026-04-04T20:30Z"],
  ["Australia/Lord_Howe", "22:00", "07:00", "2026-04-04T20:30Z", "2026-04-04T20:30Z"],
  ["America/St_Johns", "12:00", "13:00", "2026-01-05T15:45Z", "2026-01-05T16:30Z"],
  // The clocks go back to 02:00 after the quiet hours have ended.
  ["Europe/Berlin", "22:00", "02:30", "2026-10-25T01:10Z", "2026-10-25T01:10Z"],
  // They begin at a time that the next night skips.
  ["Europe/Berlin", "02:15", "03:00", "2026-03-28T12:00Z", "2026-03-28T12:00Z"],
])("in %s, quiet from %s to %s, a DM of %s goes at %s", (timezone, from, to, now, sent) => {
  const quietHours = { from: at(from), to: at(to) };
  expect(afterQuietHours({ quietHours, timezone }, new Date(now))).toEqual(new Date(sent));
});
