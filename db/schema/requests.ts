import { sql } from "drizzle-orm";
import { bigserial, index, json, text, uniqueIndex } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

/** One row for each time that something was asked of a person. */
export const requests = kiki.table(
  "requests",
  {
    id: bigserial({ mode: "number" }).primaryKey(),
    companyId: text().notNull(),
    /** Its notice's key. */
    key: text().notNull(),
    kind: text().notNull(),
    /** Of what is shown. Buttons carry it. */
    version: text().notNull(),
    issueId: text(),
    identifier: text(),
    askedAt: timeColumn().notNull(),
    /** What is shown, and the answer while it is on its way. Both are dropped at the end. */
    request: json(),
    answer: json(),
    /** When the wait ended. */
    settledAt: timeColumn(),
    /** For an answer given in Slack, such as `approve`. */
    verb: text(),
    /** How it ended, as mrkdwn, for whoever presses a button too late. */
    outcome: text(),
    endedAt: timeColumn(),
  },
  (table) => [
    uniqueIndex("requests_open").on(table.companyId, table.key).where(sql`${table.endedAt} is null`),
    index("requests_key").on(table.companyId, table.key),
    index("requests_settled").on(table.companyId, table.settledAt),
  ],
);
