import { CronExpressionParser } from "cron-parser";
import parseDuration from "parse-duration";
import { z } from "zod";
import { DAY, SECOND, type TimeOfDay } from "../base/time.ts";

// The library reads any text as best it can: "30" as milliseconds, "1,5h" as 15 hours.
const DURATION_SHAPE =
  /^(?:\d{1,9}(?:\.\d{1,9})? ?(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) ?){1,4}$/i;

/** Milliseconds in a text such as "30m", "30 min" or "1h 30m"; undefined unless 1 s to 10 years. */
export function readDuration(text: string): number | undefined {
  const tidy = text.trim().replace(/\s+/g, " ");
  const milliseconds = DURATION_SHAPE.test(tidy) ? parseDuration(tidy) : null;
  return milliseconds && milliseconds >= SECOND && milliseconds <= 3650 * DAY
    ? Math.round(milliseconds)
    : undefined;
}

const DURATION_FIX = "Write a number and a unit, from 1s up, such as 45s, 30m, 6h or 7d.";

export const duration = z.string({ error: `is not a duration. ${DURATION_FIX}` }).transform((text, check) => {
  const milliseconds = readDuration(text);
  if (milliseconds === undefined) check.addIssue(`"${text}" is not a duration. ${DURATION_FIX}`);
  return milliseconds ?? z.NEVER;
});

export const name = z.string().trim().min(1, "is empty. Give a name or an id.");

export const flag = z.preprocess(
  (value) => (typeof value === "string" ? (z.stringbool().safeParse(value).data ?? value) : value),
  z.boolean({ error: "must be true or false." }),
);

export function count(least: number, most: number): z.ZodType<number> {
  const error = `must be a whole number from ${least} to ${most}.`;
  return z.preprocess(
    (value) => (typeof value === "string" && /^\d+$/.test(value.trim()) ? Number(value) : value),
    z.int({ error }).min(least, error).max(most, error),
  );
}

/** A list, of which a single item may be written bare. */
export function listOf<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return z
    .preprocess((value) => (value === undefined || Array.isArray(value) ? value : [value]), z.array(item))
    .meta({ singleItemAllowed: true });
}

/** A setting that `false` turns off and `true` leaves at its default. */
export function orOff<T extends z.ZodType>(
  setting: T,
  byDefault: z.input<T>,
): z.ZodPrefault<z.ZodType<z.output<T> | false>> {
  return z
    .preprocess(
      (value) => {
        const switchedOn = flag.safeParse(value).data;
        if (switchedOn === undefined) return value;
        return switchedOn ? byDefault : null;
      },
      setting.nullable().transform((value) => value ?? (false as const)),
    )
    .meta({ falseAllowed: true })
    .prefault(byDefault) as z.ZodPrefault<z.ZodType<z.output<T> | false>>;
}

export const timeZone = z.string().transform((text, check) => {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: text.trim() }).resolvedOptions().timeZone;
  } catch {
    check.addIssue(`"${text}" is not a time zone. Use a name such as Europe/Berlin or UTC.`);
    return z.NEVER;
  }
});

export const cron = z
  .string()
  .trim()
  .refine(isCron, {
    error: ({ input }) =>
      `"${input}" is not a schedule that ever falls due. Use cron's five fields in quotes, such as "0 9 * * 1" for Mondays at 9:00.`,
  });

function isCron(text: string): boolean {
  // The library fills in missing fields, so "0 9" would mean something that nobody intended.
  if (!text.startsWith("@") && text.split(/\s+/).length < 5) return false;
  try {
    return CronExpressionParser.parse(text).hasNext();
  } catch {
    return false;
  }
}

export const timeOfDay = z.string().transform((text, check): TimeOfDay => {
  const [, hour, minute] = /^([01]?\d|2[0-4])[:.]([0-5]\d)$/.exec(text.trim()) ?? [];
  if (hour === undefined) check.addIssue(`"${text}" is not a time of day. Write it like "09:00" or "22:30".`);
  return { hour: Number(hour) % 24, minute: Number(minute) };
});
