import { json, primaryKey, text } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

/** A click or a form, from before Slack hears that it was received until it has been handled. */
export const presses = kiki.table(
  "presses",
  {
    companyId: text().notNull(),
    id: text().notNull(),
    press: json().notNull(),
    savedAt: timeColumn().notNull(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.id] })],
);
