import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { orNull } from "./fields.ts";
import { type Issue, issueSchema, OPEN_STATUSES, walkIssues } from "./issues.ts";

export interface IssueFilter {
  statuses?: string[];
  projectId?: string;
  /** Exclusive. */
  updatedSince?: Date;
  /** Issues that were made by runs about this one. Older releases ignore it. */
  createdFromIssueId?: string;
  /** Words to search for. */
  words?: string;
}

/** The issues that fit, one by one. Hidden ones never appear. */
export async function* findIssues(
  paperclip: Paperclip,
  companyId: string,
  { statuses, updatedSince, words, ...ids }: IssueFilter,
): AsyncGenerator<Issue> {
  const filter = { ...ids, status: statuses?.join(","), updatedSince: updatedSince?.toISOString(), q: words };
  for await (const page of walkIssues(paperclip, companyId, filter, issueSchema)) {
    // Older releases ignore `updatedSince`.
    yield* page.filter(({ updatedAt }) => !updatedSince || updatedAt >= updatedSince);
  }
}

const assigneeSchema = z.object({ assigneeAgentId: orNull(z.string()) });

/** The number of unfinished issues outside the backlog, by agent id. */
export async function countOpenIssues(paperclip: Paperclip, companyId: string): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  const filter = { status: OPEN_STATUSES.join() };
  for await (const page of walkIssues(paperclip, companyId, filter, assigneeSchema)) {
    for (const { assigneeAgentId: id } of page) if (id) counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  return counts;
}
