import { z } from "zod";
import { findMessage } from "../../db/messages.ts";
import { cardKey } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import type { Payload } from "../../db/schema/messages.ts";
import type { ProposalQuestion } from "../../db/schema/proposals.ts";
import { UNSENT } from "../base/pending-write.ts";
import type { CompanyContext } from "../context.ts";
import { readPayloadInSlack } from "../slack/own-messages.ts";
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
  buttons_only: z.enum(["text_changed", "reopened", "restored", "conflict", "not_applied"]).optional(),
  round: z.int(),
  verdict: z.enum([...choice.options, "withdrawn", "skipped"]).optional(),
  pending: choice.optional(),
  decided_by: z.string().optional(),
  reason: z.string().optional(),
  undone_by: z.string().optional(),
  assigned_by: z.string().optional(),
  skip_allowed_by: z.string().optional(),
  result_due: z.boolean().optional(),
  /** Those that the PO has been given, apart by spaces. */
  questions: z.string().optional(),
});

export type CardState = z.output<typeof cardStateSchema>;

export function cardStateOf(proposal: Proposal, questions = ""): Payload {
  const pending = proposal.pendingChange?.kind === "decide" ? proposal.pendingChange : undefined;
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
    undone_by: proposal.undoneBy,
    assigned_by: proposal.assignedBy,
    skip_allowed_by: proposal.skipAllowedBy,
    result_due: proposal.resultDue || undefined,
    questions: questions || undefined,
  };
  return Object.fromEntries(
    Object.entries(state).flatMap(([name, value]) => (value == null ? [] : [[name, value]])),
  );
}

function unpackQuestion(packed: string): ProposalQuestion {
  const [key = "", userId = "", askedAt, id = "", identifier = ""] = packed.split(",");
  return { key, userId, text: "", askedAt: Number(askedAt), task: { id, identifier } };
}

export function cardStateIn(payload: unknown): CardState | undefined {
  return cardStateSchema.safeParse(payload).data;
}

/** As Slack has it, which is later than the database after a restore. */
export async function readCardInSlack(ctx: CompanyContext, issueId: string): Promise<CardState | undefined> {
  return cardStateIn(await readPayloadInSlack(ctx, await findMessage(ctx, cardKey(issueId))));
}

/** The proposal as its card last showed it. Paperclip is yet to be read. */
export function proposalFromCard(ctx: CompanyContext, issueId: string, state: CardState): Proposal {
  const { round, pending, decided_by: userId, reason, text_hash: textHash } = state;
  return {
    ...blankProposal(ctx, issueId),
    place: "card",
    identifier: state.identifier,
    title: state.title,
    projectId: state.project_id ?? null,
    status: state.status,
    textHash,
    textChanged: state.text_changed,
    buttonsOnly: state.buttons_only ?? null,
    round,
    verdict: state.verdict ?? null,
    decidedBy: (state.verdict && userId) ?? null,
    reason: (state.verdict && reason) ?? null,
    undoneBy: state.undone_by ?? null,
    assignedBy: state.assigned_by ?? null,
    skipAllowedBy: state.skip_allowed_by ?? null,
    resultDue: state.result_due ?? false,
    dissentUnchecked: pending !== undefined,
    questions: state.questions?.split(" ").map(unpackQuestion) ?? [],
    pendingChange:
      pending && userId
        ? { kind: "decide", round, write: UNSENT, choice: pending, textHash, userId, reason }
        : null,
  };
}

/** A proposal of which nothing is known yet. */
export function blankProposal({ company, now }: CompanyContext, issueId: string): Proposal {
  return {
    companyId: company.id,
    issueId,
    identifier: "",
    proposedAt: now(),
    filingRunId: null,
    readAt: now(),
    seenUpdatedAt: null,
    title: "",
    summary: "",
    textHash: "",
    textChanged: false,
    paths: [],
    migration: false,
    risk: null,
    size: null,
    priority: "",
    projectId: null,
    projectName: null,
    authorName: "",
    status: "backlog",
    assigneeAgentId: null,
    assigneeName: null,
    gone: false,
    stalled: false,
    round: 0,
    verdict: null,
    decidedBy: null,
    decidedAt: null,
    reason: null,
    editedSinceDecision: false,
    undoneBy: null,
    skip: null,
    skipAllowedBy: null,
    assignedBy: null,
    selfAssigned: null,
    assignedAt: null,
    startedAt: null,
    workBegan: false,
    doneAt: null,
    resultDue: false,
    pendingChange: null,
    questions: [],
    place: "waiting",
    repeatOf: null,
    refiles: null,
    buttonsOnly: null,
    told: [],
    reactionsRead: null,
    dissentUnchecked: false,
  };
}
