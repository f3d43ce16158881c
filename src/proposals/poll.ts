import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import {
  activeProposals,
  issueOfCard,
  openCards,
  proposalsAmong,
  strayCards,
} from "../../db/proposal-lists.ts";
import { type Proposal, updateProposal } from "../../db/proposals.ts";
import { later, MINUTE } from "../base/time.ts";
import { pollBoard, takeChanges } from "../board/poll.ts";
import type { CompanyContext } from "../context.ts";
import { findIssues } from "../paperclip/issue-lists.ts";
import { type Issue, isClosed } from "../paperclip/issues.ts";
import { stageOfRun } from "../paperclip/runs.ts";
import { storeAgentMenu } from "./agent-menu.ts";
import { nextInLine, type OldProposal } from "./old-backlog.ts";
import { awaitsFiling, postCards } from "./post-cards.ts";
import { reconcileProposal, watchingSince } from "./reconcile.ts";
import { saveProposal, withProposal } from "./save.ts";
import { adoptSkipNotices } from "./skip-notice.ts";
import { canBeAssigned, stageOf } from "./stage.ts";

const STATE = "proposals.poll";
const stateSchema = z.object({
  /** Whose old backlog has been read. */
  agentIds: z.array(z.string()),
  /** Changed issues that could not be read yet. */
  unread: z.array(z.string()),
});

const READS_AT_ONCE = 4;
/** No list tells of a backlog issue that was hidden or deleted, so each poll reads a few quiet ones again. */
const REREADS_PER_POLL = 3;
const QUIET_POLLS = 10;
/** Slack allows 50 edits a minute, and older cards can do with older counts. */
const MENUS_PER_POLL = 10;
const IDS_PER_QUERY = 1000;

type Listed = Pick<Issue, "id" | "status" | "createdByAgentId" | "updatedAt"> & { gone?: boolean };

/** One poll. A proposal that cannot be read holds up no other, so its error is only collected. */
interface Poll {
  ctx: CompanyContext;
  since: Date;
  signal?: AbortSignal;
  failures: unknown[];
}

/** Catches up with Paperclip, and posts what is due. Returns the errors of single proposals. */
export function pollProposals(ctx: CompanyContext, signal?: AbortSignal): Promise<unknown[]> {
  return ctx.locks.exclusive(`proposals:${ctx.company.id}`, async () => {
    const poll: Poll = { ctx, signal, since: await watchingSince(ctx), failures: [] };
    await reconcileChanged(poll);
    await adoptSkipNotices(ctx);
    let active = await activeProposals(ctx);
    if (active.length === 0) return poll.failures;

    // A run may have filed its last proposal just after the changes were read.
    while (await noteEndedFilings(poll, active)) {
      await reconcileChanged(poll);
      active = await activeProposals(ctx);
    }
    if (await reconcileUnlisted(poll, active)) active = await activeProposals(ctx);
    poll.failures.push(...(await postCards(ctx, signal)));
    // Questions and results from an earlier release, or from a card's metadata, pass to `src/work` when saved.
    await forEach(
      poll,
      active.filter(({ questions, resultDue }) => questions.length > 0 || resultDue),
      ({ issueId }) => withProposal(ctx, issueId, (proposal) => saveProposal(ctx, proposal, {})),
    );
    await showAgents(ctx, active);
    return poll.failures;
  });
}

/** Reads again the proposals that these rows show to be unknown, or other than Kiki has them. */
export function compareProposals(ctx: CompanyContext, rows: Listed[]): Promise<void> {
  return ctx.locks.exclusive(`proposals:${ctx.company.id}`, async () => {
    const state = await readState(ctx, STATE, stateSchema);
    // An author's old backlog is left to the poll, which reads it in the order that cards are due.
    if (!state || ctx.company.proposals.fromAgentIds.some((id) => !state.agentIds.includes(id))) return;
    const poll: Poll = { ctx, since: ctx.now(), failures: [] };
    await forEach(poll, await unseenAmong(poll, rows), ({ id }) => reconcileProposal(ctx, id));
  });
}

async function reconcileChanged(poll: Poll): Promise<void> {
  const { ctx } = poll;
  const { fromAgentIds } = ctx.company.proposals;
  const stored = await readState(ctx, STATE, stateSchema);
  let state = stored ?? { agentIds: [], unread: [] };
  async function reconcile(issues: { id: string }[], agentIds = state.agentIds): Promise<void> {
    const issueIds = issues.map(({ id }) => id);
    const failed = await forEach(poll, [...new Set(issueIds)], (id) => reconcileProposal(ctx, id));
    const next = { agentIds, unread: [...state.unread.filter((id) => !issueIds.includes(id)), ...failed] };
    if (!isDeepStrictEqual(next, state)) await writeState(ctx, STATE, next);
    state = next;
  }

  const isNewAuthor = fromAgentIds.some((id) => !state.agentIds.includes(id));
  // The board's changes begin with its first poll, so that comes before the list of what is older.
  if (isNewAuthor) await pollBoard(ctx);
  if (isNewAuthor && !stored) await storeAgentMenu(ctx);
  const strays = (await strayCards(ctx)).flatMap(({ key }) => issueOfCard(key) ?? []);
  await reconcile([...strays, ...state.unread].map((id) => ({ id })));
  const old = isNewAuthor ? await cardFirstInLine(poll, await oldProposals(poll), reconcile) : [];
  // The rejected come first, so that after a crash no repeat of one is known without it.
  old.sort((a, b) => Number(b.status === "cancelled") - Number(a.status === "cancelled"));
  await reconcile(old, fromAgentIds);
  await takeChanges(ctx, "proposals", async (changed) => reconcile(await unseenAmong(poll, changed)));
}

