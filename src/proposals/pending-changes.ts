import type { Order } from "../../db/orders.ts";
import type { Proposal } from "../../db/proposals.ts";
import type { LostRace } from "../../db/schema/orders.ts";
import type { PendingChange, ProposalChoice } from "../../db/schema/proposals.ts";
import { mayHaveArrived, UNSENT } from "../base/pending-write.ts";
import { isLive } from "../paperclip/runs.ts";
import { escaped, inline } from "../slack/text.ts";
import { outcomeOf, progressOf } from "../steering/order.ts";
import { hasComment } from "./history.ts";
import { mustBeReturned, type ProposalFacts } from "./observe.ts";
import { canBeAssigned, canBeUndone, isOver } from "./stage.ts";

// Holds a saved change against what Paperclip shows now: is it done, overtaken, or still to do?

export type PendingChangeOf<Kind> = Extract<PendingChange, { kind: Kind }>;

export const STATUS_FOR: Record<ProposalChoice, string> = { approved: "todo", rejected: "cancelled" };

export const GONE = "The issue has been hidden or deleted.";
export const TEXT_CHANGED = "The text changed after you saw it. Read the card again, then use a button.";
const AGENT_TAKEN_OFF = "Someone has taken the agent off the issue in Paperclip, and that stands.";
const WORK_BEGAN = "Work on it has begun, and Undo never takes work back.";

type Settlement =
  | { is: "pending" }
  | { is: "done"; change?: Partial<Proposal> }
  /** `why` is a sentence of mrkdwn. With `race`, Kiki's write has to be taken back. */
  | { is: "dropped"; why: string; race?: LostRace };

const PENDING: Settlement = { is: "pending" };

/** These set an agent to work, so an order carries them. Only an earlier release saves a `reopen`. */
export function isOrdered(
  pendingChange: PendingChange,
): pendingChange is PendingChangeOf<"assign" | "reopen"> {
  return pendingChange.kind === "assign" || pendingChange.kind === "reopen";
}

export function orderKeyOf(issueId: string, { kind, round, pressId }: PendingChange): string {
  return `${kind}:${issueId}:${pressId ?? round}`;
}

export function settleChange(
  pendingChange: PendingChange,
  seen: Proposal,
  facts: ProposalFacts,
  order?: Order,
): Settlement {
  if (order && progressOf(order) === "pending") return PENDING;
  const settlement = settleByFacts(pendingChange, seen, facts, order);
  if (!order || progressOf(order) === "landed" || settlement.is === "dropped") return settlement;
  return { is: "dropped", why: escaped(outcomeOf(order)?.words ?? "") };
}

function settleByFacts(
  pendingChange: PendingChange,
  seen: Proposal,
  facts: ProposalFacts,
  order?: Order,
): Settlement {
  switch (pendingChange.kind) {
    case "decide":
      return settleDecision(pendingChange, seen, facts);
    case "assign":
      if (seen.assigneeAgentId === pendingChange.agentId && !seen.selfAssigned)
        return { is: "done", change: { assignedBy: pendingChange.userId } };
      if (seen.round !== pendingChange.round || !canBeAssigned(seen)) return overtaken(seen);
      if (order && progressOf(order) === "landed") return { is: "dropped", why: AGENT_TAKEN_OFF };
      return seen.textHash === pendingChange.textHash ? PENDING : { is: "dropped", why: TEXT_CHANGED };
    case "undo":
      return settleUndo(pendingChange, seen, facts);
    case "reopen":
      return order ? { is: "done" } : PENDING;
    case "return":
      // Kiki's own return is worked out anew from each reading.
      if (!pendingChange.userId) return mustBeReturned(seen) ? PENDING : { is: "done" };
      if (!seen.verdict) return facts.runs.some(isLive) ? PENDING : { is: "done" };
      return seen.verdict === "skipped" && !isOver(seen) ? PENDING : overtaken(seen);
    case "restore":
      return PENDING;
  }
}

/** The pending change that stands after a settlement. */
export function nextChange(
  pendingChange: PendingChange | null,
  seen: Proposal,
  settlement?: Settlement,
): PendingChange | null {
  if (settlement?.is === "pending") return pendingChange;
  if (settlement?.is === "dropped" && settlement.race) return restoring(seen.round, settlement.race);
  return mustBeReturned(seen) ? { kind: "return", round: seen.round, write: UNSENT } : null;
}

export function restoring(round: number, race: LostRace): PendingChange {
  return { kind: "restore", round, write: UNSENT, ...race };
}

function settleDecision(
  pendingChange: PendingChangeOf<"decide">,
  seen: Proposal,
  { history }: ProposalFacts,
): Settlement {
  const { choice, userId, round } = pendingChange;
  if (history.overwritten && seen.status === STATUS_FOR[choice]) {
    const race = { wrote: { status: seen.status }, restore: { status: history.overwritten } };
    return { is: "dropped", why: movedFirst(history.overwritten), race };
  }
  if (
    seen.round === round &&
    seen.verdict === choice &&
    hasComment(history, { kind: choice, userId, round })
  ) {
    return { is: "done", change: { decidedBy: userId, reason: pendingChange.reason ?? null } };
  }
  if (seen.verdict || seen.round !== round) return overtaken(seen);
  return seen.textHash === pendingChange.textHash ? PENDING : { is: "dropped", why: TEXT_CHANGED };
}

function settleUndo(
  pendingChange: PendingChangeOf<"undo">,
  seen: Proposal,
  { history }: ProposalFacts,
): Settlement {
  const { userId, round, verdict, write } = pendingChange;
  const isBack = hasComment(history, { kind: "undo", userId, round: round + 1 });
  // An assigned issue goes to the backlog first, and loses its assignee in a second step.
  const isHalfway =
    seen.round === round && seen.status === "backlog" && (mayHaveArrived(write) || write.failures > 0);
  const expected = verdict === "approved" ? "todo" : "cancelled";
  const hasCrossed = seen.status === "backlog" && (history.formerStatus !== expected || seen.workBegan);
  if ((isBack || isHalfway) && hasCrossed) {
    const race = { wrote: { status: "backlog" }, restore: { status: history.formerStatus } };
    return { is: "dropped", why: seen.workBegan ? WORK_BEGAN : movedFirst(history.formerStatus), race };
  }
  const change = pendingChange.forReaction ? ({ buttonsOnly: "conflict" } as const) : { undoneBy: userId };
  if (isBack) return { is: "done", change: seen.round === round + 1 ? change : {} };
  if (isHalfway || (seen.round === round && seen.verdict === verdict && canBeUndone(seen))) return PENDING;
  return { is: "dropped", why: whyNotUndone(seen) };
}

function overtaken(seen: Proposal): Settlement {
  return { is: "dropped", why: whereItIs(seen) };
}

export function whyNotUndone(proposal: Proposal): string {
  const { verdict, gone, workBegan, startedAt } = proposal;
  if (!verdict && !gone) return "It is back in the backlog already.";
  return workBegan || startedAt ? WORK_BEGAN : whereItIs(proposal);
}

export function movedFirst(status: string): string {
  return `Someone had just moved the issue to \`${inline(status)}\` in Paperclip, and that stands.`;
}

export function whereItIs({ verdict, status, assigneeName, gone }: Proposal): string {
  if (gone) return GONE;
  if (!verdict) return "The issue has been moved, and is back in the backlog. It needs a new decision.";
  const assigned = assigneeName ? `, assigned to ${inline(assigneeName)}` : "";
  return `The issue is already in \`${inline(status)}\`${assigned}.`;
}
