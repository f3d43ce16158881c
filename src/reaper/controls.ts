import { z } from "zod";
import { Control } from "../slack/controls.ts";

const issueSchema = z.object({ issueId: z.string() });
/** A button is for the run that the lead was told of, and never for a later one. */
const runSchema = issueSchema.extend({ runId: z.string() });
const targetSchema = z.union([issueSchema, z.object({ incident: z.string() })]);

export type IssueValue = z.output<typeof issueSchema>;
export type RunValue = z.output<typeof runSchema>;
export type Target = z.output<typeof targetSchema>;

export const replyButton = new Control("stall_reply", "change", targetSchema);
export const pauseAgentButton = new Control("stall_pause", "change", z.object({ agentId: z.string() }));
export const retryButton = new Control("stall_retry", "change", issueSchema);
export const retryAllButton = new Control("stall_retry_all", "change", z.object({ incident: z.string() }));
export const reassignButton = new Control("stall_reassign", "change", issueSchema);
export const reassignForm = new Control(
  "stall_reassign_form",
  "change",
  issueSchema.extend({ from: z.string() }),
);
export const snoozeButton = new Control("stall_snooze", "change", targetSchema);
export const snoozeForm = new Control("stall_snooze_form", "change", targetSchema);
export const stopButton = new Control("stall_stop", "change", runSchema);
export const resumeButton = new Control("stall_resume", "change", z.object({ agentId: z.string() }));
export const vouchButton = new Control("stall_vouch", "change", runSchema);
export const vouchForm = new Control("stall_vouch_form", "change", runSchema);
