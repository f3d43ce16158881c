import { z } from "zod";
import {
  BOARD_STATE,
  type BoardEntry,
  boardEntriesAmong,
  boardEntriesBetween,
  pruneBoardEntries,
  replaceBoardState,
  saveBoardEntries,
} from "../../db/board.ts";
import { readState } from "../../db/company-state.ts";
import type { CompanyScope } from "../../db/database.ts";
import { nextTurn } from "../base/event-loop.ts";
import { DAY, later } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { type BoardRows, boardIssueSchema, type UnreadableIssue } from "../paperclip/board-rows.ts";
import { cursorSchema } from "../paperclip/change-cursor.ts";
import { Board, type BoardIssue, isOnBoard } from "./board.ts";

// The board as stored, and each process's copy of it in memory, which follows the stored changes.

/** Small, because the embedded database holds the event loop for a whole statement. */
export const BATCH = 100;
/** How long a flow has to take the news that an issue is no longer open. */
const KEPT_FOR = 30 * DAY;

const time = z.coerce.date();

const stateSchema = z.object({
  /** Of the latest change. */
  position: z.number().default(0),
  cursor: cursorSchema.optional(),
  /** The last poll that also made sure of the whole board. Absent until the first has ended. */
  checkedAt: time.optional(),
  /** The last time that every open issue was listed. */
  walkedAt: time.optional(),
  /** The last poll that worked. While nothing changes, it is saved only with `checkedAt`. */
  polledAt: time.optional(),
  /** Where the issues that are read again in turn go on. */
  lastReread: z.string().default(""),
  /** Set while polls fail. */
  failure: z.object({ since: time, reason: z.string(), status: z.number().optional() }).optional(),
  /** Oldest first. */
  unobserved: z.array(z.object({ from: time, to: time })).default([]),
});

export type MirrorState = z.output<typeof stateSchema>;

export interface BoardCopy {
  board: Board;
  position: number;
}

export async function readMirrorState(scope: CompanyScope): Promise<MirrorState> {
  return (await readState(scope, BOARD_STATE, stateSchema)) ?? stateSchema.parse({});
}

/** A replica that has lost its lock must not put the position back, or the flows would miss changes. */
export async function writeMirrorState(
  scope: CompanyScope,
  state: MirrorState,
  change: Partial<MirrorState>,
): Promise<void> {
  if (!(await replaceBoardState(scope, state.position, { ...state, ...change }))) {
    throw new Error("Another replica has read the board meanwhile.");
  }
}

/** The board as last polled by any process. It asks Paperclip nothing, and later polls update it in place. */
export async function readBoard(ctx: CompanyContext): Promise<Board> {
  return (await openMirror(ctx)).board;
}

export async function openMirror(ctx: CompanyContext): Promise<{ board: Board; state: MirrorState }> {
  const known = ctx.memory.board?.position ?? 0;
  const state = await readMirrorState(ctx);
  // The database has been replaced.
  if (state.position < known) ctx.memory.board = undefined;
  const { position } = state;
  const copy = copyFor(ctx);
  while (copy.position < position) {
    const entries = await boardEntriesBetween(ctx, copy.position, position, BATCH);
    for (const entry of entries) apply(copy, entry, entry.leftAt ? undefined : issueIn(entry));
    if (entries.length < BATCH) copy.position = Math.max(copy.position, position);
    else await nextTurn();
  }
  return { board: copy.board, state };
}

export function issueIn({ issue }: BoardEntry): BoardIssue | undefined {
  return issue ? boardIssueSchema.parse(issue) : undefined;
}

/** Saves the rows that differ from those stored, and moves `state` on. The caller holds the board's lock. */
export async function saveRows(ctx: CompanyContext, state: MirrorState, rows: BoardRows): Promise<void> {
  const { board } = copyFor(ctx);
  for (const issues of inBatches(rows.issues)) {
    const entries = await boardEntriesAmong(
      ctx,
      issues.map(({ id }) => id),
    );
    const stored = new Map(
      entries.map((entry) => [entry.issueId, !entry.unreadable && JSON.stringify(entry.issue)]),
    );
    await nextTurn();
    const changed = issues.filter((issue) => stored.get(issue.id) !== JSON.stringify(issue));
    await saveChanges(
      ctx,
      state,
      withAffected(board, changed).map((issue) => ({ id: issue.id, issue })),
    );
  }
  const known = new Map(board.unreadable().map((row) => [row.id, JSON.stringify(row)]));
  const unreadable = new Map(rows.unreadable.map((row) => [row.id, row]));
  const changes = [...unreadable.values()]
    .filter((row) => known.get(row.id) !== JSON.stringify(row))
    .map((row) => {
      const last = board.get(row.id);
      return {
        id: row.id,
        issue: last && row.inBacklog ? { ...last, status: "backlog" } : last,
        unreadable: row,
      };
    });
  await saveChanges(ctx, state, changes);
}

