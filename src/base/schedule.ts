import { CronExpressionParser } from "cron-parser";
import type { TimeOfDay } from "./time.ts";
import { elapsed, later, SECOND } from "./time.ts";

/** The latest slot after `handledUntil` that has come. However many were missed, they are one. */
export function dueSlot(schedule: string, timezone: string, handledUntil: Date, now: Date): Date | undefined {
  const next = (after: Date): Date => nextSlot(schedule, timezone, after);
  let due = next(handledUntil);
  if (due > now) return undefined;
  // Only forward does the library take a time that the clocks skip or repeat exactly once. Halving
  // the way keeps that quick after a long pause.
  for (let back = elapsed(due, now) / 2; back > SECOND; back /= 2) {
    const slot = next(later(now, -back));
    if (slot > now) break;
    due = slot;
  }
  while (next(due) <= now) due = next(due);
  return due;
}

export function nextSlot(schedule: string, timezone: string, after: Date): Date {
  // The seed keeps an "H" in the schedule at the same time in every process.
  return CronExpressionParser.parse(schedule, { currentDate: after, tz: timezone, hashSeed: schedule })
    .next()
    .toDate();
}

export function dailyAt({ hour, minute }: TimeOfDay): string {
  return `${minute} ${hour} * * *`;
}
