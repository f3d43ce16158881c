import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { updateDelivery } from "../../db/messages.ts";
import { cardKey, type ListedProposal, openCards } from "../../db/proposal-lists.ts";
import { findProposal, updateProposal } from "../../db/proposals.ts";
import { SECOND } from "../base/time.ts";
import type { Company } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import { type CardState, cardStateIn, proposalFromCard } from "./card-state.ts";
import {
  choiceOf,
  countVotes,
  type Reactions,
  reactionsSchema,
  readAllReactions,
  votesIn,
} from "./reactions.ts";
import { save, withProposalLock } from "./save.ts";
import { takesReactions } from "./stage.ts";

/** 20 pages a minute, of the 50 that Slack allows. */
const TIME_PER_PAGE = 3 * SECOND;
const RESUME_AT = "proposals.reactionsResumeAt";

const pageSchema = z.object({
  has_more: z.boolean().default(false),
  messages: z.array(
    z.object({
      ts: z.string(),
      reactions: reactionsSchema,
      metadata: z.object({ event_payload: z.unknown().optional() }).optional(),
    }),
  ),
});

type PostedCard = ListedProposal & { channelId: string; ts: string };

export function reactionsInterval(company: Company): number {
  return Math.max(company.proposals.every, TIME_PER_PAGE);
}

/**
 * Reads the reactions on open cards from history, newest first. Each page begins at a card, so
 * chatter between cards costs nothing. What one turn has no pages left for, the next begins with.
 */
export async function findMissedReactions(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  const cards = (await openCards(ctx))
    .filter((card): card is PostedCard => card.ts !== null && card.channelId !== null && takesReactions(card))
    .sort((a, b) => Number(b.ts) - Number(a.ts));
  if (cards.length === 0) return;
  // With the approvers in the cache, a reaction does not wait for Slack to say who they are.
  await ctx.roster.approvers();
  const resumeAt = await readState(ctx, RESUME_AT, z.string().nullable());
  const rest = cards.filter(({ ts }) => resumeAt && Number(ts) <= Number(resumeAt));
  let unread = rest.length > 0 ? rest : cards;
  for (
    let pages = Math.floor(reactionsInterval(ctx.company) / TIME_PER_PAGE);
    pages > 0 && unread[0];
    pages--
  ) {
    signal?.throwIfAborted();
    const { channelId } = unread[0];
    const read = await readPage(
      ctx,
      unread.filter((card) => card.channelId === channelId),
    );
    unread = unread.filter((card) => !read.has(card));
  }
  await writeState(ctx, RESUME_AT, unread[0]?.ts ?? null);
}

/** Takes cards of one channel, and returns those that the page covered. */
async function readPage(ctx: CompanyContext, cards: PostedCard[]): Promise<Set<PostedCard>> {
  const range = { channel: cards[0]?.channelId, latest: cards[0]?.ts, oldest: cards.at(-1)?.ts };
  const args = { ...range, inclusive: true, include_all_metadata: true, limit: 200 };
  const page = await ctx.slack.api.call("conversations.history", args, pageSchema).catch((err) => {
    ctx.log.warn({ err }, "Could not read the reactions on cards");
  });
  const reached = page?.has_more ? Number(page.messages.at(-1)?.ts ?? range.latest) : 0;
  const covered = cards.filter(({ ts }) => Number(ts) >= reached);
  for (const card of covered) {
    const message = page?.messages.find(({ ts }) => ts === card.ts);
    const shown = cardStateIn(message?.metadata?.event_payload);
    if (page && !message) await postAgain(ctx, card);
    if (!message || !shown) continue;
    const reading = shown.takes_reactions
      ? applyReactions(ctx, card, shown, message.reactions)
      : catchUpWithCard(ctx, card, shown);
    await reading.catch((err) =>
      ctx.log.warn({ err, issue: card.identifier }, "Could not act on a card's reactions"),
    );
  }
  return new Set(covered);
}

/** Someone deleted a card that nobody has decided. The courier looks for it once more before it posts. */
async function postAgain(ctx: CompanyContext, { issueId }: PostedCard): Promise<void> {
  const now = ctx.now();
  await updateDelivery(ctx, cardKey(issueId), { ts: null, attemptedAt: now, missedAt: null, dueAt: now });
}

async function applyReactions(
  ctx: CompanyContext,
  card: PostedCard,
  shown: CardState,
  all: Reactions,
): Promise<void> {
  const reactions = all.filter(({ name }) => choiceOf(name));
  const isCutShort = reactions.some(({ count, users }) => count > users.length);
  const reactionsRead = JSON.stringify(reactions);
  if (isCutShort && reactionsRead === card.reactionsRead) return;
  const votes = votesIn(isCutShort ? await readAllReactions(ctx, card.channelId, card.ts) : reactions);
  await countVotes(ctx, { ...card, round: shown.round, textHash: shown.text_hash }, votes);
  if (isCutShort) await updateProposal(ctx, card.issueId, { reactionsRead });
}

/** A card never goes back to taking reactions, so this one is ahead of a database that was restored. */
function catchUpWithCard(ctx: CompanyContext, { issueId }: PostedCard, shown: CardState): Promise<void> {
  return withProposalLock(ctx, issueId, async () => {
    const proposal = await findProposal(ctx, issueId);
    if (!proposal || !takesReactions(proposal)) return;
    const { intent, textChanged, buttonsOnly } = proposalFromCard(shown);
    await save(ctx, proposal, {
      intent,
      textChanged,
      buttonsOnly: buttonsOnly ?? (intent ? null : "reopened"),
    });
  });
}
