import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { instant, orNull } from "./fields.ts";
import { walkIssues } from "./issue-lists.ts";
import { getIssue, issueSchema, OPEN_STATUSES } from "./issues.ts";

/** Issues that Paperclip files about other issues' trouble. */
const OWN_ORIGINS = /^(stale_active_run|harness_liveness|issue_productivity|stranded_issue|task_watchdog)/;

const commonSchema = issueSchema.omit({ description: true }).extend({
  originKind: orNull(z.string()),
  conversationAgentId: orNull(z.string()),
  startedAt: orNull(instant),
  completedAt: orNull(instant),
  activeRecoveryAction: orNull(z.object({ kind: z.string(), createdAt: instant })),
});

// Compiled, as a first sweep reads it for every issue on the board.
const listedSchema = z.compile(
  commonSchema.extend({ activeRun: orNull(z.object({ id: z.string(), status: z.string() })) }),
  { strict: true },
);

const detailSchema = commonSchema.extend({
  labels: z.array(z.object({ name: z.string() })).default([]),
  executionRunId: orNull(z.string()),
  blockedTransitionAt: orNull(instant),
  monitorNextCheckAt: orNull(instant),
  scheduledRetry: orNull(z.object({ status: z.string(), scheduledRetryAt: orNull(instant) })),
  /** Without a recovery action, Paperclip is still waiting for the run's process to end. */
  executionBlocker: orNull(z.object({ recoveryActionId: orNull(z.string()), runId: orNull(z.string()) })),
  executionState: orNull(
    z.object({ status: z.string(), currentParticipant: orNull(z.object({ type: z.string() })) }),
  ),
  blockedBy: z.array(z.object({ identifier: orNull(z.string()), status: z.string() })).default([]),
  unblockDescriptor: orNull(z.object({ action: z.string() })),
});

export type ListedIssue = z.output<typeof listedSchema>;
export type IssueDetail = z.output<typeof detailSchema>;
type AnyIssue = z.output<typeof commonSchema>;

export function isPaperclipsOwn({ originKind }: AnyIssue): boolean {
  return OWN_ORIGINS.test(originKind ?? "");
}

/** A chat rests between messages, and what is written on it may reach people outside. */
export function isChat(issue: AnyIssue): boolean {
  return issue.conversationAgentId !== null || issue.originKind === "chat_channel";
}

export function walkOpenIssues(paperclip: Paperclip, companyId: string): AsyncGenerator<ListedIssue[]> {
  return walkIssues(paperclip, companyId, { status: OPEN_STATUSES.join() }, listedSchema);
}

/** In any status. Older releases send every issue. */
export function walkChangedIssues(
  paperclip: Paperclip,
  companyId: string,
  since: Date,
): AsyncGenerator<ListedIssue[]> {
  return walkIssues(paperclip, companyId, { updatedSince: since.toISOString() }, listedSchema);
}

export async function listIssuesWhere(
  paperclip: Paperclip,
  companyId: string,
  filter: { parentId: string } | { assigneeAgentId: string; status: string },
): Promise<ListedIssue[]> {
  const issues: ListedIssue[] = [];
  for await (const page of walkIssues(paperclip, companyId, filter, listedSchema)) issues.push(...page);
  return issues;
}

/** Undefined on a 404, which means "deleted" only if the key can still read the company. */
export function findIssueDetail(paperclip: Paperclip, id: string): Promise<IssueDetail | undefined> {
  return unlessMissing(getIssue(paperclip, id, detailSchema));
}
