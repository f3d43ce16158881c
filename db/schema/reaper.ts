import { isNull } from "drizzle-orm";
import {
  bigserial,
  boolean,
  doublePrecision,
  index,
  integer,
  json,
  primaryKey,
  text,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

export type AttemptKind = "nudge" | "probe" | "retry" | "handover" | "reassign" | "reply";
export type OrderKind = "retry" | "restart" | "reply" | "reassign" | "start";
export type Ending = "recovered" | "reassigned" | "withdrawn";

/** Each issue that the reaper watches, and when to read it next. All of it can be rebuilt from Paperclip. */
export const watches = kiki.table(
  "watches",
  {
    companyId: text().notNull(),
    issueId: text().notNull(),
    identifier: text().notNull(),
    agentId: text().notNull(),
    priority: integer().notNull(),
    /** How likely trouble is, by its row or its last reading. Those with 0 are read first. */
    rank: integer().notNull().default(0),
    /** When it may have stalled, or its next step may be due. */
    dueAt: timeColumn(),
    /** When to read it if the sweep has budget left. */
    recheckAt: timeColumn(),

    /** Its row alone would give another next move than its reading does. Any change is read at once. */
    eager: boolean(),
    /** In a row, with the last one's reason. */
    failedReads: integer(),
    failure: text(),
    /** Attempts in a row that did not arrive, though Paperclip was up. */
    lostAttempts: integer(),
    cause: text(),
    since: timeColumn(),
    /** Its nudge is due, and waits only for the brakes. */
    nudgeDue: boolean(),
    /** A retry has been asked for, as the attempt of this number. */
    retryAs: integer(),
    /** It is retried once the run of this other issue has got past the provider. */
    retryAfter: text(),
    /** Null until it has been read. */
    reading: json(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.issueId] })],
);

/** Each comment or wake by which Kiki asks an agent to work, saved before it is sent. */
export const attempts = kiki.table(
  "attempts",
  {
    companyId: text().notNull(),
    issueId: text().notNull(),
    /** Counts up per issue, and stands in the comment. */
    number: integer().notNull(),
    kind: text().$type<AttemptKind>().notNull(),
    agentId: text().notNull(),
    /** The assignee that Kiki read just before. Any other that the call replaced was a person's choice. */
    formerAgentId: text().notNull(),
    formerStatus: text(),
    /** Set for a wake without a comment: any run on demand after this time is its run. */
    wakesAfter: timeColumn(),
    orderKey: text(),
    at: timeColumn().notNull(),
    /** Kiki has yet to see what came of it. */
    pending: boolean().notNull(),
    /** Saved before the one wake call. */
    wokeAt: timeColumn(),
    refusal: text(),
    runs: integer().notNull().default(0),
    costUsd: doublePrecision().notNull().default(0),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.issueId, table.number] }),
    index("attempts_at").on(table.companyId, table.at),
  ],
);

/** What a person asked Kiki to do with an issue, saved with their words before anything is read or sent. */
export const orders = kiki.table(
  "orders",
  {
    companyId: text().notNull(),
    key: text().notNull(),
    issueId: text().notNull(),
    kind: text().$type<OrderKind>().notNull(),
    /** A Slack member. */
    by: text(),
    note: text(),
    toAgentId: text(),
    /** The assignee that the person saw. Empty if there was none. */
    fromAgentId: text(),
    at: timeColumn().notNull(),
    /** Null until it has been carried out or given up. `words` is mrkdwn. */
    outcome: json().$type<{ runBegan: boolean; words: string }>(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.key] }),
    index("orders_open").on(table.companyId).where(isNull(table.outcome)),
  ],
);

/** What happens only once. Escalations and warnings are also noted on the issue. */
export const marks = kiki.table(
  "marks",
  {
    companyId: text().notNull(),
    issueId: text().notNull(),
    kind: text().$type<"escalated" | "warned" | "stopped">().notNull(),
    /** The count, the stage or the run that it is about. */
    ref: text().notNull(),
    at: timeColumn().notNull(),
    /** Its writes to Paperclip are still to be made. */
    pending: boolean().notNull(),
    /** A warning's line in the channel, as mrkdwn, and the message that holds it. */
    line: text(),
    messageKey: text(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.issueId, table.kind, table.ref] }),
    index("marks_message").on(table.companyId, table.messageKey),
  ],
);

/** The record of each stall, from when it was seen until progress or the issue's end. */
export const stalls = kiki.table(
  "stalls",
  {
    id: bigserial({ mode: "number" }).primaryKey(),
    companyId: text().notNull(),
    issueId: text().notNull(),
    identifier: text(),
    /** When first seen. */
    cause: text().notNull(),
    /** The last progress or assignment that did not end it. */
    startId: text().notNull(),
    beganAt: timeColumn().notNull(),
    seenAt: timeColumn().notNull(),
    escalatedAt: timeColumn(),
    endedAt: timeColumn(),
    ending: text().$type<Ending>(),
    withPerson: boolean().notNull().default(false),
    /** What a person last did about it, as mrkdwn. */
    remedy: text(),
    /** `done` or `cancelled`, once the issue is. */
    closedAs: text(),
  },
  (table) => [
    uniqueIndex("stalls_open").on(table.companyId, table.issueId).where(isNull(table.endedAt)),
    index("stalls_issue").on(table.companyId, table.issueId),
  ],
);

export const snoozes = kiki.table(
  "snoozes",
  {
    companyId: text().notNull(),
    /** An issue's id or an agent's. */
    targetId: text().notNull(),
    until: timeColumn().notNull(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.targetId] })],
);
