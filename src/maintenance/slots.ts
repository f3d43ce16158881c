import { CronExpressionParser } from "cron-parser";
import { later, SECOND } from "../clock.ts";

/** The latest slot after `handledUntil` that has come. However many were missed, they are one. */
export function dueSlot(schedule: string, timezone: string, handledUntil: Date, now: Date): Date | undefined {
  // Forward, because only then does the library take a time that the clocks skip or repeat once.
  let due: Date | undefined;
  for (let lookBack = SECOND; ; lookBack *= 8) {
    const from = new Date(Math.max(handledUntil.getTime(), later(now, -lookBack).getTime()));
    for (
      let slot = nextSlot(schedule, timezone, from);
      slot <= now;
      slot = nextSlot(schedule, timezone, slot)
    )
      due = slot;
    if (due || from <= handledUntil) return due;
  }
}

export function nextSlot(schedule: string, timezone: string, after: Date): Date {
  // The seed keeps an "H" in the schedule at the same time in every process.
  return CronExpressionParser.parse(schedule, { currentDate: after, tz: timezone, hashSeed: schedule })
    .next()
    .toDate();
}
