import { v5 as uuidV5 } from "uuid";
import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { orNull } from "./fields.ts";
import { type Issue, issueSchema } from "./issues.ts";

export interface NewIssue {
  title: string;
  description: string;
  projectId?: string;
  status?: string;
  priority?: string;
  workMode?: string;
  assigneeAgentId?: string;
  /** For 7 days, some releases answer a repeated key with the first issue. */
  writeKey: string;
}

export function createTask(
  paperclip: Paperclip,
  companyId: string,
  { writeKey, ...task }: NewIssue,
): Promise<Issue> {
  const body = { status: "todo", ...task, idempotencyKey: writeKey, allowDuplicate: true };
  return paperclip.send("POST", `/companies/${companyId}/issues`, body, issueSchema);
}

const KIKI_NAMESPACE = "6f1c0b52-8d0e-4c55-9a57-3b1de2a7c9f4";

/** Paperclip takes only a UUID as a comment's key. The same write always gives the same one. */
function requestIdOf(writeKey: string): string {
  return uuidV5(writeKey, KIKI_NAMESPACE);
}

const change = z.object({ from: z.unknown(), to: z.unknown() });

const updatedSchema = issueSchema.extend({
  /** What the write really changed, which shows a lost race. Not every release says. */
  changes: orNull(z.record(z.string(), change)),
  comment: orNull(z.object({ id: z.string() })),
});

export type UpdatedIssue = z.output<typeof updatedSchema>;

export interface IssueUpdate {
  status?: string;
  priority?: string;
  assigneeAgentId?: string | null;
  assigneeUserId?: string | null;
  /** Replaces them all, and starts no run. */
  blockedByIssueIds?: string[];
  /** Any comment wakes the assignee, and reopens a closed issue. */
  comment?: { body: string; writeKey: string; attachmentIds?: string[] };
}

/** Paperclip has no compare-and-swap: read first, then check `changes`. */
export function updateIssue(
  paperclip: Paperclip,
  id: string,
  { comment, ...fields }: IssueUpdate,
): Promise<UpdatedIssue> {
  const words = comment && {
    comment: comment.body,
    commentClientRequestId: requestIdOf(comment.writeKey),
    attachmentIds: comment.attachmentIds,
  };
  return paperclip.send("PATCH", `/issues/${encodeURIComponent(id)}`, { ...fields, ...words }, updatedSchema);
}

/** Takes back a comment that waits for a run to end. Paperclip refuses if the agent has been given it. */
export async function cancelQueuedComment(
  paperclip: Paperclip,
  issueId: string,
  commentId: string,
): Promise<void> {
  await paperclip.send("DELETE", `/issues/${issueId}/comments/${commentId}?mode=cancel`, {}, z.unknown());
}
