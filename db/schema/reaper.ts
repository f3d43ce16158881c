import { isNull } from "drizzle-orm";
import { bigserial, boolean, index, integer, json, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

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
    cause: text(),
    since: timeColumn(),
    /** Its nudge is due, and waits only for the brakes. */
    nudgeDue: boolean(),
    /** A retry has been asked for, as the order of this number. */
    retryAs: integer(),
    /** It is retried once the run of this other issue has got past the provider. */
    retryAfter: text(),
    /** Null until it has been read. */
    reading: json(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.issueId] })],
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
