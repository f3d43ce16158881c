import { boolean, index, integer, json, primaryKey, text } from "drizzle-orm/pg-core";
import { instant, kiki } from "./kiki.ts";

export type Choice = "approved" | "rejected";

/** `withdrawn` and `skipped` are an agent's doing: it cancelled the proposal, or moved it on. */
export type Verdict = Choice | "withdrawn" | "skipped";

/** Why reactions on a card no longer decide. They carry no time, so this is for good. */
export type ButtonsOnly = "text_changed" | "reopened" | "conflict" | "not_applied";

export interface NamedPath {
  path: string;
  /** `unasked` until Paperclip has answered. */
  result: "found" | "missing" | "not_checkable" | "unasked";
}

export interface Placement {
  status: string;
  assigneeAgentId: string | null;
  assigneeUserId: string | null;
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

/** A write to Paperclip that is saved and not yet confirmed. */
export type Intent = {
  round: number;
  /** Epoch milliseconds. Absent while the write is known not to have arrived. */
  attemptedAt?: number;
} & (
  | { kind: "decide"; choice: Choice; textHash: string; userId: string; reason?: string }
  | { kind: "assign"; textHash: string; agentId: string; userId: string }
  | { kind: "return"; userId?: string }
  | { kind: "undo"; wrote: Partial<Placement>; restore: Partial<Placement> }
);

/** What Paperclip last showed of each proposal, and what Kiki has made of it. Never pruned. */
export const proposals = kiki.table(
  "proposals",
  {
    companyId: text().notNull(),
    issueId: text().notNull(),
    identifier: text().notNull(),
    title: text().notNull(),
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
    proposedAt: instant().notNull(),

    status: text().notNull(),
    assigneeAgentId: text(),
    assigneeName: text(),
    /** Hidden or deleted. */
    gone: boolean().notNull(),
    stalled: boolean().notNull(),
    /** The issue's `updatedAt` when its history was last read. */
    seenUpdatedAt: instant(),
    readAt: instant().notNull(),

    /** How often it has come back to the backlog. Each round takes one decision. */
    round: integer().notNull(),
    verdict: text().$type<Verdict>(),
    /** A Slack id. Null for what was decided in Paperclip. */
    decidedBy: text(),
    decidedAt: instant(),
    reason: text(),
    editedSinceDecision: boolean().notNull(),
    skip: json().$type<Skip>(),
    assignedBy: text(),
    assignedAt: instant(),
    /** When the assignee's first run began. */
    startedAt: instant(),
    doneAt: instant(),
    intent: json().$type<Intent>(),

    place: text().$type<"waiting" | "repeat" | "card">().notNull(),
    /** The issue id of the proposal that this one repeats. */
    repeatOf: text(),
    buttonsOnly: text().$type<ButtonsOnly>(),
    /** People who have been told why their reaction decides nothing. */
    told: text().array().notNull(),
    /** The reactions for which the full list of people was last read. */
    reactionsRead: text(),
    remindedUnassigned: boolean().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.issueId] }),
    index("proposals_status").on(table.companyId, table.status),
  ],
);
