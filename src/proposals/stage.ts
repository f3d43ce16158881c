import type { Proposal } from "../../db/proposals.ts";
import { priorityRank } from "../paperclip/issues.ts";

export type Stage =
  | "undecided"
  | "rejected"
  | "withdrawn"
  | "approved"
  | "assigned"
  | "working"
  | "done"
  | "cancelled"
  | "gone";

/** How far the issue has come. One that skipped approval goes through the same stages. */
export function stageOf(proposal: Proposal): Stage {
  const { verdict, status } = proposal;
  if (verdict === "rejected" || verdict === "withdrawn") return verdict;
  if (status === "done" || status === "cancelled") return status;
  if (proposal.gone) return "gone";
  if (!verdict) return "undecided";
  if (!proposal.assigneeName) return "approved";
  const began = proposal.assigneeAgentId
    ? proposal.startedAt
    : status === "in_progress" || status === "in_review";
  return began && status !== "backlog" ? "working" : "assigned";
}

/** Whether its card is that of an issue like any other, which `src/work` draws. */
export function isWork(proposal: Proposal): boolean {
  return ["assigned", "working", "done", "cancelled"].includes(stageOf(proposal));
}

export function isOver(proposal: Proposal): boolean {
  return ["rejected", "withdrawn", "done", "cancelled", "gone"].includes(stageOf(proposal));
}

export function canBeAssigned(proposal: Proposal): boolean {
  return proposal.verdict === "approved" && proposal.status === "todo" && stageOf(proposal) === "approved";
}

export function takesReactions(proposal: Proposal): boolean {
  return stageOf(proposal) === "undecided" && !proposal.buttonsOnly && !proposal.pendingChange;
}

export function canBeUndone(proposal: Proposal): boolean {
  const { verdict, status, gone, workBegan, startedAt } = proposal;
  if (gone || workBegan || startedAt) return false;
  return verdict === "approved" ? status === "todo" : verdict === "rejected" || verdict === "withdrawn";
}

/** Highest priority first, and otherwise as given. */
export function byPriority<T extends Proposal>(proposals: T[]): T[] {
  return proposals.toSorted((a, b) => priorityRank(a.priority) - priorityRank(b.priority));
}
