import type { Placement, Verdict } from "../../../db/schema/proposals.ts";
import type { IssueHistory, Move } from "../../paperclip/issue-history.ts";
import type { KikiComment } from "./comments.ts";

/** What Paperclip's own records say has happened to a proposal. */
export interface Story {
  /** Where the records leave the issue. */
  placement: Placement;
  createdAsProposal: boolean;
  round: number;
  roundBeganAt: Date;
  decision?: { verdict: Verdict; at: Date; userId?: string; reason?: string; editedSince?: boolean };
  skip?: { round: number; at: Date; agentId: string | null; personMoved: boolean; returnedBy?: string };
  assignedAt?: Date;
  /** This round's checkouts. */
  checkouts: Move[];
  doneAt?: Date;
  /** The status that the latest move replaced, if that move was a decision of Kiki's that lost a race. */
  overwritten?: string;
}

function awaitsDecision({ status, assigneeAgentId, assigneeUserId }: Placement): boolean {
  return status === "backlog" && !assigneeAgentId && !assigneeUserId;
}

export function storyOf(
  issue: { createdAt: Date; createdByAgentId: string | null },
  { createdAs, moves }: IssueHistory,
  comments: KikiComment[],
): Story {
  const story: Story = {
    placement: { status: "backlog", assigneeAgentId: null, assigneeUserId: null },
    createdAsProposal: awaitsDecision(createdAs),
    round: 0,
    roundBeganAt: issue.createdAt,
    checkouts: [],
  };
  const creation: Move = {
    at: issue.createdAt,
    by: "agent",
    agentId: issue.createdByAgentId,
    to: createdAs,
    editedText: false,
  };
  // Paperclip writes a call's comment just after its move, so each comment belongs to the move before it.
  const events = [creation, ...moves, ...comments].sort((a, b) => a.at.getTime() - b.at.getTime());
  let previous = story;
  for (const event of events) {
    if ("kind" in event) hear(story, event, previous);
    else {
      if (Object.keys(event.to).length > 0) previous = structuredClone(story);
      move(story, event);
    }
  }
  return story;
}

function move(story: Story, { at, by, agentId, ...change }: Move): void {
  const from = story.placement;
  const to = { ...from, ...change.to };
  story.placement = to;
  if (change.editedText && story.decision) story.decision.editedSince = true;
  if (change.checkoutRunId) story.checkouts.push({ at, by, agentId, ...change });
  if (to.status === from.status && assigneeOf(to) === assigneeOf(from)) return;

  story.overwritten = undefined;
  story.doneAt = to.status === "done" ? (story.doneAt ?? at) : undefined;
  story.assignedAt = assigneeOf(to) ? (story.assignedAt ?? at) : undefined;
  if (awaitsDecision(to)) {
    Object.assign(story, { round: story.round + 1, roundBeganAt: at, decision: undefined, checkouts: [] });
    return;
  }
  const verdict = verdictAfter(story.decision?.verdict, to.status, by);
  if (verdict !== story.decision?.verdict) {
    story.decision = { verdict, at };
    if (verdict === "skipped") story.skip = { round: story.round, at, agentId, personMoved: false };
  } else if (verdict === "skipped" && by === "person" && story.skip) story.skip.personMoved = true;
}

function assigneeOf(placement: Placement): string | null {
  return placement.assigneeAgentId ?? placement.assigneeUserId;
}

/** Only a person's move decides. That holds for bringing a cancelled proposal back to life, too. */
function verdictAfter(verdict: Verdict | undefined, status: string, by: Move["by"]): Verdict {
  if (verdict === "approved") return verdict;
  if (status === "cancelled") {
    if (verdict === "rejected" || verdict === "withdrawn") return verdict;
    return by === "person" ? "rejected" : "withdrawn";
  }
  return by === "person" && verdict !== "skipped" ? "approved" : "skipped";
}

function hear(story: Story, comment: KikiComment, previous: Story): void {
  if (comment.kind === "return") {
    if (story.skip) story.skip.returnedBy = comment.userId ?? "kiki";
    return;
  }
  const { status } = previous.placement;
  if (status !== "backlog" && status !== story.placement.status) {
    Object.assign(story, { overwritten: status, decision: previous.decision, skip: previous.skip });
  } else if (story.decision?.verdict === comment.choice && !story.decision.userId) {
    Object.assign(story.decision, { userId: comment.userId, reason: comment.reason });
  }
}
