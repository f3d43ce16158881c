import type { Order } from "../../db/orders.ts";
import type { Proposal } from "../../db/proposals.ts";
import type { LostRace } from "../../db/schema/orders.ts";
import type { Intent, ProposalChoice } from "../../db/schema/proposals.ts";
import { mayHaveArrived, UNSENT } from "../base/pending-write.ts";
import { isLive } from "../paperclip/runs.ts";
import { escaped, inline } from "../slack/text.ts";
import { outcomeOf, progressOf } from "../steering/order.ts";
import { hasComment } from "./history.ts";
import { mustBeReturned, type ProposalFacts } from "./observe.ts";
import { canBeAssigned, canBeUndone, isOver } from "./stage.ts";

// Holds a saved intent against what Paperclip shows now: is it done, overtaken, or still to do?

export type IntentOf<Kind> = Extract<Intent, { kind: Kind }>;

export const STATUS_FOR: Record<ProposalChoice, string> = { approved: "todo", rejected: "cancelled" };

export const GONE = "The issue has been hidden or deleted.";
export const TEXT_CHANGED = "The text changed after you saw it. Read the card again, then use a button.";
const WORK_BEGAN = "Work on it has begun, and Undo never takes work back.";

type Settlement =
  | { is: "pending" }
  | { is: "done"; change?: Partial<Proposal> }
  /** `why` is a sentence of mrkdwn. With `race`, Kiki's write has to be taken back. */
  | { is: "dropped"; why: string; race?: LostRace };

const PENDING: Settlement = { is: "pending" };

/** These set an agent to work, so an order carries them. Only an earlier release saves a `reopen`. */
export function isOrdered(intent: Intent): intent is IntentOf<"assign" | "reopen"> {
  return intent.kind === "assign" || intent.kind === "reopen";
}

export function orderKeyOf(issueId: string, { kind, round, pressId }: Intent): string {
  return `${kind}:${issueId}:${pressId ?? round}`;
}

export function settleIntent(
  intent: Intent,
  seen: Proposal,
  facts: ProposalFacts,
  order?: Order,
): Settlement {
  if (order && progressOf(order) === "pending") return PENDING;
  const settlement = settleByFacts(intent, seen, facts, order);
  if (!order || progressOf(order) === "landed" || settlement.is === "dropped") return settlement;
  return { is: "dropped", why: escaped(outcomeOf(order)?.words ?? "") };
}

function settleByFacts(intent: Intent, seen: Proposal, facts: ProposalFacts, order?: Order): Settlement {
  switch (intent.kind) {
    case "decide":
      return settleDecision(intent, seen, facts);
    case "assign":
      if (seen.assigneeAgentId === intent.agentId && !seen.selfAssigned)
        return { is: "done", change: { assignedBy: intent.userId } };
      if (seen.round !== intent.round || !canBeAssigned(seen)) return overtaken(seen);
      return seen.textHash === intent.textHash ? PENDING : { is: "dropped", why: TEXT_CHANGED };
    case "undo":
      return settleUndo(intent, seen, facts);
    case "reopen":
      return order ? { is: "done" } : PENDING;
    case "return":
      // Kiki's own return is worked out anew from each reading.
      if (!intent.userId) return mustBeReturned(seen) ? PENDING : { is: "done" };
      if (!seen.verdict) return facts.runs.some(isLive) ? PENDING : { is: "done" };
      return seen.verdict === "skipped" && !isOver(seen) ? PENDING : overtaken(seen);
    case "restore":
      return PENDING;
  }
}

/** The intent that stands after a settlement. */
export function nextIntent(intent: Intent | null, seen: Proposal, settlement?: Settlement): Intent | null {
  if (settlement?.is === "pending") return intent;
  if (settlement?.is === "dropped" && settlement.race) return restoring(seen.round, settlement.race);
  return mustBeReturned(seen) ? { kind: "return", round: seen.round, write: UNSENT } : null;
}

export function restoring(round: number, race: LostRace): Intent {
  return { kind: "restore", round, write: UNSENT, ...race };
}

function settleDecision(intent: IntentOf<"decide">, seen: Proposal, { history }: ProposalFacts): Settlement {
  const { choice, userId, round } = intent;
  if (history.overwritten && seen.status === STATUS_FOR[choice]) {
    const race = { wrote: { status: seen.status }, restore: { status: history.overwritten } };
    return { is: "dropped", why: movedFirst(history.overwritten), race };
  }
  if (
    seen.round === round &&
    seen.verdict === choice &&
    hasComment(history, { kind: choice, userId, round })
  ) {
    return { is: "done", change: { decidedBy: userId, reason: intent.reason ?? null } };
  }
  if (seen.verdict || seen.round !== round) return overtaken(seen);
  return seen.textHash === intent.textHash ? PENDING : { is: "dropped", why: TEXT_CHANGED };
}

function settleUndo(intent: IntentOf<"undo">, seen: Proposal, { history }: ProposalFacts): Settlement {
  const { userId, round, verdict, write } = intent;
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
  const change = intent.forReaction ? ({ buttonsOnly: "conflict" } as const) : { undoneBy: userId };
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
