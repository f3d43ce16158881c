import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { findMessageAt } from "../../db/messages.ts";
import { issueOfCard } from "../../db/proposal-lists.ts";
import { claimTelling, findProposal, type Proposal } from "../../db/proposals.ts";
import type { Choice } from "../../db/schema/proposals.ts";
import { SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { reactionSchema } from "../slack/own-messages.ts";
import { replyPrivately } from "../slack/private-reply.ts";
import { inline, mention } from "../slack/text.ts";
import { WHY_BUTTONS_ONLY } from "./card.ts";
import { cardStateIn } from "./card-state.ts";
import { submitIntent } from "./reconcile.ts";
import { save, withProposalLock } from "./save.ts";
import { takesReactions } from "./stage.ts";

const CHOICES = new Map<string, Choice>([
  ["white_check_mark", "approved"],
  ["+1", "approved"],
  ["thumbsup", "approved"],
  ["x", "rejected"],
  ["-1", "rejected"],
  ["thumbsdown", "rejected"],
]);

/** What a reaction such as `+1::skin-tone-2` asks for, if anything. */
export function choiceOf(reaction: string): Choice | undefined {
  return CHOICES.get(reaction.split("::")[0] ?? "");
}

export const reactionsSchema = z.array(reactionSchema).default([]);

export type Reactions = z.output<typeof reactionsSchema>;

export function votesIn(reactions: Reactions): Vote[] {
  return reactions.flatMap(({ name, users }) => {
    const choice = choiceOf(name);
    return choice ? users.map((userId) => ({ userId, choice })) : [];
  });
}

/** With every person, where history names only the first few. */
export async function readAllReactions(
  { slack }: CompanyContext,
  channel: string,
  ts: string,
): Promise<Reactions> {
  const reply = z.object({ message: z.object({ reactions: reactionsSchema }) });
  return (await slack.api.call("reactions.get", { channel, timestamp: ts, full: true }, reply)).message
    .reactions;
}

const LATE = 10 * SECOND;
const WAIT_FOR_TS = SECOND;

export interface ReactionEvent {
  userId: string;
  name: string;
  channelId: string;
  ts: string;
  /** Who wrote the message. */
  authorId?: string;
  addedAt: Date;
  isRedelivery: boolean;
}

/** Makes a decision happen sooner. Whatever this misses, `findMissedReactions` finds. */
export async function onReaction(
  ctx: CompanyContext,
  event: ReactionEvent,
  isSecondLook = false,
): Promise<void> {
  const { userId, channelId, ts, authorId = ctx.slack.self.userId } = event;
  const choice = choiceOf(event.name);
  if (!choice || authorId !== ctx.slack.self.userId) return;
  const message = await findMessageAt(ctx, channelId, ts);
  if (!message && !isSecondLook && channelId === ctx.company.channelId) {
    // Slack shows a card before Kiki has heard where it is.
    await sleep(WAIT_FOR_TS);
    return onReaction(ctx, event, true);
  }
  const issueId = message && issueOfCard(message.key);
  const shown = cardStateIn(message?.content.payload);
  if (!issueId || !shown || shown.verdict) return;

  // By now the reaction may have been taken back, or answered by an opposite one.
  const isLate = event.isRedelivery || ctx.now().getTime() - event.addedAt.getTime() > LATE;
  const votes = isLate ? votesIn(await readAllReactions(ctx, channelId, ts)) : [{ userId, choice }];
  const card = {
    issueId,
    channelId,
    identifier: shown.identifier,
    round: shown.round,
    textHash: shown.text_hash,
  };
  await countVotes(ctx, card, votes);
}

export interface Vote {
  userId: string;
  choice: Choice;
}

/** A card, with the version of the proposal that it shows. */
type Card = Pick<Proposal, "issueId" | "identifier" | "round" | "textHash"> & { channelId: string };

/** Acts on reactions that were seen together, and whose order is therefore unknown. */
export async function countVotes(ctx: CompanyContext, card: Card, votes: Vote[]): Promise<void> {
  const valid: Vote[] = [];
  const invalid: Vote[] = [];
  for (const vote of votes) ((await ctx.roster.mayDecide(vote.userId)) ? valid : invalid).push(vote);
  // Telling comes first: it is only for cards that are still undecided.
  for (const { userId } of invalid) {
    if ((await ctx.slack.people.get(userId)).standing === "bot") continue;
    await tellOnce(ctx, card, userId, "Only approvers can decide on a proposal.");
  }
  const [first] = valid;
  if (!first) return;
  if (valid.some(({ choice }) => choice !== first.choice)) return askToSettle(ctx, card, valid);

  const { issueId, round, textHash } = card;
  const expected = { verdict: null, place: "card", buttonsOnly: null, textHash } as const;
  const { wasSaved, proposal } = await submitIntent(
    ctx,
    issueId,
    { kind: "decide", round, textHash, ...first },
    expected,
  );
  if (!wasSaved && proposal.buttonsOnly && !proposal.intent) {
    await tellOnce(ctx, card, first.userId, WHY_BUTTONS_ONLY[proposal.buttonsOnly]);
  }
}

async function tellOnce(ctx: CompanyContext, card: Card, userId: string, why: string): Promise<void> {
  if (!(await claimTelling(ctx, card.issueId, userId))) return;
  const text = `Your reaction on ${inline(card.identifier)} decided nothing. ${why}`;
  await replyPrivately(ctx.slack, userId, card.channelId, text).catch((err) => {
    ctx.log.warn(
      { err, issue: card.identifier },
      "Could not tell someone that their reaction decided nothing",
    );
  });
}

function askToSettle(ctx: CompanyContext, { issueId }: Card, votes: Vote[]): Promise<void> {
  return withProposalLock(ctx, issueId, async () => {
    const proposal = await findProposal(ctx, issueId);
    if (!proposal || !takesReactions(proposal)) return;
    const who = (side: Choice): string =>
      [...new Set(votes.filter(({ choice }) => choice === side).map(({ userId }) => mention(userId)))].join(
        ", ",
      );
    const conflict = `Kiki found reactions for (${who("approved")}) and against (${who("rejected")}), and cannot tell which came first. Nothing was decided. Which is it? Use a button on the card.`;
    await save(ctx, proposal, { buttonsOnly: "conflict" }, { replies: { conflict } });
  });
}
