import { CronExpressionParser } from "cron-parser";
import { DAY, elapsed, HOUR, later, MINUTE, SECOND, type TimeOfDay } from "./time.ts";

/** Of any zone's clocks, when summer time begins or ends. */
export const LONGEST_JUMP = 2 * HOUR;

/** The latest slot after `handledUntil` that has come. However many were missed, they are one. */
export function dueSlot(schedule: string, timezone: string, handledUntil: Date, now: Date): Date | undefined {
  const next = (after: Date): Date => nextSlot(schedule, timezone, after);
  let due = next(handledUntil);
  if (due > now) return undefined;
  // Halving the way keeps this quick after a long pause.
  for (let back = elapsed(due, now) / 2; back > SECOND; back /= 2) {
    const slot = next(later(now, -back));
    if (slot > now) break;
    due = slot;
  }
  while (next(due) <= now) due = next(due);
  return due;
}

/** A time that the clocks repeat counts once. One that they skip comes as much later as they jumped. */
export function nextSlot(schedule: string, timezone: string, after: Date): Date {
  const offset = Math.min(offsetAt(timezone, after), offsetAt(timezone, later(after, -LONGEST_JUMP)));
  // The library only reads the wall clock, as UTC: in a zone whose clocks change by half an hour, it throws.
  const slots = CronExpressionParser.parse(schedule, {
    currentDate: later(after, offset),
    tz: "UTC",
    // This keeps an "H" in the schedule at the same time in every process.
    hashSeed: schedule,
  });
  for (;;) {
    const slot = instantOf(timezone, slots.next().toDate());
    if (slot > after) return slot;
  }
}

export function timeOfDayAt(timezone: string, at: Date): TimeOfDay {
  const wall = later(at, offsetAt(timezone, at));
  return { hour: wall.getUTCHours(), minute: wall.getUTCMinutes() };
}

function instantOf(timezone: string, wall: Date): Date {
  const before = offsetAt(timezone, later(wall, -DAY));
  const offsets = [before, offsetAt(timezone, later(wall, DAY))];
  return later(
    wall,
    -(offsets.find((offset) => offsetAt(timezone, later(wall, -offset)) === offset) ?? before),
  );
}

/** Making one takes far longer than using it. */
const zoneFormats = new Map<string, Intl.DateTimeFormat>();

/** How far the zone's clocks are ahead of UTC. */
export function offsetAt(timeZone: string, at: Date): number {
  const format =
    zoneFormats.get(timeZone) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  zoneFormats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(at)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

export function dailyAt({ hour, minute }: TimeOfDay): string {
  return `${minute} ${hour} * * *`;
}
