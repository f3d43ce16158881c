import { z } from "zod";
import { count, cron, name } from "./fields.ts";

export const maintenanceSettings = z.strictObject({
  project: name.describe("The project to review: its name or id."),
  agent: name.describe("The PO agent that reviews it: its name or id."),
  schedule: cron.describe("When, as cron in the company's time zone."),
  focus: z
    .string()
    .trim()
    .max(2000, "is too long. Keep it to 2,000 characters.")
    .optional()
    .describe("What the team wants the review to look at. It is added to the prompt."),
  maxProposals: count(1, 50).prefault(3).describe("The most proposals that one review is asked for."),
});

export type MaintenanceSettings = z.output<typeof maintenanceSettings>;
