import pLimit from "p-limit";
import { z } from "zod";
import { inSlices } from "../base/event-loop.ts";
import { PRIORITIES } from "../config/notice-settings.ts";
import type { Paperclip } from "./client.ts";
import { getCompany } from "./companies.ts";
import { hasStatus } from "./error.ts";
import { instant, orNull } from "./fields.ts";

/** What a list row and a single read share. A flow that needs more extends it. */
export const issueSchema = z.object({
  id: z.string(),
  companyId: z.string(),
  identifier: z.string(),
  title: z.string(),
  /** Cut at 1,200 characters in a list. */
  description: orNull(z.string()),
  status: z.string(),
  priority: z.string(),
  projectId: orNull(z.string()),
  parentId: orNull(z.string()),
  assigneeAgentId: orNull(z.string()),
  assigneeUserId: orNull(z.string()),
  createdByAgentId: orNull(z.string()),
  originRunId: orNull(z.string()),
  hiddenAt: orNull(instant),
  createdAt: instant,
  updatedAt: instant,
});

export type Issue = z.output<typeof issueSchema>;

export const OPEN_STATUSES = ["todo", "in_progress", "in_review", "blocked"];

export function isClosed(status: string | undefined): boolean {
  return status === "done" || status === "cancelled";
}

/** Lower is more urgent. */
export function priorityRank(priority: string): number {
  const rank = (PRIORITIES as readonly string[]).indexOf(priority);
  return rank < 0 ? PRIORITIES.length : rank;
}

export function issueUrl(paperclip: Pick<Paperclip, "publicUrl">, identifier: string): string {
  const prefix = identifier.replace(/-\d+$/, "");
  return `${paperclip.publicUrl}/${encodeURIComponent(prefix)}/issues/${encodeURIComponent(identifier)}`;
}

/** By id or identifier, in any company. A 404 may also mean that the key has lost its rights. */
export function getIssue<T>(paperclip: Paperclip, id: string, schema: z.ZodType<T>): Promise<T> {
  return paperclip.get(`/issues/${encodeURIComponent(id)}`, schema);
}

const PAGE_SIZE = 1000;
const rowsSchema = z.array(z.unknown());
const idSchema = z.object({ id: z.string() });
// Paperclip answers 429 to many lists at once.
const listing = pLimit(3);

/** Every issue that fits the filter, a page at a time. A row that cannot be read is logged and left out. */
export async function* walkIssues<T>(
  paperclip: Paperclip,
  companyId: string,
  filter: Record<string, string | undefined>,
  schema: z.ZodType<T>,
): AsyncGenerator<T[]> {
  function pageAfter(afterId?: string): Promise<unknown[]> {
    const query = { ...filter, limit: PAGE_SIZE, sortField: "id", sortDir: "asc", afterId };
    return listing(() => paperclip.get(`/companies/${companyId}/issues`, rowsSchema, query));
  }
  let afterId: string | undefined;
  for (let coming: Promise<unknown[]> | undefined = pageAfter(); coming; ) {
    const rows: unknown[] = await coming;
    const lastId = idSchema.safeParse(rows.at(-1)).data?.id;
    // Older releases ignore paging, and send everything each time.
    if (lastId === afterId) return;
    afterId = lastId;
    // Paperclip makes the next page while this one is used. Its failure counts once it is awaited.
    coming = rows.length === PAGE_SIZE ? pageAfter(afterId) : undefined;
    coming?.catch(() => {});
    const page: T[] = [];
    await inSlices(rows, (row) => page.push(...readRow(paperclip, row, schema)));
    yield page;
  }
}

function readRow<T>(paperclip: Paperclip, row: unknown, schema: z.ZodType<T>): T[] {
  const result = schema.safeParse(row);
  if (result.success) return [result.data];
  const issue = idSchema.safeParse(row).data?.id;
  paperclip.log.warn({ issue, problem: z.prettifyError(result.error) }, "An issue could not be read");
  return [];
}

/** Undefined if the issue is hidden or deleted. */
export async function getVisibleIssue(
  paperclip: Paperclip,
  companyId: string,
  issueId: string,
): Promise<Issue | undefined> {
  try {
    const issue = await getIssue(paperclip, issueId, issueSchema);
    return issue.hiddenAt ? undefined : issue;
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    // A key that has lost its rights gets a 404 too, but then cannot read the company either.
    await getCompany(paperclip, companyId);
    return undefined;
  }
}
