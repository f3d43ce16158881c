import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { cardKey, cardsInUse, type ListedProposal } from "../../db/proposal-lists.ts";
import { updateProposal } from "../../db/proposals.ts";
import { later, MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { channelOf } from "../slack/access.ts";
import { relocate, repost } from "../slack/outbox.ts";
import { type CardState, cardStateIn, proposalFromCard } from "./card-state.ts";
import {
  choiceOf,
  countVotes,
  LAST_SCAN,
  reactionsInterval,
  reactionsSchema,
  readAllReactions,
  readLastScan,
  settleDissent,
  TIME_PER_PAGE,
  votesIn,
} from "./reactions.ts";
import { reconcileProposal } from "./reconcile.ts";
import { saveProposal, withProposal } from "./save.ts";
import { canBeAssigned, isOver, stageOf, takesReactions } from "./stage.ts";

// Reads the cards back from the channel's history: for reactions whose event was lost, and for cards that are gone.

const RESUME_AT = "proposals.reactionsResumeAt";
/** How long after a decision its card is still read, which is longer than Slack repeats an event. */
const AFTER_DECISION = 10 * MINUTE;

const messageSchema = z.object({
  ts: z.string(),
  subtype: z.string().optional(),
  reactions: reactionsSchema,
  metadata: z.object({ event_payload: z.unknown().optional() }).optional(),
});
const pageSchema = z.object({ has_more: z.boolean().default(false), messages: z.array(messageSchema) });

type PostedCard = ListedProposal & { channelId: string; ts: string };

/**
 * Goes from the newest card to the oldest. Each page begins at a card, so chatter between cards costs
 * nothing. What one turn has no pages left for, the next begins with.
 */
export async function findMissedReactions(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  const beganAt = ctx.now();
  const cards = await cardsToRead(ctx);
  if (cards.length === 0) return;
  // With the approvers in the cache, a reaction does not wait for Slack to say who they are.
  await ctx.roster.approvers();
  const resumeAt = (await readState(ctx, RESUME_AT, z.string().nullable())) ?? null;
  const rest = cards.filter(({ ts }) => resumeAt && Number(ts) <= Number(resumeAt));
  let unread = rest.length > 0 ? rest : cards;
  const mostPages = Math.floor(reactionsInterval(ctx.company) / TIME_PER_PAGE);
  for (let pages = 0; pages < mostPages && unread.length > 0; pages++) {
    signal?.throwIfAborted();
    unread = await readPage(ctx, unread);
  }
  const next = unread[0]?.ts ?? null;
  if (next !== resumeAt) await writeState(ctx, RESUME_AT, next);
  await writeState(ctx, LAST_SCAN, beganAt);
}

/** Those that wait for a person, or were just decided. Any card in use moves with its channel. */
async function cardsToRead(ctx: CompanyContext): Promise<PostedCard[]> {
  const decidedSince = later((await readLastScan(ctx)) ?? ctx.now(), -AFTER_DECISION);
  const cards: PostedCard[] = [];
  for (const { channelId, ts, ...proposal } of await cardsInUse(ctx, decidedSince)) {
    if (!channelId || !ts) continue;
    const isWaiting = stageOf(proposal) === "undecided" || canBeAssigned(proposal);
    const isJustDecided = proposal.decidedBy && (proposal.decidedAt ?? 0) >= decidedSince;
    const isInChannel = channelId === (await channelOf(ctx, { issueId: proposal.issueId }));
    if (!isInChannel && !isOver(proposal))
      await relocate(ctx, cardKey(proposal.issueId), { issueId: proposal.issueId });
    if (isInChannel && (isWaiting || isJustDecided)) cards.push({ ...proposal, channelId, ts });
  }
  return cards.sort((a, b) => Number(b.ts) - Number(a.ts));
}

/** Returns the cards that the page did not reach. */
async function readPage(ctx: CompanyContext, all: PostedCard[]): Promise<PostedCard[]> {
  const channel = all[0]?.channelId;
  const cards = all.filter(({ channelId }) => channelId === channel);
  const range = { channel, latest: cards[0]?.ts, oldest: cards.at(-1)?.ts };
  const args = { ...range, inclusive: true, include_all_metadata: true, limit: 200 };
  const page = await ctx.slack.api.call("conversations.history", args, pageSchema);
  const reached = page.has_more ? Number(page.messages.at(-1)?.ts ?? range.latest) : 0;
  for (const card of cards.filter(({ ts }) => Number(ts) >= reached)) {
    const message = page.messages.find(({ ts }) => ts === card.ts);
    await readCard(ctx, card, message).catch((err) =>
      ctx.log.warn({ err, issue: card.identifier }, "Could not act on a card's reactions"),
    );
  }
  return all.filter(({ channelId, ts }) => channelId !== channel || Number(ts) < reached);
}

async function readCard(
  ctx: CompanyContext,
  card: PostedCard,
  message?: z.output<typeof messageSchema>,
): Promise<void> {
  // A deleted message that has replies leaves a tombstone.
  if (!message || message.subtype === "tombstone") {
    if (!isOver(card)) await repost(ctx, cardKey(card.issueId));
    return;
  }
  if (card.buttonsOnly || card.pendingChange) return;
  // Slack may drop metadata. A card takes reactions only on its first text, so the row then says what it shows.
  const shown = cardStateIn(message.metadata?.event_payload);
  if (takesReactions(card) && shown && !shown.takes_reactions) return catchUpWithCard(ctx, card, shown);

  const reactions = message.reactions.filter(({ name }) => choiceOf(name));
  const isCutShort = reactions.some(({ count, users }) => count > users.length);
  const reactionsRead = JSON.stringify(reactions);
  if (isCutShort && reactionsRead === card.reactionsRead && !(card.decidedBy && card.dissentUnchecked))
    return;
  const all = isCutShort ? await readAllReactions(ctx, card.channelId, card.ts) : reactions;
  if (card.verdict) await settleDissent(ctx, card, votesIn(all));
  else await countVotes(ctx, { ...card, textHash: shown?.text_hash ?? card.textHash }, votesIn(all));
  if (isCutShort) await updateProposal(ctx, card.issueId, { reactionsRead });
}

/** A card never goes back to taking reactions, so this one is ahead of a database that was restored. */
async function catchUpWithCard(
  ctx: CompanyContext,
  { issueId }: PostedCard,
  shown: CardState,
): Promise<void> {
  // Only the card knows who decided, and saving would overwrite it.
  if (shown.verdict) await reconcileProposal(ctx, issueId);
  await withProposal(ctx, issueId, async (proposal) => {
    if (!takesReactions(proposal)) return;
    const { pendingChange, textChanged, buttonsOnly } = proposalFromCard(ctx, issueId, shown);
    await saveProposal(ctx, proposal, {
      pendingChange,
      textChanged,
      dissentUnchecked: pendingChange !== null,
      buttonsOnly: buttonsOnly ?? (pendingChange ? null : "reopened"),
    });
  });
}
