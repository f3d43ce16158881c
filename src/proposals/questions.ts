import { cardKey } from "../../db/proposal-lists.ts";
import { UserError } from "../base/errors.ts";
import type { CompanyContext } from "../context.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { askAbout, questionFields } from "../work/ask.ts";
import { type ProposalTarget, questionForm } from "./controls.ts";
import { reconcileProposal, requireProposal } from "./reconcile.ts";
import { saveProposal, withProposal } from "./save.ts";
import { stageOf } from "./stage.ts";

// Ask the PO… is Ask… on an undecided proposal, whose own card shows who has asked.

export async function openQuestionForm({ ctx, value, openForm }: Press<ProposalTarget>): Promise<undefined> {
  const blocks = questionFields(
    "Your question, or the change you want",
    "This starts a run of the agent that proposed it, or of another if a person did. Its answer comes in the card's thread, and the proposal waits for a decision as before.",
  );
  const title = `Ask about ${value.identifier}`;
  await openForm(questionForm.form(ctx.company.id, value, { title, submit: "Ask", blocks }));
}

export async function askAuthor(press: Press<ProposalTarget>): Promise<Reply | undefined> {
  const { ctx, userId, value, answers } = press;
  const { issueId, identifier } = value;
  const proposal = await requireProposal(ctx, issueId);
  if (stageOf(proposal) !== "undecided")
    throw new UserError(`${identifier} no longer waits for a decision, so nobody was asked.`);
  const place = proposal.place === "card" ? { threadOf: cardKey(issueId) } : { userId };
  const reply = await askAbout(press, issueId, answers.question ?? "", place);
  await withProposal(ctx, issueId, (now) => saveProposal(ctx, now, {}));
  return reply;
}

export async function redrawProposal(ctx: CompanyContext, issueId: string): Promise<void> {
  await reconcileProposal(ctx, issueId);
  await withProposal(ctx, issueId, (proposal) => saveProposal(ctx, proposal, {}));
}
