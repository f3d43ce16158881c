import { claimTelling, findProposal, type Proposal } from "../../../db/proposals.ts";
import type { Choice } from "../../../db/schema/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import { replyPrivately } from "../../slack/private-reply.ts";
import { inline, mention } from "../../slack/text.ts";
import { WHY_BUTTONS_ONLY } from "../cards/standing.ts";
import { save, withProposalLock } from "../save.ts";
import { takesReactions } from "../stage.ts";
import { request } from "./request.ts";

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
  const { wasSaved, proposal } = await request(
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
    await save(ctx, proposal, { buttonsOnly: "conflict" }, { notices: { conflict } });
  });
}
