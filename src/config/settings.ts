import { z } from "zod";
import { count, cron, duration, listOf, name, orOff, timeOfDay, timeZone } from "./fields.ts";
import { noticeSettings, requestSettings } from "./notice-settings.ts";
import { reaperSettings } from "./reaper-settings.ts";

const proposalSettings = z.strictObject({
  from: listOf(name)
    .optional()
    .describe("Agents whose unassigned `backlog` issues are proposals. Default: those under `maintenance`."),
  every: duration.prefault("30s").describe("Time between looks for new proposals and missed reactions."),
  maxOpen: count(1, 1000).prefault(5).describe("Undecided cards per project. The rest wait their turn."),
  remindUndecidedAfter: duration
    .prefault("2d")
    .describe("Age at which the approvers get a DM about undecided cards."),
  remindUnassignedAfter: duration
    .prefault("1d")
    .describe("Time after which whoever approved an unassigned issue gets a DM."),
});

export type ProposalSettings = z.output<typeof proposalSettings>;

const maintenanceSettings = z.strictObject({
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

export const DEFAULT_FADE_AFTER = "7d";

const signalSettings = z.strictObject({
  channels: listOf(name)
    .optional()
    .describe(
      "Channels to learn from. Default: the public channels that Kiki was invited to; none if there are several companies.",
    ),
  reader: name
    .optional()
    .describe("An agent that reads a digest of public channels and suggests rules. Default: none."),
  every: duration.prefault("24h").describe("Time between learning runs."),
  window: duration.prefault("90d").describe("How far back history counts."),
  fadeAfter: duration
    .prefault(DEFAULT_FADE_AFTER)
    .describe("How long a pattern stays in the profile once learning no longer finds it."),
});

const AMOUNT_FIX = "must be an amount in dollars, such as 50, or false.";

export const spendSettings = z.strictObject({
  warnPerIssue: orOff(z.number({ error: AMOUNT_FIX }).min(0.01, AMOUNT_FIX), 50).describe(
    "Dollars billed for one issue at which a lead is asked, and at each doubling. `false` turns it off.",
  ),
});

export type SpendSettings = z.output<typeof spendSettings>;

const directiveSettings = z.strictObject({
  external: listOf(name)
    .prefault([])
    .describe("Agents whose `external` instructions, a real file on Paperclip's host, Kiki may write."),
});

export type SignalSettings = z.output<typeof signalSettings>;

const people = listOf(name).transform((entries) => entries.flatMap((entry) => entry.split(/\s*,\s*/)));

const projectSettings = z.strictObject({
  project: name.describe("The Paperclip project: its name or id."),
  channel: name.optional().describe("The channel for its cards, results and digest. Default: the company's."),
  owners: people
    .prefault([])
    .describe("Who gets its stalls and requests, and decides and steers within it. Default: none."),
});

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
  projects: listOf(projectSettings).prefault([]).describe("Projects with a channel or owners of their own."),
  timezone: timeZone
    .optional()
    .describe("For schedules, quiet hours and patterns. Default: the first lead's."),
  quietHours: quietHours.optional().describe("Hours in which nudges go on and DMs wait. Default: none."),
  digest: orOff(timeOfDay, "09:00").describe("When the daily digest is posted. `false` turns it off."),
  notices: noticeSettings.prefault({}).describe("When and how often people are told."),
  requests: requestSettings.prefault({}).describe("What agents ask of people."),
  reaper: reaperSettings.prefault({}).describe("How stalls are found and recovered."),
  spend: spendSettings.prefault({}).describe("When spend needs a person."),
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
