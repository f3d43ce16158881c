import { json, primaryKey, text } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

/** What was counted in a thread's replies, so that an unchanged thread is not fetched again. No text. */
export const signalThreads = kiki.table(
  "signal_threads",
  {
    companyId: text().notNull(),
    channelId: text().notNull(),
    ts: text().notNull(),
    version: text().notNull(),
    readAt: timeColumn().notNull(),
    digest: json().notNull(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.channelId, table.ts] })],
);

/** Disguises the authors in `signalThreads`. */
export const signalSalts = kiki.table("signal_salts", {
  companyId: text().primaryKey(),
  salt: text().notNull(),
});
