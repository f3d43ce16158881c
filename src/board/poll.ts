import { z } from "zod";
import { boardChangesBetween, boardEntriesAmong } from "../../db/board.ts";
import { readState, writeState } from "../../db/company-state.ts";
import { nextTurn } from "../base/event-loop.ts";
import { earliest, elapsed, MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import {
  areAllOpenIssues,
  type BoardRows,
  type Place,
  readRow,
  readSlice,
  walkChangedRows,
  walkOpenRows,
} from "../paperclip/board-rows.ts";
import { advance, type Cursor, cursorFrom } from "../paperclip/change-cursor.ts";
import { getCompany, type PaperclipCompany } from "../paperclip/companies.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { type Board, type BoardIssue, isOnBoard } from "./board.ts";
import { unobservedUntil } from "./coverage.ts";
import {
  BATCH,
  issueIn,
  type MirrorState,
  openMirror,
  saveAgain,
  saveGone,
  saveRows,
  writeMirrorState,
} from "./mirror.ts";

/** Issues that one check reads again, because no list would tell of a change in them. */
const REREADS = 3;
/** How often the whole board is listed while more rows than that are unreadable. */
const WALK_AGAIN_AFTER = 10 * MINUTE;

export interface Polled {
  board: Board;
  state: MirrorState;
  /** If this poll read it. */
  company?: PaperclipCompany;
}

/** Catches up with Paperclip, which takes one request if nothing changed. Not for use in a transaction. */
export async function pollBoard(ctx: CompanyContext): Promise<Board> {
  return (await sharedPoll(ctx)).board;
}

/**
 * Polls, and hands `take` the issues that changed since this flow last took any, in batches and in any
 * status. A flow's first call gets every open issue. A batch is handed over again if `take` throws.
 * A flow that keeps what it takes in memory keeps its position there too, so that each process sees all.
 */
export async function takeChanges(
  ctx: CompanyContext,
  flow: "reaper" | "requests" | "proposals" | "work" | { position: number },
  take: (changed: BoardIssue[], board: Board) => Promise<void>,
): Promise<Omit<Polled, "state">> {
  const { board, state, company } = await sharedPoll(ctx);
  let position =
    typeof flow === "string" ? ((await readState(ctx, `board.${flow}`, z.number())) ?? 0) : flow.position;
  while (position < state.position) {
    const entries = await boardChangesBetween(ctx, position, state.position, BATCH);
    const changed = await latestRows(
      ctx,
      board,
      entries.map(({ issueId }) => issueId),
    );
    if (changed.length > 0) await take(changed, board);
    position = entries.at(-1)?.position ?? state.position;
    if (typeof flow === "string") await writeState(ctx, `board.${flow}`, position);
    else flow.position = position;
    await nextTurn();
  }
  return { board, company };
}

/** The open issues are in memory already. Only those that have left the board are read from the database. */
async function latestRows(ctx: CompanyContext, board: Board, ids: string[]): Promise<BoardIssue[]> {
  const rows = new Map(ids.map((id) => [id, board.get(id)]));
  const left = ids.filter((id) => !rows.get(id));
  for (const entry of left.length > 0 ? await boardEntriesAmong(ctx, left) : [])
    rows.set(entry.issueId, issueIn(entry));
  return [...rows.values()].flatMap((issue) => issue ?? []);
}

/** For what the flows may have missed or lost. They take these issues as if they had changed. */
export async function handOverAgain(ctx: CompanyContext, ids: string[]): Promise<void> {
  if (ids.length > 0) await withMirror(ctx, ({ state }) => saveAgain(ctx, state, [...new Set(ids)]));
}

/** Lists the whole board as at a first start, and hands the flows every open issue. */
export async function readBoardAnew(ctx: CompanyContext): Promise<Board> {
  await withMirror(ctx, async ({ board, state }) => {
    await walkWholeBoard(ctx, state, openIdsOn(board));
    await saveAgain(ctx, state, [...openIdsOn(board)]);
  });
  return pollBoard(ctx);
}

/** Reads a part of the list, and saves the rows that differ. The old backlog stays out of the table. */
export function compareSlice(
  ctx: CompanyContext,
  place: Place,
  size: number,
): Promise<{ issues: BoardIssue[]; next?: Place }> {
  return withMirror(ctx, async ({ state }) => {
    const { issues, unreadable, next } = await readSlice(ctx.paperclip, ctx.company.id, place, size);
    const backlog = issues.filter((issue) => !isOnBoard(issue)).map(({ id }) => id);
    const stored = new Set((await boardEntriesAmong(ctx, backlog)).map(({ issueId }) => issueId));
    await saveRows(ctx, state, {
      issues: issues.filter((issue) => isOnBoard(issue) || stored.has(issue.id)),
      unreadable,
    });
    return { issues, next };
  });
}

function withMirror<T>(ctx: CompanyContext, work: (mirror: Polled) => Promise<T>): Promise<T> {
  return ctx.locks.exclusive(`board:${ctx.company.id}`, async () => work(await openMirror(ctx)));
}

function sharedPoll(ctx: CompanyContext): Promise<Polled> {
  const { company, memory } = ctx;
  if (memory.waitingPoll) return memory.waitingPoll;
  const closeToOthers = (): void => {
    if (memory.waitingPoll === turn) memory.waitingPoll = undefined;
  };
  const turn: Promise<Polled> = ctx.locks
    .exclusive(`board:${company.id}`, () => {
      closeToOthers();
      return poll(ctx);
    })
    .finally(closeToOthers);
  memory.waitingPoll = turn;
  return turn;
}

async function poll(ctx: CompanyContext): Promise<Polled> {
  const polled: Polled = await openMirror(ctx);
  const { state } = polled;
  const before = JSON.stringify(state);
  const checkEvery = Math.min(MINUTE, ctx.company.reaper.every);
  const isCheckDue = !state.checkedAt || Math.abs(elapsed(state.checkedAt, ctx.now())) >= checkEvery;
  try {
    // A deleted company lists no issues and no error. This reply also sets the clock, before it is used.
    if (isCheckDue) polled.company = await getCompany(ctx.paperclip, ctx.company.id);
    if (state.walkedAt) await listChanges(ctx, state);
    if (isCheckDue) await check(ctx, polled);
  } catch (error) {
    if (error instanceof PaperclipError) await saveFailure(ctx, state, error);
    throw error;
  }
  if (isCheckDue || state.failure || JSON.stringify(state) !== before) {
    const now = ctx.now();
    await writeMirrorState(ctx, state, {
      unobserved: unobservedUntil(state, ctx.company, now),
      checkedAt: isCheckDue ? now : state.checkedAt,
      polledAt: now,
      failure: undefined,
    });
  }
  return polled;
}

async function saveFailure(ctx: CompanyContext, state: MirrorState, error: PaperclipError): Promise<void> {
  const { reason, status } = error;
  if (state.failure?.reason === reason && state.failure.status === status) return;
  await writeMirrorState(ctx, state, {
    failure: { since: state.failure?.since ?? ctx.now(), reason, status },
  });
}

/** Returns the ids that were listed. */
async function listChanges(ctx: CompanyContext, state: MirrorState): Promise<string[]> {
  const beganAt = ctx.now();
  const cursor = startCursor(ctx, state);
  const ids: string[] = [];
  let newest: Date | undefined;
  for await (const rows of walkChangedRows(ctx.paperclip, ctx.company.id, cursor.since)) {
    for (const { updatedAt } of rows.issues) if (!newest || updatedAt > newest) newest = updatedAt;
    for (const id of idsIn(rows)) ids.push(id);
    await saveRows(ctx, state, rows);
  }
  state.cursor = advance(cursor, { beganAt, endedAt: ctx.now(), newest });
  return ids;
}

/** Sets the cursor at the first poll, and again if Paperclip's clock has been put back behind it. */
function startCursor(ctx: CompanyContext, state: MirrorState): Cursor {
  if (!state.cursor || state.cursor.since > ctx.now()) {
    state.cursor = cursorFrom(earliest(ctx.now(), ctx.paperclip.now()));
  }
  return state.cursor;
}

/** Finds what the list of changes cannot show: issues that were hidden, deleted, unreadable or never seen. */
async function check(ctx: CompanyContext, polled: Polled): Promise<void> {
  const { board, state } = polled;
  const unreadable = board.unreadable().filter(({ inBacklog }) => !inBacklog);
  const open = openIdsOn(board);
  const isWalkDue =
    !state.walkedAt ||
    (unreadable.length > REREADS && elapsed(state.walkedAt, ctx.now()) >= WALK_AGAIN_AFTER);
  if (isWalkDue || !(await areAllOpenIssues(ctx.paperclip, ctx.company.id, open))) {
    await walkWholeBoard(ctx, state, open);
  }
  for (const id of takeRereads(polled)) await reread(ctx, polled, id);
}

function openIdsOn(board: Board): Set<string> {
  const unreadable = board.unreadable().filter(({ inBacklog }) => !inBacklog);
  return new Set(idsIn({ issues: board.issues(), unreadable }));
}

async function walkWholeBoard(ctx: CompanyContext, state: MirrorState, known: Set<string>): Promise<void> {
  const missing = new Set(known);
  startCursor(ctx, state);
  for await (const rows of walkOpenRows(ctx.paperclip, ctx.company.id)) {
    for (const id of idsIn(rows)) missing.delete(id);
    await saveRows(ctx, state, rows);
  }
  // What was closed or reopened during the walk is not gone.
  for (const id of await listChanges(ctx, state)) missing.delete(id);
  await saveGone(ctx, state, [...missing]);
  state.walkedAt = ctx.now();
}

/** The next few, in turn, of the unreadable issues and of those whose blocker could be deleted unseen. */
function takeRereads({ board, state }: Polled): string[] {
  const issues = board
    .issues()
    .filter(({ id }) => board.blockersOf(id).some((blocker) => !board.get(blocker.id)));
  const ids = [...new Set(idsIn({ issues, unreadable: board.unreadable() }))].filter(Boolean).sort();
  const rest = ids.filter((id) => id > state.lastReread);
  const turn = [...new Set([...rest, ...ids])].slice(0, REREADS);
  state.lastReread = turn.at(-1) ?? "";
  return turn;
}

async function reread(ctx: CompanyContext, { board, state }: Polled, id: string): Promise<void> {
  try {
    const rows = await readRow(ctx.paperclip, id);
    if (!rows || idsIn(rows).length === 0) return await saveGone(ctx, state, [id]);
    const issues = rows.issues.map((issue) => ({ ...issue, activeRun: board.get(id)?.activeRun ?? null }));
    await saveRows(ctx, state, { ...rows, issues });
  } catch (err) {
    // One issue's fault must not blind Kiki to the rest.
    if (!(err instanceof PaperclipError) || err.status === undefined) throw err;
    ctx.log.warn({ err, issueId: id }, "An issue could not be read again");
  }
}

function idsIn({ issues, unreadable }: BoardRows): string[] {
  return [...issues, ...unreadable].map(({ id }) => id);
}
