import { boolean, index, integer, json, primaryKey, text } from "drizzle-orm/pg-core";
import type { PendingWrite } from "../../src/base/pending-write.ts";
import { kiki, timeColumn } from "./kiki.ts";
import type { LostRace } from "./orders.ts";

export type ProposalChoice = "approved" | "rejected";

/** `withdrawn` and `skipped` are an agent's doing: it cancelled the proposal, or moved it on. */
export type Verdict = ProposalChoice | "withdrawn" | "skipped";

/** Why reactions on a card no longer decide. They carry no time, so this is for good. */
export type ButtonsOnly = "text_changed" | "reopened" | "restored" | "conflict" | "not_applied";

export interface NamedPath {
  path: string;
  /** `unasked` until Paperclip has answered. */
  result: "found" | "missing" | "not_checkable" | "unasked";
  /** The proposal would create it. */
  isNew?: boolean;
}

/** The last time that an agent moved the proposal on without approval. */
export interface Skip {
  round: number;
  agentName: string;
  workBegan: boolean;
  personMoved: boolean;
  /** Who put it back: "kiki", or the Slack id of the lead who stopped it. */
  returnedBy?: string;
}

/** A change of the issue that is saved, and that Paperclip has not confirmed. */
export type PendingChange = { round: number; write: PendingWrite; pressId?: string } & (
  | { kind: "decide"; choice: ProposalChoice; textHash: string; userId: string; reason?: string }
  | { kind: "assign"; textHash: string; agentId: string; userId: string }
  /** With `forReaction`, Kiki does it by itself, for this approver's opposite reaction that may have come first. */
  | { kind: "undo"; verdict: Verdict; userId: string; forReaction?: true }
  /** `doneAt` names the result that is sent back, in milliseconds since 1970. */
  | { kind: "reopen"; doneAt: number; note: string; userId: string }
  /** Takes back an agent's move that skipped approval. */
  | { kind: "return"; userId?: string }
  /** Takes back a write of Kiki's that crossed someone else's. */
  | ({ kind: "restore" } & LostRace)
);

/** A question to the proposal's author, until the task that carries it is closed. Times are milliseconds. */
export interface ProposalQuestion {
  key: string;
  userId: string;
  text: string;
  askedAt: number;
  task?: { id: string; identifier: string };
  /** The time of the last comment that the thread has been given. */
  relayedUntil?: number;
}

/** What Paperclip last showed of each proposal, and what Kiki has made of it. Never pruned. */
export const proposals = kiki.table(
  "proposals",
  {
    companyId: text().notNull(),
    issueId: text().notNull(),
    identifier: text().notNull(),
    title: text().notNull(),
    /** Markdown, without what the card shows elsewhere. It ends in "…" if it is cut. */
    summary: text().notNull(),
    /** Of the full title and description. */
    textHash: text().notNull(),
    textChanged: boolean().notNull(),
    paths: json().$type<NamedPath[]>().notNull(),
    migration: boolean().notNull(),
    risk: text(),
    size: text(),
    priority: text().notNull(),
    projectId: text(),
    projectName: text(),
    authorName: text().notNull(),
    proposedAt: timeColumn().notNull(),
    /** The run that filed it, until that has been seen to end. */
    filingRunId: text(),

    status: text().notNull(),
    assigneeAgentId: text(),
    assigneeName: text(),
    /** Hidden or deleted. */
    gone: boolean().notNull(),
    /** Nothing reads it. Dropping it takes a migration. */
    stalled: boolean().notNull(),
    /** The issue's `updatedAt` when its history was last read. */
    seenUpdatedAt: timeColumn(),
    readAt: timeColumn().notNull(),

    /** How often it has come back to the backlog. Each round takes one decision. */
    round: integer().notNull(),
    verdict: text().$type<Verdict>(),
    /** A Slack id. Null for what was decided in Paperclip. */
    decidedBy: text(),
    decidedAt: timeColumn(),
    reason: text(),
    editedSinceDecision: boolean().notNull(),
    /** Who began this round with Undo. */
    undoneBy: text(),
    skip: json().$type<Skip>(),
    /** Who let the work go on that skipped approval. */
    skipAllowedBy: text(),
    assignedBy: text(),
    /** Set if no person gave it its first assignee. */
    selfAssigned: text().$type<"paperclip" | "agent">(),
    assignedAt: timeColumn(),
    /** When the assignee's first run began, or its first since the issue was reopened. */
    startedAt: timeColumn(),
    /** Whether anyone has worked on it in this round. */
    workBegan: boolean().notNull().default(false),
    doneAt: timeColumn(),
    /** It has been closed, and the thread has not had the result. */
    resultDue: boolean().notNull().default(false),
    pendingChange: json("intent").$type<PendingChange>(),
    questions: json().$type<ProposalQuestion[]>().notNull().default([]),

    place: text().$type<"waiting" | "repeat" | "card">().notNull(),
    /** The issue id of the proposal that this one repeats. */
    repeatOf: text(),
    /** The rejected proposal whose reason asked for this one. */
    refiles: json().$type<{ identifier: string; reason: string }>(),
    buttonsOnly: text().$type<ButtonsOnly>(),
    /** People who have been told why their reaction decides nothing: `<id>`, or `<id>:<round>` once it is decided. */
    told: text().array().notNull(),
    /** The reactions for which the full list of people was last read. */
    reactionsRead: text(),
    /** From a decision until the card has been read for an opposite reaction whose event was lost. */
    dissentUnchecked: boolean().notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.issueId] }),
    index("proposals_status").on(table.companyId, table.status),
  ],
);
