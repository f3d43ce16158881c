import type { Proposal } from "../../../db/proposals.ts";
import type { Choice, Intent, Placement } from "../../../db/schema/proposals.ts";
import { isLive } from "../../paperclip/runs.ts";
import { inline } from "../../slack/text.ts";
import { canBeAssigned, isOver } from "../stage.ts";
import type { Facts } from "./facts.ts";
import { mustBeReturned } from "./observe.ts";

export const STATUS_FOR: Record<Choice, string> = { approved: "todo", rejected: "cancelled" };

export const GONE = "The issue has been hidden or deleted.";
export const TEXT_CHANGED = "The text changed after you saw it. Read the card again, then use a button.";

/** What to save, and in `dropped` why the intent came to nothing, as a sentence of mrkdwn. */
interface Settled {
  change: Partial<Proposal>;
  dropped?: string;
}

/** Holds the saved intent against what Paperclip shows now: is it done, overtaken, or still to do? */
export function settleIntent(before: Proposal, seen: Proposal, facts: Facts): Settled {
  const { intent } = before;
  const otherwise = {
    intent: mustBeReturned(seen) ? ({ kind: "return", round: seen.round } as const) : null,
  };
  const kept = { change: {} };
  const isSameRound = seen.round === intent?.round;
  switch (intent?.kind) {
    case "decide": {
      if (seen.decidedBy === intent.userId && seen.verdict === intent.choice) {
        return { change: { intent: null, reason: intent.reason ?? null } };
      }
      const { overwritten } = facts.story;
      if (overwritten && seen.status === STATUS_FOR[intent.choice]) {
        const undo: Intent = {
          kind: "undo",
          round: seen.round,
          wrote: { status: seen.status },
          restore: { status: overwritten },
        };
        return { change: { intent: undo }, dropped: movedFirst(overwritten) };
      }
      if (seen.verdict || !isSameRound) return { change: otherwise, dropped: whereItIs(seen) };
      return seen.textHash === intent.textHash ? kept : { change: otherwise, dropped: TEXT_CHANGED };
    }
    case "assign":
      if (seen.assigneeAgentId === intent.agentId)
        return { change: { ...otherwise, assignedBy: intent.userId } };
      if (!isSameRound || !canBeAssigned(seen)) return { change: otherwise, dropped: whereItIs(seen) };
      return seen.textHash === intent.textHash ? kept : { change: otherwise, dropped: TEXT_CHANGED };
    case "return": {
      if (!intent.userId) return { change: otherwise };
      if (!seen.verdict) return facts.runs.some(isLive) ? kept : { change: otherwise };
      const isToDo = seen.verdict === "skipped" && !isOver(seen);
      return isToDo ? kept : { change: otherwise, dropped: whereItIs(seen) };
    }
    case "undo":
      return stillShows(facts.issue, intent.wrote) ? kept : { change: otherwise };
    default:
      return { change: otherwise };
  }
}

function stillShows(issue: Placement, wrote: Partial<Placement>): boolean {
  return Object.entries(wrote).every(([field, value]) => issue[field as keyof Placement] === value);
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
