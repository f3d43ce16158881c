import { z } from "zod";
import { count, duration, listOf, name } from "./fields.ts";

export const proposalSettings = z.strictObject({
  from: listOf(name)
    .optional()
    .describe("Agents whose unassigned `backlog` issues are proposals. Default: those under `maintenance`."),
  every: duration.prefault("30s").describe("Time between looks for new proposals and missed reactions."),
  maxOpen: count(1, 1000).prefault(5).describe("Undecided cards per project. The rest wait their turn."),
  remindUndecidedAfter: duration
    .prefault("2d")
    .describe("Age at which undecided cards get their one reminder."),
  remindUnassignedAfter: duration
    .prefault("1d")
    .describe("Time after approval at which an unassigned issue gets its one reminder."),
});

export type ProposalSettings = z.output<typeof proposalSettings>;
