import { bigserial, index, text } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

/** Who decided what, and what Kiki did. */
export const auditEntries = kiki.table(
  "audit_entries",
  {
    id: bigserial({ mode: "number" }).primaryKey(),
    at: timeColumn().notNull(),
    companyId: text().notNull(),
    /** An identifier such as ACM-7. */
    issue: text(),
    /** A Slack user id, "kiki", or "paperclip" for what was done there. */
    actor: text().notNull(),
    /** Such as "proposal.approved" or "stall.nudged". */
    action: text().notNull(),
    /** A sentence in plain text, not escaped. */
    detail: text().notNull(),
  },
  (table) => [
    index("audit_entries_issue").on(table.companyId, table.issue),
    index("audit_entries_at").on(table.companyId, table.at),
  ],
);
