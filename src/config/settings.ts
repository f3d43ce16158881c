import { z } from "zod";
import { listOf, name, orOff, timeOfDay, timeZone } from "./fields.ts";
import { maintenanceSettings } from "./maintenance-settings.ts";
import { noticeSettings, requestSettings } from "./notice-settings.ts";
import { proposalSettings } from "./proposal-settings.ts";
import { reaperSettings } from "./reaper-settings.ts";
import { directiveSettings, signalSettings } from "./signal-settings.ts";

const people = listOf(name).transform((entries) => entries.flatMap((entry) => entry.split(/\s*,\s*/)));

const quietHours = z
  .strictObject({
    from: timeOfDay.describe('When DMs start to wait, such as "22:00".'),
    to: timeOfDay.describe('When they are sent, such as "07:00".'),
  })
  .refine(({ from, to }) => from.hour !== to.hour || from.minute !== to.minute, {
    error: "begins and ends at the same time. Give two different times.",
  });

const companySettings = z.strictObject({
  company: name.describe("The Paperclip company: its name, issue prefix or id."),
  channel: name.describe('The channel for cards and notices: "#name" in quotes, or its id.'),
  leads: people
    .refine((leads) => leads.length > 0, "is empty. Name at least one person to escalate to.")
    .describe('Who gets escalations: Slack ids, emails or "@groups".'),
  approvers: people.prefault([]).describe("Who decides on proposals and rules. Default: the leads."),
  deputies: people.prefault([]).describe("Who gets a notice that nobody has taken. Default: none."),
  timezone: timeZone
    .optional()
    .describe("For schedules, quiet hours and patterns. Default: the first lead's."),
  quietHours: quietHours.optional().describe("Hours in which nudges go on and DMs wait. Default: none."),
  digest: orOff(timeOfDay, "09:00").describe("When the daily digest is posted. `false` turns it off."),
  notices: noticeSettings.prefault({}).describe("When and how often people are told."),
  requests: requestSettings.prefault({}).describe("What agents ask of people."),
  reaper: reaperSettings.prefault({}).describe("How stalls are found and recovered."),
  proposals: proposalSettings.prefault({}).describe("Which issues are proposals, and their pace."),
  maintenance: listOf(maintenanceSettings).prefault([]).describe("Scheduled reviews, one per project."),
  signals: orOff(signalSettings, {}).describe("Learning from Slack. `false` turns it off."),
  directives: directiveSettings.prefault({}).describe("Where directives may be written."),
});

export const settingsSchema = z.strictObject({
  companies: listOf(companySettings)
    .refine((companies) => companies.length > 0, "is empty. Add a company with its channel and leads.")
    .describe("One entry per Paperclip company."),
});

export type CompanySettings = z.output<typeof companySettings>;
export type Settings = z.output<typeof settingsSchema>;
