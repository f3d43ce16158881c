import type { Expected, Move, Outcome, Route } from "../../db/schema/orders.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { oneLine } from "../base/text.ts";
import { CANNOT_RUN, unavailability } from "../paperclip/agents.ts";
import { hasPendingStage, type IssueDetail, isChat, scheduledRetryAt } from "../paperclip/issue-detail.ts";
import { closedAtOf, isClosed, OPEN_STATUSES, statusWords } from "../paperclip/issues.ts";
import { resumesAtAComment } from "../paperclip/programs/programs.ts";
import type { Sight } from "./look.ts";
import type { ChangeOrder } from "./order.ts";

// Whether an order may still be sent, and by which call.

export const OTHERS_ACCOUNTS =
  "Its runs use the personal accounts of the person who is responsible for it, and Kiki can start one only on the accounts of its key's owner. Reply… does that. To keep the accounts, that person can comment in Paperclip.";

export function versionOfText({
  title,
  description,
}: {
  title: string;
  description?: string | null;
}): string {
  return fingerprint([title, description ?? ""]);
}

export function agentNamed({ agents }: Sight, agentId: string | null | undefined): string {
  return oneLine(agents.find(({ id }) => id === agentId)?.name ?? "its agent", 80);
}

/** Such as "Builder is paused". A terminated agent is not listed. */
export function whyCannotRun(sight: Sight, agentId: string): string | undefined {
  const agent = sight.agents.find(({ id }) => id === agentId);
  const why = agent ? unavailability(agent) : "terminated";
  return why && `${agentNamed(sight, agentId)} ${CANNOT_RUN[why]}`;
}

export function showsMove(issue: IssueDetail, { withoutBlockerId, ...fields }: Move): boolean {
  return (
    !issue.blockedBy.some(({ id }) => id === withoutBlockerId) &&
    Object.entries(fields).every(([field, value]) => issue[field as keyof typeof fields] === value)
  );
}

/** Why the order would now do harm, or is no longer what was meant. */
export function obstacleTo(order: ChangeOrder, issue: IssueDetail, sight: Sight): Outcome | undefined {
  const { expect = {}, move, do: does } = order.action;
  if (!(expect.statuses ?? OPEN_STATUSES).includes(issue.status)) {
    const is = order.words && isClosed(issue.status) && does === "wake" ? "closed_first" : "not_sent";
    // Such a comment was taken off the issue again, or never seen there.
    const doubt =
      order.words && order.route === "comment"
        ? " Kiki had tried once, so its last run may have read them."
        : "";
    return { is, words: `It is ${statusWords(issue.status)}.${doubt}` };
  }
  const words =
    changeSince(expect, issue) ??
    (isChat(issue) ? "It is a chat, which people outside may read." : undefined) ??
    (move && does !== "verdict" ? harmOfMove(order, move, issue, sight) : undefined);
  return words ? { is: "not_sent", words } : undefined;
}

function changeSince(expected: Expected, issue: IssueDetail): string | undefined {
  const { assigneeAgentId, updatedAt, textHash, stageId, closedAt = Infinity } = expected;
  if ((closedAtOf(issue) ?? 0) > closedAt) return "It has been worked on and finished again since.";
  if (assigneeAgentId !== undefined && assigneeAgentId !== issue.assigneeAgentId)
    return "Its assignee has changed meanwhile.";
  if (textHash && textHash !== versionOfText(issue)) return "Its text has changed meanwhile.";
  if (stageId && stageId !== issue.executionState?.currentStageId) return "Its review has moved on.";
  return updatedAt && updatedAt !== Number(issue.updatedAt) ? "It has changed meanwhile." : undefined;
}

function harmOfMove(order: ChangeOrder, move: Move, issue: IssueDetail, sight: Sight): string | undefined {
  const cannotRun = move.assigneeAgentId && whyCannotRun(sight, move.assigneeAgentId);
  if (cannotRun) return `It stays as it is, because ${cannotRun}.`;
  if (hasPendingStage(issue) && (move.assigneeAgentId || (move.status && move.status !== "cancelled")))
    return "Its review is pending, and this would erase that.";
  // The run that a bare move starts would not be told of the words.
  return order.words && sight.hasQuestion
    ? "A question is pending on it, which a note would cancel. Answer that first, or leave the note out."
    : undefined;
}

/** Paperclip runs it again only once a person has said what a stopped run did. */
export function awaitsStatement(issue: IssueDetail, { agents }: Sight): boolean {
  const adapterType = agents.find(({ id }) => id === issue.assigneeAgentId)?.adapterType;
  return Boolean(issue.executionBlocker?.recoveryActionId && adapterType && !resumesAtAComment(adapterType));
}

/** Undefined if each call that could start a run would put it on the wrong accounts. */
export function routeFor(order: ChangeOrder, issue: IssueDetail, sight: Sight): Route | undefined {
  const { action, words } = order;
  if (action.do === "verdict") return action.isStalledReview ? "stalled_review" : "comment";
  if (action.do === "move") return "move";
  // A comment would erase a pending review stage, or expire a pending question.
  const mayComment = !hasPendingStage(issue) && !sight.hasQuestion;
  if (words) return mayComment ? "comment" : "wake";
  if (action.move) return mayComment && action.say && sight.accounts === "key_owners" ? "comment" : "move";
  const route = wakeRoute(sight);
  return route === "wake" && mayComment ? "comment" : route;
}

/** The call that starts a run and does no more. */
export function wakeRoute({ issue, runs, accounts = "key_owners" }: Sight): Route | undefined {
  // For a comment Paperclip replaces its retry by two runs, and the second reopens what the first finished.
  if (issue && scheduledRetryAt(issue)) return "retry_now";
  if (!issue || accounts === "key_owners") return "wake";
  if (issue.status === "blocked" && !issue.executionBlocker && !hasPendingStage(issue)) return "unpark";
  if (["failed", "timed_out"].includes(runs.at(-1)?.status ?? "")) return "rerun";
  return accounts === "personal" ? undefined : "wake";
}
