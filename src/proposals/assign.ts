import { findProposal } from "../../db/proposals.ts";
import { UserError } from "../base/errors.ts";
import { context } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { inline } from "../slack/text.ts";
import { openAgentForm } from "../steering/forms.ts";
import { whilePending } from "./buttons.ts";
import { assignForm, type ProposalTarget } from "./controls.ts";
import { whereItIs } from "./pending-changes.ts";
import { submitChange } from "./reconcile.ts";

/** Every agent, for lists and for companies with more agents than a card's menu holds. */
export async function openAssignForm(press: Press<ProposalTarget>): Promise<undefined> {
  const { ctx, value } = press;
  const { projectId } = (await findProposal(ctx, value.issueId)) ?? {};
  await openAgentForm(press, { issues: [{ id: value.issueId, projectId }] }, (agentField) => {
    const blocks = [agentField, context("Assigning starts a run, and the card says when it has begun.")];
    return assignForm.form(ctx.company.id, value, {
      title: `Assign ${value.identifier}`,
      submit: "Assign",
      blocks,
    });
  });
}

/** Serves the card's menu and the form. */
export async function assignProposal({
  id: pressId,
  ctx,
  userId,
  value,
  choice,
  answers,
}: Press<ProposalTarget>): Promise<Reply | undefined> {
  const { issueId, round, textHash } = value;
  const agentId = choice ?? answers.agent;
  if (!agentId) throw new UserError("No agent was chosen, so nothing was changed.");
  const pendingChange = { kind: "assign", round, textHash, agentId, userId, pressId } as const;
  const expected = { verdict: "approved", assigneeName: null, textHash } as const;
  const { wasSaved, proposal } = await submitChange(ctx, issueId, pendingChange, expected);
  if (proposal.assigneeAgentId === agentId && !proposal.pendingChange) return undefined;
  const issue = inline(value.identifier);
  if (proposal.pendingChange) return whilePending(proposal, userId, "assignment");
  if (proposal.textHash !== textHash)
    return `${issue} was not assigned, because its text has changed. Read the card again.`;
  return `${issue} was not assigned. ${wasSaved ? "The card's thread says why." : whereItIs(proposal)}`;
}
