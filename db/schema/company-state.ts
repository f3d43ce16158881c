import { json, primaryKey, text } from "drizzle-orm/pg-core";
import { kiki } from "./kiki.ts";

/** Single values per company that need no table of their own, such as a cursor. */
export const companyState = kiki.table(
  "company_state",
  {
    companyId: text().notNull(),
    name: text().notNull(),
    // Wrapped, because the drivers disagree on how to store a bare JSON string or null.
    stored: json().$type<{ value: unknown }>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.name] })],
);
