import { z } from "zod";
import { inSlices } from "../base/event-loop.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, instant, orNull, textIfReadable, type UnreadableRow, unreadableRow } from "./fields.ts";
import { idOf, readPage, refusesOrderById, walkPages } from "./issue-pages.ts";
import { getIssue, isClosed, issueSchema, OPEN_STATUSES } from "./issues.ts";
import { listOpenProjectIds, screenRows } from "./privacy.ts";

const time = ifReadable(instant);

function orEmpty<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return orNull(z.array(item)).transform((items) => items ?? []);
}

const blockerSchema = z.object({
  id: z.string(),
  identifier: z.string().catch(""),
  title: z.string().catch(""),
  status: z.string(),
  mayBePrivate: z.boolean().optional(),
});

/**
 * What Kiki keeps of an issue's row. It also reads the stored JSON, so a new field must bear being absent.
 * `activeRun`, `activeRecoveryAction` and the two attentions can change while `updatedAt` does not.
 */
export const boardIssueSchema = issueSchema
  .omit({ companyId: true, description: true, hiddenAt: true })
  .extend({
    blockedBy: orEmpty(blockerSchema),
    labels: orEmpty(z.object({ name: z.string() })),
    createdByUserId: textIfReadable,
    originKind: textIfReadable,
    originId: textIfReadable.optional(),
    conversationAgentId: orNull(z.string()),
    startedAt: time,
    completedAt: time,
    blockedTransitionAt: time,
    monitorNextCheckAt: time,
    unblockDescriptor: ifReadable(z.object({ action: z.string() })),
    executionRunId: textIfReadable,
    activeRun: ifReadable(z.object({ id: z.string(), status: z.string(), agentId: textIfReadable })),
    activeRecoveryAction: ifReadable(
      z.object({ kind: z.string(), nextAction: textIfReadable, createdAt: instant }),
    ),
    blockerAttention: ifReadable(z.object({ state: z.string() })),
    reviewAttention: ifReadable(z.object({ state: z.string() })),
    /** Kiki's own mark: the issue has been hidden or deleted, and the rest is as it was last seen. */
    gone: z.boolean().default(false),
  });

export type BoardIssue = z.output<typeof boardIssueSchema>;
export type Blocker = z.output<typeof blockerSchema>;

export interface UnreadableIssue extends UnreadableRow {
  /** It cannot stall there, but it may be a proposal. */
  inBacklog?: boolean;
}

export interface BoardRows {
  issues: BoardIssue[];
  /** Without those that are closed. */
  unreadable: UnreadableIssue[];
}

// Older releases leave out what routines start, unless asked.
const ALL = { includeRoutineExecutions: true };
const OPEN = { ...ALL, status: OPEN_STATUSES.join() };

const LARGEST_SLICE = 1000;

const datedSchema = z.object({ updatedAt: instant });
const statusSchema = z.object({ status: z.string() });
const hiddenSchema = z.object({ hiddenAt: z.string() });

export async function* walkOpenRows(paperclip: Paperclip, companyId: string): AsyncGenerator<BoardRows> {
  const withheld = { issueIds: new Set<string>(), projects: await openProjects(paperclip, companyId) };
  for await (const rows of walkPages(paperclip, companyId, { ...OPEN, includeBlockedBy: true })) {
    yield await parseRows(await withhold(paperclip, rows, withheld.issueIds));
  }
  paperclip.traits.withheld.set(companyId, withheld);
}

/** Where a slice of the list begins. Not every release can go on after an id. */
export const placeSchema = z.object({ afterId: z.string().optional(), offset: z.number().optional() });

export type Place = z.output<typeof placeSchema>;

/** Some of the issues that are open or in the backlog. `next` is absent after the last. */
export async function readSlice(
  paperclip: Paperclip,
  companyId: string,
  place: Place,
  size: number,
): Promise<BoardRows & { next?: Place }> {
  const limit = Math.min(size, LARGEST_SLICE);
  const filter = { ...ALL, status: `${OPEN.status},backlog`, includeBlockedBy: true, ...place, limit };
  const rows = await readPage(paperclip, companyId, filter);
  const ids = rows.map(idOf);
  const isById = ids.every((id, index) => id > (ids[index - 1] ?? place.afterId ?? ""));
  const next =
    isById && !place.offset ? { afterId: ids.at(-1) } : { offset: (place.offset ?? 0) + ids.length };
  const visible = await withhold(paperclip, rows, paperclip.traits.withheld.get(companyId)?.issueIds);
  // Older releases send them all.
  return { ...(await parseRows(visible)), next: rows.length === limit ? next : undefined };
}

