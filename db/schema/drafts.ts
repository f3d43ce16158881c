import { sql } from "drizzle-orm";
import { boolean, index, integer, json, primaryKey, text } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

/** What a person wants done. */
export interface Outline {
  title: string;
  /** Their own. Dropped at the draft's end. */
  words: string;
  project?: { id: string; name: string };
  agent?: { id: string; name: string };
  priority: string;
  answerOnly: boolean;
}

/** The thread that goes along. It is read anew for each use. */
export interface Source {
  channelId: string;
  threadTs: string;
  /** The last message that the person was told of. What is written later stays out. */
  latest?: string;
  /** The message whose words are the person's own, and so are not quoted. */
  ownTs?: string;
  /** Where Kiki cannot read the thread, the one message that the shortcut brought. */
  only?: { ts: string; text: string; user?: string; fileIds?: string[] };
}

/** What the person has been told goes along. */
export interface Told {
  messages: number;
  files: number;
  leftOut: string[];
}

/** Work that a person has begun to give, until a week after. A proposed one stays, as those are counted. */
export const drafts = kiki.table(
  "drafts",
  {
    companyId: text().notNull(),
    /** Its message's key too. */
    key: text().notNull(),
    userId: text().notNull(),
    verb: text().$type<"start" | "propose">().notNull(),
    state: text().$type<"open" | "pressed" | "given" | "dismissed">().notNull(),
    /** Where it and its card go. Null for the person's DM. */
    thread: json().$type<{ channelId: string; threadTs: string }>(),
    source: json().$type<Source>(),
    outline: json().$type<Outline>().notNull(),
    told: json().$type<Told>().notNull(),
    /** Why the last press did not get all the way, in plain text. */
    trouble: text(),
    /** Counts the orders to create it that Paperclip refused, as each needs a new key. */
    refusals: integer().notNull().default(0),
    /** It is made in the backlog, so that no run begins before its files and thread are there. */
    isStaged: boolean().notNull().default(false),
    issueId: text(),
    identifier: text(),
    createdAt: timeColumn().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.key] }),
    index("drafts_pressed").on(table.companyId).where(sql`${table.state} = 'pressed'`),
  ],
);
