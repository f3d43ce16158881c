import { z } from "zod";
import { count, duration, flag, name } from "./fields.ts";

export const reaperSettings = z.strictObject({
  every: duration.prefault("1m").describe("Time between sweeps."),
  silentAfter: duration
    .prefault("30m")
    .describe("How long an issue may go without a signal, and the time between nudges."),
  hungAfter: duration.prefault("1h").describe("How long a live run may go without output."),
  longRunAfter: duration.prefault("3h").describe("How long a run may keep printing before a lead is asked."),
  stageWarnAfter: duration
    .prefault("24h")
    .describe("Time in one status after which an issue gets a warning."),
  limit: count(0, 100).prefault(3).describe("Unanswered nudges before Kiki escalates."),
  cooldown: duration
    .prefault("6h")
    .describe("Rest after an escalation, before one probe. It doubles each time."),
  reassignToLead: flag.prefault(true).describe("At the limit, hand the issue to the agent's manager."),
  resetToTodo: flag.prefault(false).describe("At the limit, move an `in_progress` issue back to `todo`."),
  ignoreLabel: name.prefault("kiki-ignore").describe("Issues with this label are left alone."),
  maxNudgesPerHour: count(1, 10_000)
    .prefault(20)
    .describe("The most nudges in any hour, for the whole company."),
});

export type ReaperPolicy = z.output<typeof reaperSettings>;
