import { z } from "zod";
import { count, duration, orOff } from "./fields.ts";

/** Most urgent first. */
export const PRIORITIES = ["critical", "high", "medium", "low"] as const;

export type Priority = (typeof PRIORITIES)[number];

export const noticeSettings = z.strictObject({
  deputiesAfter: duration
    .prefault("1h")
    .describe("How long a notice may go untaken before the deputies get it too."),
  remindAfter: duration.prefault("4h").describe("Time until the first reminder. It doubles each time."),
  maxPerHour: count(1, 1000)
    .prefault(10)
    .describe(
      "The most new DMs to one person in an hour, for all companies, and as many critical ones. The rest share a list.",
    ),
  wakeFor: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(PRIORITIES, "must be critical, high, medium or low."))
    .optional()
    .describe("From this priority up, quiet hours hold nothing back. Default: none."),
  missingAfter: orOff(duration, "30m").describe(
    "How long Kiki may be gone before Slack tells the leads, in effect 8m or more. `false` turns it off.",
  ),
});

export const requestSettings = z.strictObject({
  every: duration.prefault("10s").describe("Time between looks for what agents ask of people."),
});

export type NoticePolicy = z.output<typeof noticeSettings>;
export type RequestSettings = z.output<typeof requestSettings>;
