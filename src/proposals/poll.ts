import pLimit from "p-limit";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import {
  issueOfCard,
  proposalsAmong,
  proposalsWithAgents,
  strayCards,
  takeLongestUnread,
  unconfirmedIssueIds,
} from "../../db/proposal-lists.ts";
import { findProposal } from "../../db/proposals.ts";
import { stalledAmong } from "../../db/reaper/watches.ts";
import { later } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { advance, cursorFrom, cursorSchema } from "../paperclip/change-cursor.ts";
import { findIssues, type IssueFilter } from "../paperclip/issue-lists.ts";
import { postCards } from "./post-cards.ts";
import { reconcileProposal, watchingSince } from "./reconcile.ts";
import { save, withProposalLock } from "./save.ts";

const STATE = "proposals.poll";
const stateSchema = z.object({
  cursor: cursorSchema,
  /** Whose old backlog has been read. */
  agentIds: z.array(z.string()),
  /** Changed issues that could not be read yet. */
  unread: z.array(z.string()),
});

const READS_AT_ONCE = 4;
/** Lists leave out hidden and deleted issues, so each poll re-reads a few that have been quiet for some polls. */
const REREADS_PER_POLL = 3;
const QUIET_POLLS = 10;

/** Catches up with Paperclip, then posts the cards whose turn has come. */
export function pollProposals(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  return ctx.locks.exclusive(`proposals:${ctx.company.id}`, async () => {
    const since = await watchingSince(ctx);
    const quietSince = later(ctx.now(), -QUIET_POLLS * ctx.company.proposals.every);
    const unconfirmed = await unconfirmedIssueIds(ctx, quietSince);
    await reconcileAll(ctx, unconfirmed, signal);
    await reconcileChanged(ctx, since, signal);
    await reconcileAll(ctx, await takeLongestUnread(ctx, quietSince, REREADS_PER_POLL, ctx.now()), signal);
    await showStalls(ctx);
    await postCards(ctx, signal);
  });
}

async function reconcileChanged(ctx: CompanyContext, since: Date, signal?: AbortSignal): Promise<void> {
  const { fromAgentIds } = ctx.company.proposals;
  const state = (await readState(ctx, STATE, stateSchema)) ?? {
    cursor: cursorFrom(since),
    agentIds: [],
    unread: [],
  };
  const beganAt = ctx.now();
  const changes = await findChanges(ctx, { updatedSince: state.cursor.since });
  const cursor = advance(state.cursor, { beganAt, endedAt: ctx.now(), newest: changes.newest });

  const hasNewAuthor = fromAgentIds.some((id) => !state.agentIds.includes(id));
  const old = hasNewAuthor ? (await findChanges(ctx, { statuses: ["backlog", "cancelled"] })).issueIds : [];
  const strays = (await strayCards(ctx)).flatMap(({ key }) => issueOfCard(key) ?? []);
  const unread = await reconcileAll(ctx, [...strays, ...state.unread, ...changes.issueIds, ...old], signal);
  await writeState(ctx, STATE, { cursor, agentIds: fromAgentIds, unread });
}

/** Returns those that failed. One unreadable issue does not hold up the others. */
async function reconcileAll(
  ctx: CompanyContext,
  issueIds: string[],
  signal?: AbortSignal,
): Promise<string[]> {
  const failed: string[] = [];
  await pLimit(READS_AT_ONCE).map(new Set(issueIds), async (issueId) => {
    if (signal?.aborted) return;
    await reconcileProposal(ctx, issueId).catch((err) => {
      ctx.log.warn({ err, issue: issueId }, "A proposal could not be read, and will be tried again");
      failed.push(issueId);
    });
  });
  signal?.throwIfAborted();
  return failed;
}

const IDS_PER_QUERY = 1000;

/** The listed issues that are or may be proposals, and that Kiki has not seen as they are now. */
export async function findChanges(
  ctx: CompanyContext,
  filter: IssueFilter,
): Promise<{ issueIds: string[]; newest: Date | undefined }> {
  const listed: { id: string; updatedAt: number; mayPropose: boolean }[] = [];
  let newest: Date | undefined;
  for await (const { id, createdByAgentId, ...issue } of findIssues(ctx.paperclip, ctx.company.id, filter)) {
    const updatedAt = issue.updatedAt.getTime();
    if (!newest || issue.updatedAt > newest) newest = issue.updatedAt;
    if (!createdByAgentId) continue;
    listed.push({ id, updatedAt, mayPropose: ctx.company.proposals.fromAgentIds.includes(createdByAgentId) });
  }
  const issueIds: string[] = [];
  for (let first = 0; first < listed.length; first += IDS_PER_QUERY) {
    const batch = listed.slice(first, first + IDS_PER_QUERY);
    const rows = await proposalsAmong(
      ctx,
      batch.map(({ id }) => id),
    );
    const known = new Map(rows.map((row) => [row.issueId, row]));
    for (const { id, updatedAt, mayPropose } of batch) {
      const row = known.get(id);
      if (row ? row.gone || row.seenUpdatedAt?.getTime() !== updatedAt : mayPropose) issueIds.push(id);
    }
  }
  return { issueIds, newest };
}

/** Puts the reaper's findings on the cards. */
export async function showStalls(ctx: CompanyContext): Promise<void> {
  const assigned = await proposalsWithAgents(ctx);
  if (assigned.length === 0) return;
  const stalls = await stalledAmong(
    ctx,
    assigned.map(({ issueId }) => issueId),
  );
  for (const { issueId, stalled } of assigned) {
    if (stalls.has(issueId) === stalled) continue;
    await withProposalLock(ctx, issueId, async () => {
      const proposal = await findProposal(ctx, issueId);
      if (proposal) await save(ctx, proposal, { stalled: !stalled });
    });
  }
}
