import { z } from "zod";
import { PRIORITIES } from "../config/notice-settings.ts";
import { parseBody } from "./answer.ts";
import type { Paperclip } from "./client.ts";
import { PaperclipError, unlessMissing } from "./error.ts";
import { instant, orNull, textIfReadable } from "./fields.ts";
import { pageUrl } from "./links.ts";
import { screenRows } from "./privacy.ts";

/** What a list row and a single read share. A flow that needs more extends it. */
export const issueSchema = z.object({
  id: z.string(),
  companyId: z.string(),
  identifier: z.string(),
  title: z.string().catch(""),
  /** Cut at 1,200 characters in a list. */
  description: textIfReadable,
  status: z.string(),
  priority: z.string().catch("medium"),
  projectId: orNull(z.string()),
  parentId: orNull(z.string()),
  assigneeAgentId: orNull(z.string()),
  assigneeUserId: orNull(z.string()),
  createdByAgentId: orNull(z.string()),
  originRunId: textIfReadable,
  hiddenAt: orNull(instant),
  createdAt: instant,
  updatedAt: instant,
});

export type Issue = z.output<typeof issueSchema>;

export type Placement = Pick<Issue, "status" | "assigneeAgentId" | "assigneeUserId">;

export const OPEN_STATUSES = ["todo", "in_progress", "in_review", "blocked"];

export function isClosed(status: string | undefined): boolean {
  return status === "done" || status === "cancelled";
}

/** In milliseconds. Undefined while it is open. */
export function closedAtOf(issue: {
  status: string;
  completedAt?: Date | null;
  cancelledAt?: Date | null;
  updatedAt: Date;
}): number | undefined {
  const at = issue.status === "done" ? issue.completedAt : issue.cancelledAt;
  return isClosed(issue.status) ? Number(at ?? issue.updatedAt) : undefined;
}

/** Completes "The issue is …". */
export function statusWords(status: string): string {
  if (status === "backlog") return "in the backlog";
  return status === "todo" ? "in todo" : status.replace("_", " ");
}

/** Lower is more urgent. */
export function priorityRank(priority: string): number {
  const rank = (PRIORITIES as readonly string[]).indexOf(priority);
  return rank < 0 ? PRIORITIES.length : rank;
}

export function issueUrl(paperclip: Pick<Paperclip, "publicUrl">, identifier: string): string {
  return pageUrl(paperclip, identifier.replace(/-\d+$/, ""), `issues/${encodeURIComponent(identifier)}`);
}

/** By id or identifier, in any company. A private one gets the 404 that a stranger would get. */
export async function getIssue<T>(paperclip: Paperclip, id: string, schema: z.ZodType<T>): Promise<T> {
  const path = `/issues/${encodeURIComponent(id)}`;
  const [row] = await screenRows(paperclip, [await paperclip.get(path, z.unknown())]);
  if (!row) throw new PaperclipError(`GET ${path}`, "Issue not found", "refused", 404);
  return parseBody(`GET ${path}`, row, schema);
}

/** Undefined if the issue is hidden, private or deleted. */
export async function getVisibleIssue(
  paperclip: Paperclip,
  companyId: string,
  issueId: string,
): Promise<Issue | undefined> {
  const issue = await unlessMissing(getIssue(paperclip.within(companyId), issueId, issueSchema));
  return issue?.hiddenAt ? undefined : issue;
}