/** In any status. */
export async function* walkChangedRows(
  paperclip: Paperclip,
  companyId: string,
  since: Date,
): AsyncGenerator<BoardRows> {
  const filter = { ...ALL, includeBlockedBy: true, updatedSince: since.toISOString() };
  for await (const rows of walkPages(paperclip, companyId, filter, true)) {
    // Older releases ignore `updatedSince`.
    const changed = rows.filter((row) => (datedSchema.safeParse(row).data?.updatedAt ?? since) >= since);
    yield await parseRows(
      await withhold(paperclip, changed, paperclip.traits.withheld.get(companyId)?.issueIds),
    );
  }
}

/** Returns the rows that are not private. Open private issues go into `privateIds`, since Paperclip's list counts them. */
async function withhold(paperclip: Paperclip, rows: unknown[], privateIds?: Set<string>): Promise<unknown[]> {
  const screened = await screenRows(paperclip, rows);
  if (!paperclip.traits.hasPrivateTasks) return rows;
  for (const [index, row] of rows.entries()) {
    const isOpen = OPEN_STATUSES.includes(statusSchema.safeParse(row).data?.status ?? "");
    if (!screened[index] && isOpen) privateIds?.add(idOf(row));
    else privateIds?.delete(idOf(row));
  }
  return screened.filter(Boolean);
}

async function openProjects(paperclip: Paperclip, companyId: string): Promise<string> {
  return paperclip.traits.hasPrivateTasks
    ? (await listOpenProjectIds(paperclip, companyId)).sort().join()
    : "";
}

/** One issue, without its `activeRun`. Undefined if it is hidden, private or deleted. */
export async function readRow(paperclip: Paperclip, issueId: string): Promise<BoardRows | undefined> {
  const row = await unlessMissing(getIssue(paperclip, issueId, z.unknown()));
  return row === undefined || hiddenSchema.safeParse(row).success ? undefined : parseRows([row]);
}

/**
 * Whether as many issues are open as there are `ids`, at the cost of one row: the last of them must stand
 * last in Paperclip's list too. No list tells of an issue that was hidden or deleted.
 */
export async function areAllOpenIssues(
  paperclip: Paperclip,
  companyId: string,
  known: ReadonlySet<string>,
): Promise<boolean> {
  const withheld = paperclip.traits.withheld.get(companyId);
  const privateIds = [...(withheld?.issueIds ?? [])];
  const ids = new Set([...known, ...privateIds]);
  const place = { ...OPEN, offset: Math.max(0, ids.size - 1), limit: 2 };
  const rows = await readPage(paperclip, companyId, place, true);
  await screenRows(paperclip, rows);
  if (paperclip.traits.hasPrivateTasks) {
    // An issue that has turned private, by itself or with its project, leaves the count as it was.
    if (privateIds.some((id) => known.has(id))) return false;
    if (withheld?.projects !== (await openProjects(paperclip, companyId))) return false;
  }
  const listed = rows.map(idOf);
  // Older releases send them all.
  if (listed.length > 2) return listed.length === ids.size && listed.every((id) => ids.has(id));
  if (ids.size === 0) return listed.length === 0;
  if (refusesOrderById(paperclip)) return listed.length === 1 && listed.every((id) => ids.has(id));
  let last = "";
  for (const id of ids) if (id > last) last = id;
  return listed.length === 1 && listed[0] === last;
}

async function parseRows(rows: unknown[]): Promise<BoardRows> {
  const parsed: BoardRows = { issues: [], unreadable: [] };
  await inSlices(rows, (row) => {
    const result = boardIssueSchema.safeParse(row);
    if (result.success) return parsed.issues.push(result.data);
    const status = statusSchema.safeParse(row).data?.status;
    if (isClosed(status)) return;
    return parsed.unreadable.push({ ...unreadableRow(row, result.error), inBacklog: status === "backlog" });
  });
  return parsed;
}
