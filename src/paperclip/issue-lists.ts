import pLimit from "p-limit";
import { z } from "zod";
import { inSlices } from "../base/event-loop.ts";
import type { Paperclip } from "./client.ts";
import { unreadableRow } from "./fields.ts";
import { type Issue, issueSchema } from "./issues.ts";

type Filter = Record<string, string | boolean | undefined>;

const PAGE_SIZE = 1000;
const BY_ID = { sortField: "id", sortDir: "asc" };
const rowsSchema = z.array(z.unknown());
const idSchema = z.object({ id: z.string() });
const idsSchema = z.array(idSchema.catch({ id: "" }).transform(({ id }) => id));
// Paperclip answers 429 to many lists at once.
const listing = pLimit(3);

/**
 * Every row that fits the filter, a page at a time. Hidden issues never appear. Older releases send the
 * whole board whatever is asked, so a list that `isPolled` is not sent again while it stays the same.
 */
export async function* walkIssueRows(
  paperclip: Paperclip,
  companyId: string,
  filter: Filter,
  isPolled = false,
): AsyncGenerator<unknown[]> {
  const path = `/companies/${companyId}/issues`;
  function pageAfter(afterId?: string): Promise<unknown[]> {
    const query = { ...filter, ...BY_ID, limit: PAGE_SIZE, afterId };
    return listing(() =>
      isPolled && !afterId
        ? paperclip.getCached(path, rowsSchema, query)
        : paperclip.get(path, rowsSchema, query),
    );
  }
  let afterId: string | undefined;
  for (let coming: Promise<unknown[]> | undefined = pageAfter(); coming; ) {
    const rows: unknown[] = await coming;
    const lastId = idSchema.safeParse(rows.at(-1)).data?.id;
    // Older releases ignore paging, and send the same page again.
    if (afterId && lastId === afterId) return;
    afterId = lastId;
    // Paperclip makes the next page while this one is used. Its failure counts once it is awaited.
    coming = rows.length === PAGE_SIZE && afterId ? pageAfter(afterId) : undefined;
    coming?.catch(() => {});
    yield rows;
  }
}

/** A row that cannot be read is logged and left out. The board's poll reports such rows to the leads. */
export async function* walkIssues<T>(
  paperclip: Paperclip,
  companyId: string,
  filter: Filter,
  schema: z.ZodType<T>,
): AsyncGenerator<T[]> {
  for await (const rows of walkIssueRows(paperclip, companyId, filter)) {
    const page: T[] = [];
    await inSlices(rows, (row) => {
      const result = schema.safeParse(row);
      if (result.success) page.push(result.data);
      else paperclip.log.warn({ issue: unreadableRow(row, result.error) }, "An issue could not be read");
    });
    yield page;
  }
}

/** The ids at `offset` and the place after it, in the order of ids. Older releases send them all. */
export function listIdsAt(
  paperclip: Paperclip,
  companyId: string,
  filter: Filter,
  offset: number,
): Promise<readonly string[]> {
  const query = { ...filter, ...BY_ID, offset, limit: 2 };
  return listing(() => paperclip.getCached(`/companies/${companyId}/issues`, idsSchema, query));
}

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
