import { z } from "zod";
import { listApprovalsOfIssue } from "./approvals.ts";
import { type BoardIssue, boardIssueSchema } from "./board-rows.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, instant, orNull, textIfReadable } from "./fields.ts";
import { listInteractions } from "./interactions.ts";
import { walkIssues } from "./issue-lists.ts";
import { getIssue } from "./issues.ts";
import type { Run } from "./runs.ts";

// What no list says about why an issue stands still.

const detailSchema = boardIssueSchema.extend({
  companyId: z.string(),
  hiddenAt: orNull(instant),
  description: textIfReadable,
  cancelledAt: ifReadable(instant),
  /** Whose accounts its runs use. */
  responsibleUserId: textIfReadable,
  scheduledRetry: ifReadable(z.object({ status: z.string(), scheduledRetryAt: orNull(instant) })),
  /** Without a recovery action, Paperclip is still waiting for the run's process to end. */
  executionBlocker: orNull(
    z.object({
      recoveryActionId: orNull(z.string()),
      runId: orNull(z.string()),
      nextAction: textIfReadable.optional(),
    }),
  ),
  executionState: orNull(
    z.object({
      status: z.string(),
      currentStageId: textIfReadable,
      currentParticipant: orNull(z.object({ agentId: orNull(z.string()) })),
      /** Who handed it in for review. */
      returnAssignee: ifReadable(z.object({ agentId: textIfReadable })),
    }),
  ),
});

export type IssueDetail = z.output<typeof detailSchema>;

/** Undefined if it is deleted. */
export function findIssueDetail(paperclip: Paperclip, id: string): Promise<IssueDetail | undefined> {
  return unlessMissing(getIssue(paperclip, id, detailSchema));
}

/** A comment or a new assignee would erase such a stage, and the work could then skip its review. */
export function hasPendingStage({ executionState }: IssueDetail): boolean {
  return executionState?.status === "pending";
}

/** The agent whose turn it is: the reviewer of a pending stage, or else the assignee. */
export function agentInCharge(issue: IssueDetail): string | null {
  return hasPendingStage(issue)
    ? (issue.executionState?.currentParticipant?.agentId ?? null)
    : issue.assigneeAgentId;
}

/** Without the runs of other issues that merely wrote on this one. */
export function ownRuns(issue: IssueDetail, runs: Run[], agentId = issue.assigneeAgentId): Run[] {
  return runs.filter(
    (run) =>
      run.runId === issue.executionRunId ||
      (run.contextIssueId ? run.contextIssueId === issue.id : run.agentId === agentId),
  );
}

export function hasLabel({ labels }: Pick<BoardIssue, "labels">, label: string): boolean {
  return labels.some(({ name }) => name.trim().toLowerCase() === label.toLowerCase());
}

/** Paperclip files these about other issues' trouble. */
export function isPaperclipsOwn({ originKind }: BoardIssue): boolean {
  return /^(stale_active_run|harness_liveness|issue_productivity|stranded_issue|task_watchdog)/.test(
    originKind ?? "",
  );
}

/** A chat rests between messages, and what is written on it may reach people outside. */
export function isChat(issue: BoardIssue): boolean {
  return issue.conversationAgentId !== null || issue.originKind === "chat_channel";
}

/** In any status. */
export async function listChildren(
  paperclip: Paperclip,
  { id, companyId }: IssueDetail,
): Promise<BoardIssue[]> {
  const children: BoardIssue[] = [];
  for await (const page of walkIssues(paperclip, companyId, { parentId: id }, boardIssueSchema))
    children.push(...page);
  return children;
}

/** Each time is when the oldest that is still pending was asked for. */
export interface IssueWaits {
  question?: Date;
  questionToAgent?: Date;
  approval?: Date;
  subtreePaused: boolean;
}

const holdSchema = z.object({ activePauseHold: orNull(z.unknown()) });

export async function readWaits(paperclip: Paperclip, issueId: string): Promise<IssueWaits> {
  const [interactions, approvals = [], hold] = await Promise.all([
    listInteractions(paperclip, issueId),
    unlessMissing(listApprovalsOfIssue(paperclip, issueId)),
    unlessMissing(paperclip.get(`/issues/${issueId}/tree-control/state`, holdSchema)),
  ]);
  const oldest = (times: Date[]): Date | undefined => times.sort((a, b) => Number(a) - Number(b))[0];
  const asked = (ofAgent: boolean): Date[] =>
    interactions
      .filter(
        ({ status, addresseeAgentId }) => status === "pending" && (addresseeAgentId !== null) === ofAgent,
      )
      .map(({ createdAt }) => new Date(createdAt));
  return {
    question: oldest(asked(false)),
    questionToAgent: oldest(asked(true)),
    approval: oldest(
      approvals.filter(({ status }) => status === "pending").map(({ updatedAt }) => updatedAt),
    ),
    subtreePaused: Boolean(hold?.activePauseHold),
  };
}

const wakesSchema = z.object({
  events: z.array(
    z.object({
      kind: z.string(),
      status: orNull(z.string()),
      reason: orNull(z.string()),
      requestedAt: ifReadable(instant),
    }),
  ),
});

/** Paperclip names only some of its reasons. */
export interface SkippedWake {
  reason?: string;
  at?: Date;
}

/** The issue's latest wake, if Paperclip skipped it. */
export async function readSkippedWake(
  paperclip: Paperclip,
  issueId: string,
): Promise<SkippedWake | undefined> {
  const wakes = await unlessMissing(paperclip.get(`/issues/${issueId}/diagnostics/wakes`, wakesSchema));
  const latest = wakes?.events.find(({ kind }) => kind === "wake_request");
  if (latest?.status !== "skipped") return undefined;
  return {
    reason: (latest.reason !== "other" && latest.reason) || undefined,
    at: latest.requestedAt ?? undefined,
  };
}

/** When Paperclip will run it again by itself, after a failure. */
export function scheduledRetryAt({ scheduledRetry }: IssueDetail): Date | undefined {
  return (scheduledRetry?.status === "scheduled_retry" && scheduledRetry.scheduledRetryAt) || undefined;
}
