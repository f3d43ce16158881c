import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { readState } from "../../db/company-state.ts";
import { findMessage, findMessageAt } from "../../db/messages.ts";
import { cardKey, issueOfCard } from "../../db/proposal-lists.ts";
import { claimTelling, findProposal, type Proposal, updateProposal } from "../../db/proposals.ts";
import type { ProposalChoice } from "../../db/schema/proposals.ts";
import { elapsed, SECOND } from "../base/time.ts";
import type { Company } from "../config/company.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { channelsOf } from "../projects/sight.ts";
import { anyOf, mayDecide, mayRead, whoMay } from "../slack/access.ts";
import type { Reply } from "../slack/controls.ts";
import { issueLink } from "../slack/issue-link.ts";
import { answerByDm } from "../slack/outbox.ts";
import { reactionSchema } from "../slack/own-messages.ts";
import { mention } from "../slack/text.ts";
import { cardStateIn } from "./card-state.ts";
import { whyNotUndone } from "./pending-changes.ts";
import { submitChange } from "./reconcile.ts";
import { saveProposal, withProposal } from "./save.ts";
import { canBeUndone, takesReactions } from "./stage.ts";
import { NOUN, WHY_BUTTONS_ONLY } from "./standing.ts";
import { dissentTooLate, withButtons } from "./thread.ts";

const LATE = 10 * SECOND;
const WAIT_FOR_TS = SECOND;
/** 20 pages of history a minute, of the 50 that Slack allows. */
export const TIME_PER_PAGE = 3 * SECOND;
export const LAST_SCAN = "proposals.reactionsReadAt";

const CHOICES = new Map<string, ProposalChoice>([
  ["white_check_mark", "approved"],
  ["+1", "approved"],
  ["thumbsup", "approved"],
  ["x", "rejected"],
  ["-1", "rejected"],
  ["thumbsdown", "rejected"],
]);

export const reactionsSchema = z.array(reactionSchema).default([]);

type Reactions = z.output<typeof reactionsSchema>;

interface ReactionEvent {
  userId: string;
  name: string;
  channelId: string;
  ts: string;
  /** Who wrote the message. */
  authorId?: string;
  addedAt: Date;
  isRedelivery: boolean;
}

export interface Vote {
  userId: string;
  choice: ProposalChoice;
}

/** A card, with the version of the proposal that it shows. */
type Card = Pick<Proposal, "issueId" | "identifier" | "round" | "textHash">;

/** Makes a decision happen sooner. Whatever this misses, `findMissedReactions` finds. */
export async function onReaction(
  ctx: CompanyContext,
  event: ReactionEvent,
  isSecondLook = false,
): Promise<void> {
  const { userId, channelId, ts, authorId = ctx.slack.self.userId } = event;
  const choice = choiceOf(event.name);
  if (!choice || authorId !== ctx.slack.self.userId) return;
  const [message, lastScan] = await Promise.all([findMessageAt(ctx, channelId, ts), readLastScan(ctx)]);
  if (!message && !isSecondLook && channelsOf(ctx).includes(channelId)) {
    // Slack shows a card before Kiki has heard where it is.
    await sleep(WAIT_FOR_TS);
    return onReaction(ctx, event, true);
  }
  const issueId = message && issueOfCard(message.key);
  const shown = cardStateIn(message?.content.payload);
  if (!message || !issueId || !shown) return;
  const card = {
    issueId,
    identifier: shown.identifier,
    round: shown.round,
    textHash: shown.text_hash,
  };
  // A late reaction may have been taken back. And after a gap in the scans, an earlier one may be unheard.
  const isLate = event.isRedelivery || elapsed(event.addedAt, new Date()) > LATE;
  if (shown.verdict) {
    if (isLate) await checkForDissent(ctx, issueId);
    return answerDissent(ctx, card, { userId, choice });
  }
  const unreadSince = lastScan && lastScan > message.createdAt ? lastScan : message.createdAt;
  const hadGap = elapsed(unreadSince, ctx.now()) > 2 * reactionsInterval(ctx.company) + LATE;
  const votes = isLate || hadGap ? votesIn(await readAllReactions(ctx, channelId, ts)) : [{ userId, choice }];
  await countVotes(ctx, card, votes);
  await checkForDissent(ctx, issueId);
}

