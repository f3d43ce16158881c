import type { Paperclip } from "./client.ts";
import { type Issue, issueSchema, walkIssues } from "./issues.ts";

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
