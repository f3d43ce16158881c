import { isNotNull } from "drizzle-orm";
import { bigserial, boolean, index, integer, json, primaryKey, text } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

export type Payload = Record<string, string | number | boolean>;

/** What a message, a notice or a control is about. It belongs to a project if all that it names does. */
export interface Subject {
  issueId?: string;
  issueIds?: string[];
  blockerId?: string;
  /** Null says that it is the whole company's. */
  projectId?: string | null;
  projectIds?: (string | null)[];
  /** An agent belongs to every project in which it has open issues or routines. */
  agentId?: string;
  routineId?: string;
  /** The key of a notice. */
  incident?: string;
}

/**
 * Where a message goes: a DM, the thread of another key, any thread in a channel or DM, `onlyIn` one channel,
 * the channel of what it is `about`, or else the company's channel. If Slack refuses that thread, `orDm` gets it. Neither a message
 * with `about` nor a reply to it is shown where its project may not be read.
 */
export type Place =
  | { userId: string; about?: Subject }
  | { threadOf: string; about?: Subject }
  | { channelId: string; threadTs: string; orDm?: string; about?: Subject }
  | { onlyIn: string; about?: Subject }
  | { about: Subject }
  | "channel";

export interface StoredContent {
  text: string;
  blocks?: unknown[];
  payload?: Payload;
}

/** Each Slack message that Kiki wants shown, and how far its delivery has come. */
export const messages = kiki.table(
  "messages",
  {
    companyId: text().notNull(),
    key: text().notNull(),
    position: bigserial({ mode: "number" }),
    /** Set for a DM, whose `channelId` is known only once it has been opened. With `threadTs`, its `orDm`. */
    userId: text(),
    channelId: text(),
    /** The key of the message under which this one is a reply. */
    threadOf: text(),
    /** The thread of `channelId` that it is in, if no message of Kiki's need have begun that. */
    threadTs: text(),
    /** The channel that a person chose for it. It goes nowhere else. */
    onlyIn: text(),
    about: json().$type<Subject>(),
    /** Shared by the messages of one notice. */
    groupKey: text(),
    content: json().$type<StoredContent>().notNull(),
    contentHash: text().notNull(),
    /** Slack's id for the message, once it is known to be there. */
    ts: text(),
    /** When to post or update next. Null while Slack shows `content`. */
    dueAt: timeColumn(),
    /** With `failures`, the `PendingWrite` of the post or edit that is due. */
    mayLandUntil: timeColumn(),
    failures: integer().notNull().default(0),
    /** Slack's reason for the last failure, or that it dropped the metadata of a message that it shows. */
    trouble: text(),
    troubleSince: timeColumn(),
    /** Slack has refused this DM of a notice, or keeps failing on it while it answers otherwise. */
    isUndeliverable: boolean().notNull().default(false),
    createdAt: timeColumn().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.key] }),
    index("messages_due").on(table.companyId, table.dueAt).where(isNotNull(table.dueAt)),
    index("messages_trouble").on(table.companyId).where(isNotNull(table.trouble)),
    index("messages_place").on(table.channelId, table.ts),
    index("messages_thread").on(table.channelId, table.threadTs).where(isNotNull(table.threadTs)),
    index("messages_group").on(table.companyId, table.groupKey),
  ],
);
