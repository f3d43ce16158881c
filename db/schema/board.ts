import { bigint, index, json, primaryKey, text } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

/** Paperclip's open issues as last listed, and for a while those that are no longer open. */
export const boardEntries = kiki.table(
  "board_entries",
  {
    companyId: text().notNull(),
    issueId: text().notNull(),
    /** Rises with each change in the company, so that a flow can ask for what came after its own. */
    position: bigint({ mode: "number" }).notNull(),
    /** The latest row that could be read. Null if none ever could. */
    issue: json().$type<object>(),
    /** Set while the row cannot be read. */
    unreadable: json().$type<{ id: string; name: string; problem: string; inBacklog?: boolean }>(),
    /** Null while the issue is open or unreadable. */
    leftAt: timeColumn(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.issueId] }),
    index("board_entries_position").on(table.companyId, table.position),
    index("board_entries_left").on(table.companyId, table.leftAt),
  ],
);
