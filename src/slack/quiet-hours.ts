import { dailyAt, nextSlot } from "../base/schedule.ts";
import type { TimeOfDay } from "../base/time.ts";
import type { Company } from "../config/company.ts";

/** `now`, or the end of the quiet hours that it lies in. */
export function afterQuietHours(
  { quietHours, timezone }: Pick<Company, "quietHours" | "timezone">,
  now: Date,
): Date {
  if (!quietHours) return now;
  const next = (time: TimeOfDay): Date => nextSlot(dailyAt(time), timezone, now);
  const end = next(quietHours.to);
  return end < next(quietHours.from) ? end : now;
}
