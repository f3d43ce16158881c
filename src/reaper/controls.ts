import type * as types from "@slack/types";
import { z } from "zod";
import { plural } from "../base/text.ts";
import { plainText } from "../slack/blocks.ts";
import { Control } from "../slack/controls.ts";
import { groupSchema, issueSchema, reassignButton, replyButton, targetSchema } from "../steering/controls.ts";
import type { Remedy, Stall } from "./causes.ts";

/** A button is for the run that the lead was told of, and never for a later one. */
const runSchema = issueSchema.extend({ runId: z.string() });
export const agentSchema = z.object({ agentId: z.string() });
const blockedSchema = z.object({ issueIds: z.array(z.string()), blockerId: z.string() });

/** `pause` is the press that paused them. Without it, all that were paused from Slack are meant. */
const pauseAllSchema = z.object({ pause: z.string().optional() });

export type PauseAllValue = z.output<typeof pauseAllSchema>;
export type RunValue = z.output<typeof runSchema>;
export type AgentValue = z.output<typeof agentSchema>;
export type BlockedValue = z.output<typeof blockedSchema>;

export const retryButton = new Control("stall_retry", "change", issueSchema);
export const retryNoteButton = new Control("stall_retry_note", "change", issueSchema);
export const retryForm = new Control("stall_retry_form", "change", issueSchema);
export const retryAllButton = new Control("stall_retry_all", "change", groupSchema);
export const freshButton = new Control("stall_fresh", "change", targetSchema);
export const startBlockerButton = new Control("stall_start", "change", blockedSchema);
export const startBlockerForm = new Control("stall_start_form", "change", blockedSchema);
// These two leave the blocker as it is, so it may be another project's.
export const removeBlockerButton = new Control("stall_unblock", "change", blockedSchema, ({ issueIds }) => ({
  issueIds,
}));
export const cancelIssueButton = new Control("stall_cancel", "change", blockedSchema, ({ issueIds }) => ({
  issueIds,
}));
export const putBackButton = new Control("stall_put_back", "change", issueSchema);
export const snoozeButton = new Control("stall_snooze", "change", targetSchema);
export const snoozeForm = new Control("stall_snooze_form", "change", targetSchema);
export const releaseButton = new Control("stall_release", "change", z.object({ count: z.int().min(1) }));
export const stopButton = new Control("stall_stop", "change", runSchema);
export const pauseAgentButton = new Control("stall_pause", "change", agentSchema);
export const resumeButton = new Control("stall_resume", "change", agentSchema);
export const pauseAllButton = new Control("pause_all", "change", z.null());
export const resumeAllButton = new Control("resume_all", "change", pauseAllSchema);
export const vouchButton = new Control("stall_vouch", "change", runSchema);
export const vouchForm = new Control("stall_vouch_form", "change", runSchema);

/** A button's value holds only so many ids. The notice then offers the rest. */
const MOST_AT_ONCE = 20;

const PUT_BACK: Record<string, string> = { done: "Mark done again", cancelled: "Cancel it again" };

interface Subject {
  stall: Stall;
  /** The one with `stall` first. */
  issueIds: string[];
  noticeKey?: string;
}

/** The buttons for these remedies, and those that every stall has. */
export function remedyButtons(companyId: string, remedies: Remedy[], subject: Subject): types.Button[] {
  const { stall, noticeKey: incident } = subject;
  const [issueId = "", another] = subject.issueIds;
  const group = incident && another ? { incident } : undefined;
  const target = group ?? { issueId };
  const run = { issueId, runId: stall.runId ?? "" };
  const agent = stall.agentId ? { agentId: stall.agentId } : undefined;
  const blocked = { issueIds: subject.issueIds.slice(0, MOST_AT_ONCE), blockerId: stall.blockerId ?? "" };
  const retry = retryButton.button(companyId, "Retry", { issueId });
  const buttons: Record<Remedy, types.Button | undefined> = {
    reply: replyButton.button(companyId, "Reply…", target),
    retry: group ? retryAllButton.button(companyId, "Retry all", group) : retry,
    retry_all: incident ? retryAllButton.button(companyId, "Retry all", { incident }, "primary") : retry,
    fresh: freshButton.button(companyId, "Start a fresh conversation", target),
    reassign: reassignButton.button(companyId, "Reassign…", target),
    assign: reassignButton.button(companyId, "Assign…", target, "primary"),
    stop: stopButton.button(companyId, "Stop run and retry", run, "danger"),
    vouch: vouchButton.button(companyId, "Say what the run did…", run, "primary"),
    pause: agent && pauseAgentButton.button(companyId, "Pause agent", agent, "danger"),
    resume: agent && resumeButton.button(companyId, "Resume agent", agent, "primary"),
    remove_blocker: removeBlockerButton.button(companyId, "Remove blocker", blocked, "primary"),
    start_blocker: startBlockerButton.button(companyId, "Start blocker…", {
      ...blocked,
      issueIds: [issueId],
    }),
    put_back: putBackButton.button(
      companyId,
      PUT_BACK[stall.kind ?? ""] ?? "Move it back",
      { issueId },
      "primary",
    ),
    cancel: cancelButton(companyId, blocked),
  };
  const withNote = remedies.includes("retry") && !group;
  return [
    ...remedies.flatMap((remedy) => buttons[remedy] ?? []),
    ...(withNote ? [retryNoteButton.button(companyId, "Retry with a note…", { issueId })] : []),
    snoozeButton.button(companyId, group ? "Snooze all…" : "Snooze…", target),
  ];
}

function cancelButton(companyId: string, blocked: BlockedValue): types.Button {
  const { length } = blocked.issueIds;
  const label = length > 1 ? `Cancel ${plural(length, "issue")}` : "Cancel issue";
  const confirm = {
    title: plainText(`${label}?`, 100),
    text: plainText("This cancels the work that waits, and leaves its blocker as it is.", 300),
    confirm: plainText(label, 30),
    deny: plainText("Keep", 30),
  };
  return { ...cancelIssueButton.button(companyId, label, blocked, "danger"), confirm };
}
