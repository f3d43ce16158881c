import type { Order } from "../../db/orders.ts";
import type { Change, NumberedKind, Outcome } from "../../db/schema/orders.ts";
import { NUMBERED } from "../../db/schema/orders.ts";
import { oneLine } from "../base/text.ts";

// What flows ask of an order, whatever state it is in.

/** Of an order that is a change, as all are but a stop and a new issue. */
export type ChangeOrder = Order & { action: Change };

export const UNDONE: Outcome = {
  is: "undone",
  words: "Someone changed the issue at that very moment, so Kiki put their change back.",
};

/** How Kiki introduces a person's reply to the agent. */
export const MESSAGE_FOR_YOU = "there is a message for you.";

/** Opens a closed issue again for a person's words, unless it was closed anew after `closedAt`. */
export function reopening(closedAt?: number, assigneeAgentId?: string): Change {
  return {
    do: "wake",
    move: { status: "todo", ...(assigneeAgentId && { assigneeAgentId }) },
    expect: { statuses: ["done", "cancelled"], closedAt },
    say: "this issue was closed, and has been reopened with a message for you.",
  };
}

const CAME_TO_NOTHING: Outcome["is"][] = [
  "not_needed",
  "not_sent",
  "closed_first",
  "refused",
  "undone",
  "taken_back",
  "joined",
];

export function outcomeOf({ state }: Pick<Order, "state">): Outcome | undefined {
  return state.is === "ended" ? state.outcome : state.is === "guarding" ? UNDONE : undefined;
}

/** Whether Paperclip has it. A run may be yet to begin. */
export function progressOf(order: Pick<Order, "state">): "pending" | "landed" | "came_to_nothing" {
  const { state } = order;
  const outcome = outcomeOf(order);
  if (outcome) return CAME_TO_NOTHING.includes(outcome.is) ? "came_to_nothing" : "landed";
  const hasLanded =
    state.is === "landed" || state.is === "run_queued" || (state.is === "sending" && state.after);
  return hasLanded ? "landed" : "pending";
}

/** Whether whoever gave it has to do something else. */
export function hasFallenShort(order: Pick<Order, "state">): boolean {
  const is = outcomeOf(order)?.is;
  return (
    is !== undefined && !["applied", "started", "created", "not_needed", "taken_back", "joined"].includes(is)
  );
}

export function isNumbered(kind: string): kind is NumberedKind {
  return (NUMBERED as readonly string[]).includes(kind);
}

export function changesAssignee({ move }: Change, issue: { assigneeAgentId?: string | null }): boolean {
  return (move?.assigneeAgentId ?? issue.assigneeAgentId) !== issue.assigneeAgentId;
}

export function wantsRun({ do: does, move }: Change): boolean {
  return does === "wake" || (does === "verdict" && move?.status !== "done");
}

export function refusalWords(reason: string): string {
  return `Paperclip refused Kiki's request: “${oneLine(reason, 300)}”.`;
}
