import pLimit from "p-limit";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { issueOfCard, strayCards, takeLongestUnread, unconfirmedIssueIds } from "../../db/proposal-lists.ts";
import { later } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { advance, cursorFrom, cursorSchema } from "../paperclip/change-cursor.ts";
import { postCards } from "./cards/post-cards.ts";
import { findChanges } from "./following/changes.ts";
import { follow } from "./following/follow.ts";
import { followStalls } from "./following/stalls.ts";
import { watchingSince } from "./following/watching.ts";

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
    await followAll(ctx, unconfirmed, signal);
    await followChanges(ctx, since, signal);
    await followAll(ctx, await takeLongestUnread(ctx, quietSince, REREADS_PER_POLL, ctx.now()), signal);
    await followStalls(ctx);
    await postCards(ctx, signal);
  });
}

async function followChanges(ctx: CompanyContext, since: Date, signal?: AbortSignal): Promise<void> {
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
  const unread = await followAll(ctx, [...strays, ...state.unread, ...changes.issueIds, ...old], signal);
  await writeState(ctx, STATE, { cursor, agentIds: fromAgentIds, unread });
}

/** Returns those that failed. One unreadable issue does not hold up the others. */
async function followAll(ctx: CompanyContext, issueIds: string[], signal?: AbortSignal): Promise<string[]> {
  const failed: string[] = [];
  await pLimit(READS_AT_ONCE).map(new Set(issueIds), async (issueId) => {
    if (signal?.aborted) return;
    await follow(ctx, issueId).catch((err) => {
      ctx.log.warn({ err, issue: issueId }, "A proposal could not be read, and will be tried again");
      failed.push(issueId);
    });
  });
  signal?.throwIfAborted();
  return failed;
}
