import { CronExpressionParser } from "cron-parser";
import type { Company } from "../config/company.ts";
import type { TimeOfDay } from "../config/fields.ts";

/** `now`, or the end of the quiet hours that it lies in. */
export function afterQuietHours(
  { quietHours, timezone }: Pick<Company, "quietHours" | "timezone">,
  now: Date,
): Date {
  if (!quietHours) return now;
  const next = ({ hour, minute }: TimeOfDay): Date =>
    CronExpressionParser.parse(`${minute} ${hour} * * *`, { currentDate: now, tz: timezone }).next().toDate();
  const end = next(quietHours.to);
  return end < next(quietHours.from) ? end : now;
}