async function oldProposals(poll: Poll): Promise<OldProposal[]> {
  const { paperclip, company } = poll.ctx;
  const listed: (Listed & OldProposal)[] = [];
  for await (const issue of findIssues(paperclip, company.id, { statuses: ["backlog", "cancelled"] })) {
    const { id, status, createdByAgentId, updatedAt, title, priority, projectId, createdAt } = issue;
    if (createdByAgentId)
      listed.push({ id, status, createdByAgentId, updatedAt, title, priority, projectId, createdAt });
  }
  const unseen: OldProposal[] = [];
  while (listed.length > 0) unseen.push(...(await unseenAmong(poll, listed.splice(0, IDS_PER_QUERY))));
  return unseen;
}

/** Fills the free places, and reads no more than that takes. Returns those that are still unread. */
async function cardFirstInLine(
  poll: Poll,
  unread: OldProposal[],
  read: (proposals: OldProposal[]) => Promise<void>,
): Promise<OldProposal[]> {
  const { ctx } = poll;
  const next = nextInLine(unread, await openCards(ctx), ctx.company.proposals.maxOpen);
  if (next.length === 0) return unread;
  await read(next);
  const rest = unread.filter((proposal) => !next.includes(proposal));
  const issueIds = next.map(({ id }) => id);
  await noteEndedFilings(poll, await proposalsAmong(ctx, issueIds));
  // Going on would give their places to others, or would fail as well.
  const justRead = await proposalsAmong(ctx, issueIds);
  if (justRead.length === 0 || justRead.some((proposal) => awaitsFiling(proposal, ctx.now()))) return rest;
  poll.failures.push(...(await postCards(ctx, poll.signal)));
  return cardFirstInLine(poll, rest, read);
}

/** The issues that are or may be proposals, and that Kiki has not seen as they are now. */
async function unseenAmong<Row extends Listed>({ ctx, since }: Poll, listed: Row[]): Promise<Row[]> {
  if (listed.length === 0) return [];
  const rows = await proposalsAmong(
    ctx,
    listed.map(({ id }) => id),
  );
  const known = new Map(rows.map((row) => [row.issueId, row]));
  const isUnseen = ({ id, status, createdByAgentId, updatedAt, gone }: Listed): boolean => {
    const row = known.get(id);
    if (row)
      return (
        gone || row.gone || row.status !== status || row.seenUpdatedAt?.getTime() !== updatedAt.getTime()
      );
    const mayCount = status === "backlog" || status === "cancelled" || updatedAt >= later(since, -MINUTE);
    return mayCount && ctx.company.proposals.fromAgentIds.includes(createdByAgentId ?? "");
  };
  return listed.filter(isUnseen);
}

/** Returns whether any run that proposals wait for has ended. */
async function noteEndedFilings(poll: Poll, active: Proposal[]): Promise<boolean> {
  const { ctx } = poll;
  const held = active.filter((proposal) => awaitsFiling(proposal, ctx.now()));
  let hasEnded = false;
  await forEach(poll, [...new Set(held.flatMap(({ filingRunId }) => filingRunId ?? []))], async (runId) => {
    if ((await stageOfRun(ctx.paperclip, runId)) !== "over") return;
    for (const { issueId } of held.filter(({ filingRunId }) => filingRunId === runId)) {
      await updateProposal(ctx, issueId, { filingRunId: null });
      hasEnded = true;
    }
  });
  return hasEnded;
}

/** Reads again what no list of changes would show. Returns whether there was any. */
async function reconcileUnlisted(poll: Poll, active: Proposal[]): Promise<boolean> {
  const { ctx } = poll;
  const quietSince = later(ctx.now(), -QUIET_POLLS * ctx.company.proposals.every);
  const unfinished = active.filter(({ status, gone }) => !isClosed(status) && !gone);
  const awaitingRun = unfinished.filter(
    ({ assigneeAgentId, startedAt, seenUpdatedAt }) =>
      assigneeAgentId && !startedAt && (seenUpdatedAt ?? 0) >= quietSince,
  );
  const quiet = unfinished
    .filter(({ place, readAt }) => place !== "waiting" && readAt <= quietSince)
    .sort((a, b) => a.readAt.getTime() - b.readAt.getTime())
    .slice(0, REREADS_PER_POLL);
  for (const { issueId } of quiet)
    await updateProposal(ctx, issueId, { readAt: ctx.now(), reactionsRead: null });
  const due = new Set([...active.filter(({ pendingChange }) => pendingChange), ...awaitingRun, ...quiet]);
  await forEach(poll, [...due], ({ issueId }) => reconcileProposal(ctx, issueId));
  return due.size > 0;
}

/** Keeps the menu ready for the next approval, and current on the cards that have it. */
async function showAgents(ctx: CompanyContext, active: Proposal[]): Promise<void> {
  const unassigned = active.filter(canBeAssigned);
  const isNeeded = unassigned.length > 0 || active.some((proposal) => stageOf(proposal) === "undecided");
  if (!isNeeded || !(await storeAgentMenu(ctx))) return;
  for (const { issueId } of unassigned.slice(-MENUS_PER_POLL)) {
    await withProposal(ctx, issueId, (proposal) => saveProposal(ctx, proposal, {}));
  }
}

/** Returns the items that failed. */
async function forEach<Item>(
  poll: Poll,
  items: Item[],
  work: (item: Item) => Promise<unknown>,
): Promise<Item[]> {
  const failed: Item[] = [];
  await pLimit(READS_AT_ONCE).map(items, async (item) => {
    if (poll.signal?.aborted) return;
    await work(item).catch((err) => {
      poll.ctx.log.warn({ err }, "A proposal could not be read, and will be tried again");
      poll.failures.push(err);
      failed.push(item);
    });
  });
  poll.signal?.throwIfAborted();
  return failed;
}
