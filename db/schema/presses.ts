import { json, primaryKey, text } from "drizzle-orm/pg-core";
import { instant, kiki } from "./kiki.ts";

/** A click or a form, from before Slack hears that it was received until it has been handled. */
export const presses = kiki.table(
  "presses",
  {
    companyId: text().notNull(),
    id: text().notNull(),
    press: json().notNull(),
    savedAt: instant().notNull(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.id] })],
);
