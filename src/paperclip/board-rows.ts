import { z } from "zod";
import { inSlices } from "../base/event-loop.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, instant, orNull, textIfReadable, type UnreadableRow, unreadableRow } from "./fields.ts";
import { listIdsAt, walkIssueRows } from "./issue-lists.ts";
import { getIssue, isClosed, issueSchema, OPEN_STATUSES } from "./issues.ts";

const time = ifReadable(instant);

function orEmpty<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return orNull(z.array(item)).transform((items) => items ?? []);
}

const blockerSchema = z.object({
  id: z.string(),
  identifier: z.string().catch(""),
  title: z.string().catch(""),
  status: z.string(),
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

const datedSchema = z.object({ updatedAt: instant });
const statusSchema = z.object({ status: z.string() });
const hiddenSchema = z.object({ hiddenAt: z.string() });

export async function* walkOpenRows(paperclip: Paperclip, companyId: string): AsyncGenerator<BoardRows> {
  for await (const rows of walkIssueRows(paperclip, companyId, { ...OPEN, includeBlockedBy: true })) {
    yield await parseRows(rows);
  }
}

/** In any status. */
export async function* walkChangedRows(
  paperclip: Paperclip,
  companyId: string,
  since: Date,
): AsyncGenerator<BoardRows> {
  const filter = { ...ALL, includeBlockedBy: true, updatedSince: since.toISOString() };
  for await (const rows of walkIssueRows(paperclip, companyId, filter, true)) {
    // Older releases ignore `updatedSince`.
    yield await parseRows(
      rows.filter((row) => (datedSchema.safeParse(row).data?.updatedAt ?? since) >= since),
    );
  }
}

/** One issue, without its `activeRun`. Undefined if it is hidden or deleted. */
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
  ids: ReadonlySet<string>,
): Promise<boolean> {
  const listed = await listIdsAt(paperclip, companyId, OPEN, Math.max(0, ids.size - 1));
  // Older releases send them all.
  if (listed.length > 2) return listed.length === ids.size && listed.every((id) => ids.has(id));
  if (ids.size === 0) return listed.length === 0;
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
