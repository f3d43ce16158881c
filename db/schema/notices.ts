import { sql } from "drizzle-orm";
import { boolean, index, integer, json, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import type { Priority } from "../../src/config/notice-settings.ts";
import { kiki, timeColumn } from "./kiki.ts";
import type { Subject } from "./messages.ts";

/**
 * With `only`, nobody else gets it but whoever stands in for that member. With `answersAlone`, the deputies
 * get it in time, but gain no right to its buttons.
 */
export type Audience = "leads" | "approvers" | { userId: string; only?: boolean; answersAlone?: boolean };

export type NoticeKind = "stall" | "request" | "trouble" | "waste";

/**
 * While a notice waits for the outcome of what is being tried, it asks nothing. Its DMs are kept current,
 * but nobody is sent one, reminded or called in.
 */
export type WaitsFor = "person" | "outcome";

export interface News {
  id: string;
  /** One sentence of mrkdwn. */
  text: string;
}

/** Each thing that needs a person, until some days after its end. */
export const notices = kiki.table(
  "notices",
  {
    companyId: text().notNull(),
    /** Shared by its messages. It stays when the notice moves on to another `key`. */
    groupKey: text().notNull(),
    key: text().notNull(),
    /** Forms that are still open carry it. */
    formerKey: text(),
    /**
     * `news` needs no action, and ends once it is delivered. A `list` holds the notices that got no DM.
     * A `reminder` is of cards in the channel, which overviews list by themselves and no deputy may decide.
     */
    kind: text().$type<NoticeKind | "news" | "list" | "reminder">().notNull(),
    priority: text().$type<Priority>().notNull(),
    issueIds: text().array().notNull(),
    since: timeColumn().notNull(),
    content: json()
      .$type<{
        audience: Audience;
        headline: string;
        blocks: unknown[];
        buttons: unknown[];
        news: News[];
        waitsFor?: WaitsFor;
        // These are set only in a company with `projects`.
        about?: Subject;
        /** The projects that this touches, with null for the rest of the company. */
        belonging?: (string | null)[];
        /** The ids of its buttons that reach beyond its one project. */
        beyondOwners?: string[];
      }>()
      .notNull(),
    /** After a lost database or an upgrade it is known only from its messages, until its flow raises it again. */
    knownFrom: text().$type<"flow" | "messages">().notNull().default("flow"),
    /** Of all that its flow last said. */
    raisedHash: text().notNull().default(""),
    raisedAt: timeColumn().notNull(),
    /** Its addressee is no full member of the workspace. */
    addresseeLeft: boolean().notNull().default(false),
    takenBy: text(),
    takenAt: timeColumn(),
    endedAt: timeColumn(),
    /** How it ended, as mrkdwn. */
    outcome: text(),
    /** Those that delivery has yet to see. */
    changes: integer().notNull().default(1),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.groupKey] }),
    uniqueIndex("notices_standing").on(table.companyId, table.key).where(sql`${table.endedAt} is null`),
    index("notices_changed").on(table.companyId).where(sql`${table.changes} > 0`),
  ],
);

/** What one person has been told of one notice, and in which message. */
export const noticeCopies = kiki.table(
  "notice_copies",
  {
    companyId: text().notNull(),
    groupKey: text().notNull(),
    /** A Slack id, or "channel" for the pointer to a notice that reached nobody. */
    userId: text().notNull(),
    messageKey: text().notNull(),
    /** Its message is the person's list. */
    listed: boolean().notNull().default(false),
    /** When its own DM was saved, unless the person asked for it. `maxPerHour` counts these. */
    sentAt: timeColumn(),
    /** When the person was last notified of it, or it was put on their list. */
    toldAt: timeColumn().notNull(),
    /** When Slack was first seen to show it. */
    shownAt: timeColumn(),
    /** Fingerprints of the news that the person knows. Null for a DM from before notices had news. */
    toldNews: text().array(),
    remindedAt: timeColumn(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.groupKey, table.userId] }),
    index("notice_copies_sent").on(table.sentAt),
  ],
);

/** Who is away, and who stands in. */
export const absences = kiki.table(
  "absences",
  {
    companyId: text().notNull(),
    userId: text().notNull(),
    /** For the audit trail, which is plain text. */
    userName: text().notNull(),
    standInId: text().notNull(),
    until: timeColumn().notNull(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.userId] })],
);