/** Slack allows too few reads to look before each decision, so Kiki looks after. If that fails, the next scan does. */
export async function checkForDissent(ctx: CompanyContext, issueId: string): Promise<void> {
  try {
    const proposal = await findProposal(ctx, issueId);
    if (!proposal?.dissentUnchecked || proposal.buttonsOnly) return;
    const card = await findMessage(ctx, cardKey(issueId));
    if (card?.channelId && card.ts)
      await settleDissent(ctx, proposal, votesIn(await readAllReactions(ctx, card.channelId, card.ts)));
  } catch (err) {
    ctx.log.warn({ err }, "Could not read the reactions on a card that was just decided");
  }
}

/**
 * Acts on approvers' opposite reactions that Kiki has not heard of. One that is there at the first reading
 * may have come before the decision, which is then taken back. `votes` were read after `proposal`.
 */
export async function settleDissent(ctx: CompanyContext, proposal: Proposal, votes: Vote[]): Promise<void> {
  const { issueId, round, pendingChange, decidedBy } = proposal;
  const verdict = pendingChange?.kind === "decide" ? pendingChange.choice : decidedBy && proposal.verdict;
  if (verdict !== "approved" && verdict !== "rejected") return;
  const opposite = votes.filter(({ choice }) => choice !== verdict);
  // An event may have told of one while the card was being read.
  const told = opposite.length > 0 ? await withProposal(ctx, issueId, async (row) => row.told) : [];
  const unheard: Vote[] = [];
  for (const vote of opposite)
    if (
      !told?.includes(dissentMark(vote.userId, proposal)) &&
      (await mayDecide(ctx, vote.userId, { issueId }))
    )
      unheard.push(vote);

  if (!proposal.dissentUnchecked) {
    for (const vote of unheard) await answerDissent(ctx, proposal, vote);
    return;
  }
  const userId = unheard[0]?.userId;
  async function markChecked(): Promise<void> {
    for (const vote of unheard) await claimTelling(ctx, issueId, dissentMark(vote.userId, proposal));
    await updateProposal(ctx, issueId, { dissentUnchecked: false });
  }
  if (!userId) return markChecked();
  // While another change is pending, the undo is not saved, and a later scan tries again.
  if (canBeUndone(proposal) || pendingChange) {
    const undo = { kind: "undo", round, verdict, userId, forReaction: true } as const;
    if ((await submitChange(ctx, issueId, undo, { verdict })).wasSaved) await markChecked();
    return;
  }
  await withProposal(ctx, issueId, (row) =>
    saveProposal(ctx, row, {}, { replies: dissentTooLate(row, userId, whyNotUndone(row)) }),
  );
  await markChecked();
}

/** Acts on reactions that were seen together, and whose order is therefore unknown. */
export async function countVotes(ctx: CompanyContext, card: Card, votes: Vote[]): Promise<void> {
  const valid: Vote[] = [];
  for (const vote of votes) {
    if (await mayDecide(ctx, vote.userId, { issueId: card.issueId })) valid.push(vote);
    else
      await tellOnce(
        ctx,
        card,
        vote.userId,
        decidedNothing(ctx, card, `Only ${await deciders(ctx, card, vote.userId)} can decide on a proposal.`),
      );
  }
  const [first] = valid;
  if (!first) return;
  if (valid.some(({ choice }) => choice !== first.choice)) return askToSettle(ctx, card, valid);

  const { issueId, round, textHash } = card;
  const expected = { verdict: null, place: "card", buttonsOnly: null, textHash } as const;
  const { wasSaved, proposal } = await submitChange(
    ctx,
    issueId,
    { kind: "decide", round, textHash, ...first },
    expected,
  );
  if (wasSaved) return;
  if (proposal.verdict || proposal.pendingChange) return answerDissent(ctx, card, first);
  if (proposal.buttonsOnly) {
    await tellOnce(
      ctx,
      card,
      first.userId,
      decidedNothing(ctx, card, WHY_BUTTONS_ONLY[proposal.buttonsOnly]),
    );
  }
}

