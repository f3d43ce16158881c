import { type Issue, priorityRank } from "../paperclip/issues.ts";
import { mayRepeat } from "./checks/repeats.ts";

// A first start can meet thousands of proposals, and each takes several calls to read. The list alone says
// which of them the first cards depend on.

export type OldProposal = Pick<Issue, "id" | "status" | "title" | "priority" | "projectId" | "createdAt">;

const MOST_AT_ONCE = 10;

/** Those that would get the free places, and the rejected ones that they may repeat. */
export function nextInLine(
  unread: OldProposal[],
  openCards: { projectId: string | null }[],
  maxOpen: number,
): OldProposal[] {
  const backlog = unread
    .filter(({ status }) => status === "backlog")
    .sort((a, b) => priorityRank(a.priority) - priorityRank(b.priority) || +a.createdAt - +b.createdAt);
  const next: OldProposal[] = [];
  for (const proposal of backlog) {
    const taken = [...openCards, ...next].filter(({ projectId }) => projectId === proposal.projectId);
    if (taken.length < maxOpen && next.push(proposal) === MOST_AT_ONCE) break;
  }
  const rejected = unread.filter(({ status }) => status === "cancelled");
  return [...rejected.filter((first) => next.some((proposal) => mayRepeat(proposal, first))), ...next];
}
