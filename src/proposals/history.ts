import type { ProposalChoice, Verdict } from "../../db/schema/proposals.ts";
import type { IssueEvent } from "../board/history.ts";
import { asLiteral, type Comment, isByUser } from "../paperclip/comments.ts";
import type { Placement } from "../paperclip/issues.ts";

// What Paperclip's own records say has happened to a proposal, and the comments that Kiki adds to them.

export const REASON_LIMIT = 500;

/**
 * A comment in Kiki's words. Anyone who can write as the board can copy those, so it only ever confirms
 * what Kiki's own record holds.
 */
export interface KikiComment {
  kind: ProposalChoice | "undo" | "return";
  /** Absent for a return that Kiki made by itself. */
  userId?: string;
  at: Date;
}

interface SlackUser {
  id: string;
  name: string;
}

const OPENINGS = { approved: "Approved", rejected: "Rejected", undo: "Decision undone" };
const SIGNED = /^([\w ]{1,20}) in Slack by `[^`]*` \((\w+)\), through Kiki\./;
const TAKEN_BACK = "Decision taken back by Kiki, because an approver had reacted against it in Slack:";
const DISSENTER = /\((\w+)\)\.$/;
const RETURNED = "Returned to the backlog by Kiki, because nobody had approved it.";
const STOPPED = /Stopped in Slack by `[^`]*` \((\w+)\)\.$/;

function named({ id, name }: SlackUser): string {
  return `${asLiteral(name, 80)} (${id})`;
}

export function decisionComment(kind: ProposalChoice | "undo", user: SlackUser, reason?: string): string {
  const decision = `${OPENINGS[kind]} in Slack by ${named(user)}, through Kiki.`;
  return reason ? `${decision}\n\nReason: ${asLiteral(reason, 2 * REASON_LIMIT)}` : decision;
}

export function takenBackComment(dissenter: SlackUser): string {
  return `${TAKEN_BACK} ${named(dissenter)}.`;
}

export function returnComment(stoppedBy?: SlackUser): string {
  return stoppedBy ? `${RETURNED} Stopped in Slack by ${named(stoppedBy)}.` : RETURNED;
}

export function kikiComments(comments: readonly Comment[]): KikiComment[] {
  return comments.filter(isByUser).flatMap(({ body, createdAt: at }): KikiComment[] => {
    if (body.startsWith(RETURNED)) return [{ kind: "return", at, userId: STOPPED.exec(body)?.[1] }];
    if (body.startsWith(TAKEN_BACK)) return [{ kind: "undo", at, userId: DISSENTER.exec(body)?.[1] }];
    const [, opening, userId] = SIGNED.exec(body) ?? [];
    const kind = (Object.keys(OPENINGS) as (keyof typeof OPENINGS)[]).find(
      (key) => OPENINGS[key] === opening,
    );
    return kind ? [{ kind, at, userId }] : [];
  });
}

export type ProposalMove = Pick<
  IssueEvent,
  "at" | "by" | "agentId" | "to" | "editedText" | "action" | "runId"
> &
  Partial<Pick<IssueEvent, "from">>;

export interface ProposalHistory {
  /** Where the records leave the issue. */
  placement: Placement;
  /** The status that the present one replaced. */
  formerStatus: string;
  createdAsProposal: boolean;
  round: number;
  roundBeganAt: Date;
  decision?: { verdict: Verdict; at: Date; editedSince?: boolean };
  skip?: { round: number; at: Date; agentId: string | null; personMoved: boolean };
  /** Since when it has had an assignee without a break. */
  assignedAt?: Date;
  /** The move that assigned it, as long as no person has chosen an assignee. */
  selfAssignment?: ProposalMove;
  /** This round's. */
  checkouts: ProposalMove[];
  doneAt?: Date;
  /** When it last left `done`. */
  reopenedAt?: Date;
  /** The status that the latest move replaced, if that move was a decision of Kiki's that lost a race. */
  overwritten?: string;
  comments: (KikiComment & { round: number })[];
}

/** `isWriting` says whether Kiki has a decision under way, or is taking one back. */
export function replayHistory(
  creation: Pick<ProposalMove, "at" | "agentId"> & { to: Placement },
  moves: ProposalMove[],
  comments: KikiComment[],
  isWriting = false,
): ProposalHistory {
  const history: ProposalHistory = {
    placement: { status: "backlog", assigneeAgentId: null, assigneeUserId: null },
    formerStatus: "backlog",
    createdAsProposal: awaitsDecision(creation.to),
    round: 0,
    roundBeganAt: creation.at,
    checkouts: [],
    comments: [],
  };
  const created: ProposalMove = {
    ...creation,
    by: "agent",
    action: "created",
    runId: null,
    editedText: false,
  };
  // Paperclip writes a call's comment just after its move, so each comment belongs to the move before it.
  const events = [created, ...moves, ...comments].sort((a, b) => a.at.getTime() - b.at.getTime());
  let previous = { ...history };
  for (const event of events) {
    if ("to" in event) {
      if (Object.keys(event.to).length > 0) previous = { ...history };
      applyMove(history, event);
      continue;
    }
    history.comments.push({ ...event, round: history.round });
    const { status } = previous.placement;
    const isDecision = event.kind === "approved" || event.kind === "rejected";
    if (!isDecision || status === "backlog" || status === history.placement.status) continue;
    // Kiki restores a status that its decision overwrote. If nothing restored it, the comment was not Kiki's.
    const next = moves.find(({ at, to }) => at > event.at && to.status);
    if (next ? next.to.status === status : isWriting) {
      Object.assign(history, { overwritten: status, decision: previous.decision, skip: previous.skip });
    }
  }
  return history;
}

export function hasComment(
  { comments }: ProposalHistory,
  { kind, userId, round }: { kind: string; userId?: string; round: number },
): boolean {
  return comments.some((one) => one.kind === kind && one.userId === userId && one.round === round);
}

function applyMove(history: ProposalHistory, move: ProposalMove): void {
  const { at, by, agentId } = move;
  const from = history.placement;
  const to = { ...from, ...move.to };
  history.placement = to;
  if (move.editedText && history.decision) history.decision = { ...history.decision, editedSince: true };
  if (move.action === "checked_out") history.checkouts.push(move);
  if (to.status === from.status && assigneeOf(to) === assigneeOf(from)) return;

  // The move itself knows better, because the checkout before a run is not logged.
  if (to.status !== from.status) history.formerStatus = move.from?.status ?? from.status;
  if (from.status === "done" && to.status !== "done") history.reopenedAt = at;
  history.overwritten = undefined;
  history.doneAt = to.status === "done" ? (history.doneAt ?? at) : undefined;
  if (assigneeOf(to) !== assigneeOf(from)) {
    history.selfAssignment =
      by === "person" || !assigneeOf(to) ? undefined : assigneeOf(from) ? history.selfAssignment : move;
  }
  history.assignedAt = assigneeOf(to) ? (history.assignedAt ?? at) : undefined;
  if (awaitsDecision(to)) {
    const round = history.round + 1;
    Object.assign(history, {
      round,
      roundBeganAt: at,
      decision: undefined,
      reopenedAt: undefined,
      checkouts: [],
    });
    return;
  }
  const verdict = verdictAfter(history.decision?.verdict, to.status, by);
  if (verdict !== history.decision?.verdict) {
    history.decision = { verdict, at };
    if (verdict === "skipped") history.skip = { round: history.round, at, agentId, personMoved: false };
  } else if (verdict === "skipped" && by === "person" && history.skip) {
    history.skip = { ...history.skip, personMoved: true };
  }
}

function awaitsDecision(placement: Placement): boolean {
  return placement.status === "backlog" && !assigneeOf(placement);
}

export function assigneeOf(placement: Placement): string | null {
  return placement.assigneeAgentId ?? placement.assigneeUserId;
}

/** Only a person's move decides. That holds for bringing a cancelled proposal back to life, too. */
function verdictAfter(verdict: Verdict | undefined, status: string, by: ProposalMove["by"]): Verdict {
  if (verdict === "approved") return verdict;
  if (status === "cancelled") {
    if (verdict === "rejected" || verdict === "withdrawn") return verdict;
    return by === "person" ? "rejected" : "withdrawn";
  }
  return by === "person" && verdict !== "skipped" ? "approved" : "skipped";
}
