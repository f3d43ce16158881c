import { z } from "zod";
import { cardKey } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import { Control } from "../slack/controls.ts";
import type { CardTarget } from "../work/controls.ts";

const targetSchema = z.object({
  issueId: z.string(),
  identifier: z.string(),
  round: z.int(),
  textHash: z.string(),
});

const decisionSchema = targetSchema.extend({
  verdict: z.enum(["approved", "rejected", "withdrawn", "skipped"]),
});
const resultSchema = z
  .object({ issueId: z.string(), doneAt: z.number() })
  .transform(({ issueId, doneAt }): CardTarget => ({ issueId, card: cardKey(issueId), closedAt: doneAt }));

/** A proposal as the person saw it, so that a stale button cannot act on a later version. */
export type ProposalTarget = z.output<typeof targetSchema>;
export type DecisionTarget = z.output<typeof decisionSchema>;

export function targetOf({ issueId, identifier, round, textHash }: Proposal): ProposalTarget {
  return { issueId, identifier, round, textHash };
}

export const approveButton = new Control("proposal_approve", "decide", targetSchema);
export const rejectButton = new Control("proposal_reject", "decide", targetSchema);
export const rejectForm = new Control("proposal_reject_form", "decide", targetSchema);
export const undoButton = new Control("proposal_undo", "decide", decisionSchema);
export const cardAnywayButton = new Control("proposal_card_anyway", "decide", targetSchema);
export const questionButton = new Control("proposal_ask", "change", targetSchema);
export const questionForm = new Control("proposal_ask_form", "change", targetSchema);
export const assignMenu = new Control("proposal_assign_menu", "change", targetSchema);
export const assignButton = new Control("proposal_assign", "change", targetSchema);
export const assignForm = new Control("proposal_assign_form", "change", targetSchema);
/** An earlier release put this on results. It is now the Reopen… of any issue. */
export const reopenButton = new Control("proposal_reopen", "change", resultSchema);
export const reopenForm = new Control("proposal_reopen_form", "change", resultSchema);
export const stopSkippedButton = new Control("proposal_stop", "change", targetSchema);
export const allowSkippedButton = new Control("proposal_allow", "decide", targetSchema);
export const readProposalButton = new Control("proposal_read", "read", targetSchema);
