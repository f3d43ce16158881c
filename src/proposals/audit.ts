import type { AuditEntry } from "../../db/audit.ts";
import type { Proposal } from "../../db/proposals.ts";

export type Audit = Pick<AuditEntry, "actor" | "action" | "detail">;

/** The entries that a change of a proposal is worth. */
export function auditOf(before: Proposal, after: Proposal): Audit[] {
  const entries = after.verdict === before.verdict ? [] : [verdictEntry(before, after)];
  if (after.assignedBy && after.assignedBy !== before.assignedBy) {
    entries.push({
      actor: after.assignedBy,
      action: "proposal.assigned",
      detail: `It was assigned to ${after.assigneeName}.`,
    });
  }
  return entries;
}

function verdictEntry(before: Proposal, { verdict, decidedBy, reason, skip }: Proposal): Audit {
  if (!verdict) {
    const returnedBy = before.verdict === "skipped" ? skip?.returnedBy : undefined;
    const action = returnedBy ? "proposal.returned" : "proposal.reopened";
    return {
      actor: returnedBy ?? "paperclip",
      action,
      detail: "It is back in the backlog, and needs a decision.",
    };
  }
  const detail = {
    approved: "The proposal was approved.",
    rejected: `The proposal was rejected.${reason ? ` Reason: ${reason}` : ""}`,
    withdrawn: "An agent cancelled the proposal.",
    skipped: `${skip?.agentName} moved the proposal on without approval.`,
  }[verdict];
  return { actor: decidedBy ?? "paperclip", action: `proposal.${verdict}`, detail };
}
