import { messagesUnder } from "../../db/messages.ts";
import { openCards, unassignedProposals } from "../../db/proposal-lists.ts";
import { updateProposal } from "../../db/proposals.ts";
import { plural } from "../base/text.ts";
import { elapsed, formatSpan, timeOfTs } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline, mention } from "../slack/text.ts";
import { nameOf } from "./card.ts";
import { sayInThread } from "./thread.ts";

/** Ends in the `ts` of the newest card covered, so Slack itself remembers which have had their reminder. */
const REMINDER_KEY = "cards-reminder:";
const CARDS_NAMED = 15;

export async function remindOfUndecided(ctx: CompanyContext): Promise<void> {
  const { remindUndecidedAfter } = ctx.company.proposals;
  const ageOf = ({ ts }: { ts: string | null }): number =>
    ts ? elapsed(timeOfTs(ts), ctx.now()) - ctx.paperclip.clockSkew : 0;
  // Those that are halfway there come along, rather than get a message of their own soon after.
  const aged = (await openCards(ctx)).filter(
    (card) => !card.intent && ageOf(card) >= remindUndecidedAfter / 2,
  );
  if (aged.length === 0) return;
  const covered = (await messagesUnder(ctx, REMINDER_KEY)).map(({ key }) =>
    Number(key.slice(REMINDER_KEY.length)),
  );
  const cards = aged
    .filter(({ ts }) => covered.every((newest) => Number(ts) > newest))
    .sort((a, b) => Number(a.ts) - Number(b.ts));
  if (!cards[0] || ageOf(cards[0]) < remindUndecidedAfter) return;

  const approvers = (await ctx.roster.approvers()).map(mention).join(" ");
  const lines = [
    `${approvers} ${plural(cards.length, "proposal still waits", "proposals still wait")} for a decision, for up to ${formatSpan(ageOf(cards[0]))}. This is the only reminder.`,
    ...cards.slice(0, CARDS_NAMED).map((card) => `• ${nameOf(ctx, card)}`),
    ...(cards.length > CARDS_NAMED ? ["`/kiki proposals` lists them all."] : []),
  ];
  await postOnce(ctx, `${REMINDER_KEY}${cards.at(-1)?.ts}`, lines.join("\n"));
}

export async function remindOfUnassigned(ctx: CompanyContext): Promise<void> {
  for (const proposal of await unassignedProposals(ctx)) {
    const waited = elapsed(proposal.decidedAt ?? ctx.now(), ctx.now());
    if (
      proposal.remindedUnassigned ||
      proposal.intent ||
      waited < ctx.company.proposals.remindUnassignedAfter
    )
      continue;
    const people = proposal.decidedBy ? [proposal.decidedBy] : await ctx.roster.approvers();
    const text = `${people.map(mention).join(" ")} ${inline(proposal.identifier)} was approved ${formatSpan(waited)} ago, and nobody is assigned, so no work has begun. Pick an agent on the card. This is the only reminder.`;
    await inTransaction(ctx, async (tx) => {
      await updateProposal(tx, proposal.issueId, { remindedUnassigned: true });
      await sayInThread(tx, proposal, "unassigned", text);
    });
  }
}
