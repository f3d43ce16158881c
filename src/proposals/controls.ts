import { z } from "zod";
import type { Proposal } from "../../db/proposals.ts";
import { Control } from "../slack/controls.ts";

const targetSchema = z.object({
  issueId: z.string(),
  identifier: z.string(),
  round: z.int(),
  textHash: z.string(),
});

/** A proposal as the person saw it, so that a stale button cannot act on a later version. */
export type Target = z.output<typeof targetSchema>;

export function targetOf({ issueId, identifier, round, textHash }: Proposal): Target {
  return { issueId, identifier, round, textHash };
}

export const approveButton = new Control("proposal_approve", "decide", targetSchema);
export const rejectButton = new Control("proposal_reject", "decide", targetSchema);
export const rejectForm = new Control("proposal_reject_form", "decide", targetSchema);
export const cardAnywayButton = new Control("proposal_card_anyway", "decide", targetSchema);
export const assignButton = new Control("proposal_assign", "change", targetSchema);
export const assignForm = new Control("proposal_assign_form", "change", targetSchema);
export const stopButton = new Control("proposal_stop", "change", targetSchema);