/** Where projects have owners, "approvers" would not say whom to ask. A guest learns no names. */
async function deciders(ctx: CompanyContext, { issueId }: Card, userId: string): Promise<string> {
  const namesThem = ctx.company.projects.length > 0 && (await mayRead(ctx, userId));
  return (namesThem && (await anyOf(ctx, await whoMay(ctx, "decide", { issueId })))) || "approvers";
}

/** Tells someone who reacts against a standing decision how to undo it. */
async function answerDissent(ctx: CompanyContext, card: Card, { userId, choice }: Vote): Promise<void> {
  // The lock lets a decision that is under way finish first.
  const proposal = await withProposal(ctx, card.issueId, async (row) => row);
  const standing =
    proposal?.pendingChange?.kind === "decide" ? proposal.pendingChange.choice : proposal?.verdict;
  if (!proposal || (standing !== "approved" && standing !== "rejected") || standing === choice) return;
  const whose = proposal.decidedBy === userId ? "Your" : "The";
  const stands = decidedNothing(ctx, card, `${whose} ${NOUN[standing]} came first, and stands.`);
  let reply: Reply = `${stands} ${whyNotUndone(proposal)}`;
  if (!(await mayDecide(ctx, userId, { issueId: card.issueId })))
    reply = `${stands} Only ${await deciders(ctx, card, userId)} can undo it.`;
  else if (proposal.pendingChange)
    reply = `${stands} Once Paperclip has confirmed it, the card offers *Undo*.`;
  else if (canBeUndone(proposal)) {
    reply = withButtons(ctx, proposal, `${stands} *Undo* returns it to the backlog for a new decision.`);
  }
  await tellOnce(ctx, card, userId, reply, dissentMark(userId, proposal));
}

function dissentMark(userId: string, { round }: Proposal): string {
  return `${userId}:${round}`;
}

function decidedNothing(ctx: CompanyContext, { identifier }: Card, why: string): string {
  return `Your reaction on ${issueLink(ctx, identifier)} decided nothing. ${why}`;
}

async function tellOnce(
  ctx: CompanyContext,
  card: Card,
  userId: string,
  reply: Reply,
  mark = userId,
): Promise<void> {
  if ((await ctx.slack.people.get(userId)).standing === "bot") return;
  // A reaction may be found long after it was made, when an ephemeral message would reach nobody.
  const key = `reaction:${card.issueId}:${card.round}:${card.textHash.slice(0, 8)}:${mark}`;
  await inTransaction(ctx, async (tx) => {
    if (await claimTelling(tx, card.issueId, mark)) await answerByDm(tx, key, reply, userId);
  });
}

async function askToSettle(ctx: CompanyContext, card: Card, votes: Vote[]): Promise<void> {
  const who = (side: ProposalChoice): string =>
    [...new Set(votes.filter(({ choice }) => choice === side).map(({ userId }) => mention(userId)))].join(
      ", ",
    );
  const conflict = `Kiki found reactions for (${who("approved")}) and against (${who("rejected")}), and cannot tell which came first. Nothing was decided. Which is it? Use a button on the card.`;
  await withProposal(ctx, card.issueId, async (proposal) => {
    if (takesReactions(proposal))
      await saveProposal(ctx, proposal, { buttonsOnly: "conflict" }, { replies: { conflict } });
  });
}

/** What a reaction such as `+1::skin-tone-2` asks for, if anything. */
export function choiceOf(reaction: string): ProposalChoice | undefined {
  return CHOICES.get(reaction.split("::")[0] ?? "");
}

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

export function reactionsInterval(company: Company): number {
  return Math.max(company.proposals.every, TIME_PER_PAGE);
}

export function readLastScan(ctx: CompanyContext): Promise<Date | undefined> {
  return readState(ctx, LAST_SCAN, z.coerce.date());
}
