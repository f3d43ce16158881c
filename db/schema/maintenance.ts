import { primaryKey, text } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

/** One row per call to a PO, saved before the call goes out. */
export const reviews = kiki.table(
  "reviews",
  {
    companyId: text().notNull(),
    projectId: text().notNull(),
    /** When the schedule fell due, or when someone asked. */
    slot: timeColumn().notNull(),
    /** A Slack id. Null for the schedule. */
    askedBy: text(),
    issueId: text(),
    identifier: text(),
    endedAt: timeColumn(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.projectId, table.slot] })],
);