/** Takes issues that have been hidden or deleted off the board. */
export async function saveGone(ctx: CompanyContext, state: MirrorState, ids: string[]): Promise<void> {
  const { board } = copyFor(ctx);
  const issues = ids.flatMap((id) => board.get(id) ?? []).map((issue) => ({ ...issue, gone: true }));
  const neverRead = ids.filter((id) => !board.get(id)).map((id) => ({ id }));
  await saveChanges(ctx, state, neverRead);
  await saveRows(ctx, state, { issues, unreadable: [] });
}

/** Makes each flow take these issues again, as they are stored. The caller holds the board's lock. */
export async function saveAgain(ctx: CompanyContext, state: MirrorState, ids: string[]): Promise<void> {
  for (const batch of inBatches(ids)) {
    const entries = await boardEntriesAmong(ctx, batch);
    const readable = entries.filter(({ unreadable }) => !unreadable);
    await saveChanges(
      ctx,
      state,
      readable.map((entry) => ({ id: entry.issueId, issue: issueIn(entry) })),
    );
  }
}

/** Paperclip does not date an issue anew when its blocker moves, or a child opens or closes. Kiki does. */
function withAffected(board: Board, changed: BoardIssue[]): BoardIssue[] {
  const byId = new Map(changed.map((issue) => [issue.id, issue]));
  const affected = new Map<string, BoardIssue>();
  for (const issue of changed) {
    const before = board.get(issue.id);
    const cameOrLeft = (before !== undefined) !== isOnBoard(issue);
    const parentIds =
      cameOrLeft || (before && before.parentId !== issue.parentId) ? [before?.parentId, issue.parentId] : [];
    for (const parent of parentIds.flatMap((id) => board.get(id ?? "") ?? []))
      affected.set(parent.id, parent);
    for (const dependent of board.dependentsOf(issue.id)) {
      const named = dependent.blockedBy.find(({ id }) => id === issue.id);
      if (cameOrLeft || named?.status !== issue.status) affected.set(dependent.id, dependent);
    }
  }
  const others = [...affected.values()]
    .filter(({ id }) => !byId.has(id))
    .map((issue) => ({
      ...issue,
      blockedBy: issue.blockedBy.map((blocker) => {
        const { id, identifier, title, status } = byId.get(blocker.id) ?? blocker;
        return { id, identifier, title, status };
      }),
    }));
  return [...byId.values(), ...others];
}

interface Change {
  id: string;
  issue?: BoardIssue;
  unreadable?: UnreadableIssue;
}

async function saveChanges(ctx: CompanyContext, state: MirrorState, changes: Change[]): Promise<void> {
  if (changes.length === 0) return;
  const now = ctx.now();
  const entries = changes.map(({ id, issue, unreadable }, index) => ({
    issueId: id,
    position: state.position + index + 1,
    issue: issue ?? null,
    unreadable: unreadable ?? null,
    leftAt: unreadable || (issue && isOnBoard(issue)) ? null : now,
  }));
  const position = state.position + entries.length;
  await ctx.db.transaction(async (db) => {
    const tx = { ...ctx, db };
    await writeMirrorState(tx, state, { position });
    for (const batch of inBatches(entries)) await saveBoardEntries(tx, batch);
    if (entries.some(({ leftAt }) => leftAt)) await pruneBoardEntries(tx, later(now, -KEPT_FOR));
  });
  state.position = position;
  const copy = copyFor(ctx);
  for (const [index, entry] of entries.entries()) apply(copy, entry, changes[index]?.issue);
  await nextTurn();
}

function copyFor({ memory }: CompanyContext): BoardCopy {
  memory.board ??= { board: new Board(), position: 0 };
  return memory.board;
}

function apply(copy: BoardCopy, entry: BoardEntry, issue: BoardIssue | undefined): void {
  // Another reader has come further meanwhile.
  if (entry.position <= copy.position) return;
  copy.position = entry.position;
  if (issue) copy.board.put(issue);
  else copy.board.remove(entry.issueId);
  if (entry.unreadable) copy.board.putUnreadable(entry.unreadable);
}

function* inBatches<T>(items: T[]): Generator<T[]> {
  for (let first = 0; first < items.length; first += BATCH) yield items.slice(first, first + BATCH);
}
