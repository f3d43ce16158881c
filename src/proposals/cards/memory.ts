import { z } from "zod";
import type { Proposal } from "../../../db/proposals.ts";
import type { Payload } from "../../../db/schema/messages.ts";
import { takesReactions } from "../stage.ts";

// A card's metadata holds what Kiki needs to carry on with it after losing the database.

const choice = z.enum(["approved", "rejected"]);

const memorySchema = z.object({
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

export type Memory = z.output<typeof memorySchema>;

export function payloadOf(proposal: Proposal): Payload {
  const pending = proposal.intent?.kind === "decide" ? proposal.intent : undefined;
  const memory: Record<keyof Memory, Payload[string] | null | undefined> = {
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
    Object.entries(memory).flatMap(([name, value]) => (value == null ? [] : [[name, value]])),
  );
}

export function memoryIn(payload: unknown): Memory | undefined {
  return memorySchema.safeParse(payload).data;
}

/** The proposal as its card last showed it. Paperclip is yet to be read. */
export function recall(memory: Memory): Partial<Proposal> {
  const { round, pending, decided_by: userId, reason } = memory;
  return {
    place: "card",
    identifier: memory.identifier,
    title: memory.title,
    projectId: memory.project_id ?? null,
    status: memory.status,
    textHash: memory.text_hash,
    textChanged: memory.text_changed,
    buttonsOnly: memory.buttons_only ?? null,
    round,
    verdict: memory.verdict ?? null,
    decidedBy: (memory.verdict && userId) ?? null,
    reason: (memory.verdict && reason) ?? null,
    assignedBy: memory.assigned_by ?? null,
    intent:
      pending && userId
        ? { kind: "decide", round, choice: pending, textHash: memory.text_hash, userId, reason }
        : null,
    seenUpdatedAt: null,
  };
}
