import type { Proposal } from "../../db/proposals.ts";
import type { ProposalChoice } from "../../db/schema/proposals.ts";
import { UserError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { getVisibleIssue } from "../paperclip/issues.ts";
import { context, input, textArea } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { withTyped } from "../slack/give-back.ts";
import { readAll } from "../slack/read-all.ts";
import { inline, mention } from "../slack/text.ts";
import { textHashOf } from "./checks/read-text.ts";
import { type DecisionTarget, type ProposalTarget, readProposalButton, rejectForm } from "./controls.ts";
import { REASON_LIMIT } from "./history.ts";
import { GONE, TEXT_CHANGED, whereItIs, whyNotUndone } from "./pending-changes.ts";
import { checkForDissent } from "./reactions.ts";
import { requireProposal, submitChange } from "./reconcile.ts";
import { saveProposal, withProposal } from "./save.ts";
import { canBeUndone, isOver } from "./stage.ts";
import { askerOf, decisionOf, NOUN } from "./standing.ts";

// The buttons with which a proposal is read and decided. What went as asked needs no answer: the card shows it.

export function readProposal(press: Press<ProposalTarget>): Promise<undefined> {
  const { ctx, value } = press;
  return readAll(press, readProposalButton, async () => {
    const issue = await getVisibleIssue(ctx.paperclip, ctx.company.id, value.issueId);
    if (!issue) throw new UserError(GONE);
    const changed =
      textHashOf(issue) === value.textHash ? "" : "\n:warning: The text has changed. This is the latest.";
    const intro = `*${inline(issue.title, 1000)}*${changed}`;
    return { title: issue.identifier, intro, markdown: issue.description ?? "" };
  });
}

export function approveProposal(press: Press<ProposalTarget>): Promise<Reply | undefined> {
  return decide(press, "approved");
}

export async function openRejectForm({ ctx, value, openForm }: Press<ProposalTarget>): Promise<undefined> {
  const blocks = [
    input("reason", "Reason", textArea(REASON_LIMIT), { optional: true }),
    context(
      "The reason goes on the card and the issue, and later reviews are told it. To have the proposal changed now, use *Ask the PO…* instead.",
    ),
  ];
  await openForm(
    rejectForm.form(ctx.company.id, value, { title: `Reject ${value.identifier}`, submit: "Reject", blocks }),
  );
}

export function rejectProposal(press: Press<ProposalTarget>): Promise<Reply | undefined> {
  return decide(press, "rejected", oneLine(press.answers.reason ?? "", REASON_LIMIT) || undefined);
}

async function decide(
  { ctx, userId, value }: Press<ProposalTarget>,
  choice: ProposalChoice,
  reason?: string,
): Promise<Reply | undefined> {
  const { issueId, round, textHash } = value;
  const pendingChange = { kind: "decide", round, textHash, choice, userId, reason } as const;
  const { wasSaved, proposal } = await submitChange(ctx, issueId, pendingChange, { verdict: null, textHash });
  if (wasSaved) await checkForDissent(ctx, issueId);
  if (proposal.decidedBy === userId && proposal.verdict === choice) return undefined;

  const pending = whilePending(proposal, userId, NOUN[choice]);
  if (pending && wasSaved) return pending;
  const why =
    pending ??
    `Your ${NOUN[choice]} of ${inline(value.identifier)} changed nothing. ${whyNotDecided(proposal, value, wasSaved)}`;
  return withTyped(why, reason);
}

function whyNotDecided(proposal: Proposal, seen: ProposalTarget, wasSaved: boolean): string {
  if (proposal.verdict)
    return `${decisionOf(proposal)}${canBeUndone(proposal) ? "\n*Undo* on the card takes that back." : ""}`;
  if (proposal.textHash !== seen.textHash) return TEXT_CHANGED;
  const wasRefused = wasSaved && !proposal.gone && proposal.round === seen.round;
  return wasRefused ? "The card's thread says why." : whereItIs(proposal);
}

export async function undoDecision({
  ctx,
  userId,
  value,
}: Press<DecisionTarget>): Promise<Reply | undefined> {
  const { issueId, round, verdict } = value;
  const { wasSaved, proposal } = await submitChange(
    ctx,
    issueId,
    { kind: "undo", round, verdict, userId },
    { verdict },
  );
  if (proposal.undoneBy === userId && proposal.round === round + 1) return undefined;
  const why = !canBeUndone(proposal)
    ? whyNotUndone(proposal)
    : wasSaved
      ? "The card's thread says why."
      : "It has been decided anew since. Use *Undo* on the card.";
  return whilePending(proposal, userId, "undo") ?? `${inline(value.identifier)} stays as it is. ${why}`;
}

/** Ends the run of an issue that skipped approval, and returns the issue to the backlog. */
export async function stopSkipped({ ctx, userId, value }: Press<ProposalTarget>): Promise<Reply | undefined> {
  const { issueId, round } = value;
  const { proposal } = await submitChange(
    ctx,
    issueId,
    { kind: "return", round, userId },
    { verdict: "skipped" },
  );
  const issue = inline(value.identifier);
  if (proposal.pendingChange) return whilePending(proposal, userId, "stop");
  if (proposal.verdict || proposal.gone) return `${issue} was not stopped. ${whereItIs(proposal)}`;
  return proposal.skip?.returnedBy === userId ? undefined : `${issue} is back in the backlog already.`;
}

/** Ends the notice of a skipped approval. It changes nothing in Paperclip. */
export async function allowSkipped({
  ctx,
  userId,
  value,
}: Press<ProposalTarget>): Promise<Reply | undefined> {
  await requireProposal(ctx, value.issueId);
  return withProposal(ctx, value.issueId, async (proposal) => {
    if (proposal.skipAllowedBy) return undefined;
    if (proposal.pendingChange) return whilePending(proposal, userId, "choice");
    if (proposal.round !== value.round || proposal.verdict !== "skipped" || isOver(proposal)) {
      return `Nothing was changed. ${whereItIs(proposal)}`;
    }
    const audit = {
      actor: userId,
      action: "proposal.allowed",
      detail: "The work that skipped approval may go on.",
    };
    await saveProposal(ctx, proposal, { skipAllowedBy: userId }, { audit });
    return undefined;
  });
}

/** The answer to a press while a change is pending: the person's own, or one that came first. */
export function whilePending(
  { pendingChange, identifier }: Proposal,
  userId: string,
  noun: string,
): string | undefined {
  if (!pendingChange) return undefined;
  const asker = askerOf(pendingChange);
  const yours = `Your ${noun} of ${inline(identifier)}`;
  if (asker?.userId === userId && asker.noun === noun) {
    return `${yours} is saved. Kiki applies it as soon as Paperclip answers.`;
  }
  const first = asker ? `${mention(asker.userId)}'s ${asker.noun}` : "Another change";
  return `${yours} changed nothing. ${first} came first, and is pending.`;
}
