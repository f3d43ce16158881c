import { z } from "zod";
import type { Proposal } from "../../db/proposals.ts";
import type { Payload } from "../../db/schema/messages.ts";
import { takesReactions } from "./stage.ts";

// A card's metadata holds what Kiki needs to carry on with it after losing the database.

const choice = z.enum(["approved", "rejected"]);

const cardStateSchema = z.object({
  identifier: z.string(),
  title: z.string(),
  project_id: z.string().optional(),
  status: z.string(),
  text_hash: z.string(),
  text_changed: z.boolean(),
  takes_reactions: z.boolean(),
  buttons_only: z.enum(["text_changed", "reopened", "conflict", "not_applied"]).optional(),
  round: z.int(),
  verdict: z.enum([...choice.options, "withdrawn", "skipped"]).optional(),
  pending: choice.optional(),
  decided_by: z.string().optional(),
  reason: z.string().optional(),
  assigned_by: z.string().optional(),
});

export type CardState = z.output<typeof cardStateSchema>;

export function cardStateOf(proposal: Proposal): Payload {
  const pending = proposal.intent?.kind === "decide" ? proposal.intent : undefined;
  const state: Record<keyof CardState, Payload[string] | null | undefined> = {
    identifier: proposal.identifier,
    title: proposal.title,
    project_id: proposal.projectId,
    status: proposal.status,
    text_hash: proposal.textHash,
    text_changed: proposal.textChanged,
    takes_reactions: takesReactions(proposal),
    buttons_only: proposal.buttonsOnly,
    round: proposal.round,
    verdict: proposal.verdict,
    pending: pending?.choice,
    decided_by: proposal.decidedBy ?? pending?.userId,
    reason: proposal.reason ?? pending?.reason,
    assigned_by: proposal.assignedBy,
  };
  return Object.fromEntries(
    Object.entries(state).flatMap(([name, value]) => (value == null ? [] : [[name, value]])),
  );
}

export function cardStateIn(payload: unknown): CardState | undefined {
  return cardStateSchema.safeParse(payload).data;
}

/** The proposal as its card last showed it. Paperclip is yet to be read. */
export function proposalFromCard(state: CardState): Partial<Proposal> {
  const { round, pending, decided_by: userId, reason } = state;
  return {
    place: "card",
    identifier: state.identifier,
    title: state.title,
    projectId: state.project_id ?? null,
    status: state.status,
    textHash: state.text_hash,
    textChanged: state.text_changed,
    buttonsOnly: state.buttons_only ?? null,
    round,
    verdict: state.verdict ?? null,
    decidedBy: (state.verdict && userId) ?? null,
    reason: (state.verdict && reason) ?? null,
    assignedBy: state.assigned_by ?? null,
    intent:
      pending && userId
        ? { kind: "decide", round, choice: pending, textHash: state.text_hash, userId, reason }
        : null,
    seenUpdatedAt: null,
  };
}
