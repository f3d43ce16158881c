import { z } from "zod";
import { inSlices } from "../base/event-loop.ts";
import { type BoardIssue, boardIssueSchema } from "./board-rows.ts";
import type { Paperclip } from "./client.ts";
import { unreadableRow } from "./fields.ts";
import { type Filter, walkPages } from "./issue-pages.ts";
import { type Issue, issueSchema } from "./issues.ts";
import { screenRows } from "./privacy.ts";
import { listRuns } from "./runs.ts";

/** A row that cannot be read is logged and left out. The board's poll reports such rows to the leads. */
export async function* walkIssues<T>(
  paperclip: Paperclip,
  companyId: string,
  filter: Filter,
  schema: z.ZodType<T>,
): AsyncGenerator<T[]> {
  for await (const rows of walkPages(paperclip, companyId, filter)) {
    const page: T[] = [];
    await inSlices((await screenRows(paperclip, rows)).filter(Boolean), (row) => {
      const result = schema.safeParse(row);
      if (result.success) page.push(result.data);
      else paperclip.log.warn({ issue: unreadableRow(row, result.error) }, "An issue could not be read");
    });
    yield page;
  }
}

export interface IssueFilter {
  statuses?: string[];
  projectId?: string;
  /** Exclusive. */
  updatedSince?: Date;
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

/** Private issues take places in Paperclip's answer too. */
const SEARCHED = 100;

/** The best matches in titles, descriptions and comments, in Paperclip's own order. Chats are left out. */
export async function searchIssues(
  paperclip: Paperclip,
  companyId: string,
  words: string,
): Promise<BoardIssue[]> {
  const query = { q: words, limit: SEARCHED, includeRoutineExecutions: true };
  const rows = await paperclip.get(`/companies/${companyId}/issues`, z.array(z.unknown()), query);
  return (await screenRows(paperclip, rows))
    .flatMap((row) => boardIssueSchema.safeParse(row).data ?? [])
    .filter(({ conversationAgentId, originKind }) => !conversationAgentId && originKind !== "chat_channel");
}

/** What an agent's runs on an issue have filed. */
export async function listFiledFrom(paperclip: Paperclip, source: Issue, agentId: string): Promise<Issue[]> {
  const filed: Issue[] = [];
  const filter = { createdFromIssueId: source.id, updatedSince: source.createdAt };
  for await (const made of findIssues(paperclip, source.companyId, filter))
    if (made.createdByAgentId) filed.push(made);
  // Older releases ignore the filter, and the oldest do not say which run made an issue.
  const runs = filed.length > 0 ? await listRuns(paperclip, source.id) : [];
  const own = runs.filter(({ contextIssueId }) => (contextIssueId ?? source.id) === source.id);
  return filed.filter(({ originRunId, createdByAgentId, createdAt }) =>
    originRunId
      ? own.some(({ runId }) => runId === originRunId)
      : createdByAgentId === agentId && createdAt > source.createdAt,
  );
}

/** Tasks that Kiki may have given, by words of their title. An agent's copy of that title does not count. */
export async function findOwnTasks(
  paperclip: Paperclip,
  companyId: string,
  filter: { words: string; projectId?: string },
): Promise<Issue[]> {
  const tasks: Issue[] = [];
  for await (const issue of findIssues(paperclip, companyId, filter))
    if (!issue.createdByAgentId) tasks.push(issue);
  return tasks;
}
