import { dailyAt, LONGEST_JUMP, nextSlot, timeOfDayAt } from "../base/schedule.ts";
import { DAY, elapsed, HOUR, MINUTE, type TimeOfDay } from "../base/time.ts";
import type { Company } from "../config/company.ts";

/** `now`, or the end of the quiet hours that it lies in. */
export function afterQuietHours(
  { quietHours, timezone }: Pick<Company, "quietHours" | "timezone">,
  now: Date,
): Date {
  if (!quietHours) return now;
  const { from, to } = quietHours;
  const length = untilNext(from, to);
  if (untilNext(from, timeOfDayAt(timezone, now)) >= length) return now;
  const end = nextSlot(dailyAt(to), timezone, now);
  // Where the clocks go back, the last minutes come again after the end has passed.
  return elapsed(now, end) > length + LONGEST_JUMP ? now : end;
}

function untilNext(from: TimeOfDay, to: TimeOfDay): number {
  return ((to.hour - from.hour) * HOUR + (to.minute - from.minute) * MINUTE + DAY) % DAY;
}
