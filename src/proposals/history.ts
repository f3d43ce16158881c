import type { Choice, Placement, Verdict } from "../../db/schema/proposals.ts";
import { asLiteral, type Comment, isByUser } from "../paperclip/comments.ts";
import type { IssueHistory, Move } from "../paperclip/issue-history.ts";

// Kiki's comments are its record in Paperclip. They are read back, so they outlive the database.

export const REASON_LIMIT = 500;

interface SlackUser {
  id: string;
  name: string;
}

export type KikiComment = { at: Date } & (
  | { kind: "decision"; choice: Choice; userId: string; reason?: string }
  | { kind: "return"; userId?: string }
);

const RETURNED = "Returned to the backlog by Kiki, because nobody had approved it.";
const DECISION =
  /^(Approved|Rejected) in Slack by `[^`]*` \((\w+)\), through Kiki\.(?:\s+Reason: `([^`]*)`)?$/;
const STOPPED = /Stopped in Slack by `[^`]*` \((\w+)\)\.$/;

function named({ id, name }: SlackUser): string {
  return `${asLiteral(name, 80)} (${id})`;
}

export function decisionComment(choice: Choice, user: SlackUser, reason?: string): string {
  const decision = `${choice === "approved" ? "Approved" : "Rejected"} in Slack by ${named(user)}, through Kiki.`;
  return reason ? `${decision}\n\nReason: ${asLiteral(reason, 2 * REASON_LIMIT)}` : decision;
}

export function returnComment(stoppedBy?: SlackUser): string {
  return stoppedBy ? `${RETURNED} Stopped in Slack by ${named(stoppedBy)}.` : RETURNED;
}

/** An agent's copy of Kiki's words counts for nothing. */
export function kikiComments(comments: Comment[]): KikiComment[] {
  return comments.filter(isByUser).flatMap(({ body, createdAt: at }): KikiComment[] => {
    if (body.startsWith(RETURNED)) return [{ kind: "return", at, userId: STOPPED.exec(body)?.[1] }];
    const [, word, userId, reason] = DECISION.exec(body) ?? [];
    if (!userId) return [];
    const choice = word === "Approved" ? "approved" : "rejected";
    return [{ kind: "decision", at, choice, userId, reason: reason?.replaceAll("\u200b", "") }];
  });
}

/** What Paperclip's own records say has happened to a proposal. */
export interface ProposalHistory {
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

export function replayHistory(
  issue: { createdAt: Date; createdByAgentId: string | null },
  { createdAs, moves }: IssueHistory,
  comments: KikiComment[],
): ProposalHistory {
  const history: ProposalHistory = {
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
  let previous = history;
  for (const event of events) {
    if ("kind" in event) applyComment(history, event, previous);
    else {
      if (Object.keys(event.to).length > 0) previous = structuredClone(history);
      applyMove(history, event);
    }
  }
  return history;
}

function applyMove(history: ProposalHistory, { at, by, agentId, ...change }: Move): void {
  const from = history.placement;
  const to = { ...from, ...change.to };
  history.placement = to;
  if (change.editedText && history.decision) history.decision.editedSince = true;
  if (change.checkoutRunId) history.checkouts.push({ at, by, agentId, ...change });
  if (to.status === from.status && assigneeOf(to) === assigneeOf(from)) return;

  history.overwritten = undefined;
  history.doneAt = to.status === "done" ? (history.doneAt ?? at) : undefined;
  history.assignedAt = assigneeOf(to) ? (history.assignedAt ?? at) : undefined;
  if (awaitsDecision(to)) {
    Object.assign(history, {
      round: history.round + 1,
      roundBeganAt: at,
      decision: undefined,
      checkouts: [],
    });
    return;
  }
  const verdict = verdictAfter(history.decision?.verdict, to.status, by);
  if (verdict !== history.decision?.verdict) {
    history.decision = { verdict, at };
    if (verdict === "skipped") history.skip = { round: history.round, at, agentId, personMoved: false };
  } else if (verdict === "skipped" && by === "person" && history.skip) history.skip.personMoved = true;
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

function applyComment(history: ProposalHistory, comment: KikiComment, previous: ProposalHistory): void {
  if (comment.kind === "return") {
    if (history.skip) history.skip.returnedBy = comment.userId ?? "kiki";
    return;
  }
  const { status } = previous.placement;
  if (status !== "backlog" && status !== history.placement.status) {
    Object.assign(history, { overwritten: status, decision: previous.decision, skip: previous.skip });
  } else if (history.decision?.verdict === comment.choice && !history.decision.userId) {
    Object.assign(history.decision, { userId: comment.userId, reason: comment.reason });
  }
}
