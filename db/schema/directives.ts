import { integer, json, primaryKey, text } from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

/** Each version of a company's profile. New evidence for the same statements is saved into the latest. */
export const profiles = kiki.table(
  "profiles",
  {
    companyId: text().notNull(),
    version: integer().notNull(),
    at: timeColumn().notNull(),
    /** A Slack user id, or "kiki". */
    actor: text().notNull(),
    /** Sentences in plain text that every reader may see. */
    changes: json().$type<string[]>().notNull(),
    profile: json().notNull(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.version] })],
);

/** Every rule that was ever offered or added. A dismissed one stays, so that it is not offered again. */
export const rules = kiki.table(
  "rules",
  {
    companyId: text().notNull(),
    key: text().notNull(),
    status: text({ enum: ["offered", "adopted", "dismissed"] }).notNull(),
    rule: json().notNull(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.key] })],
);

/** What Kiki last saw of, and did to, each agent's instructions. */
export const deliveries = kiki.table(
  "directive_deliveries",
  {
    companyId: text().notNull(),
    agentId: text().notNull(),
    status: text({
      enum: [
        "written",
        "pending",
        "nothing_to_say",
        "not_read",
        "external",
        "shared_file",
        "missing",
        "damaged",
        "not_utf8",
        "contested",
        "refused",
        "agent_gone",
      ],
    }).notNull(),
    /** Paperclip's reason for a refusal or a failure. Outside text. */
    detail: text(),
    statusSince: timeColumn().notNull(),
    checkedAt: timeColumn().notNull(),
    /** What the check depended on. When either differs, the agent is checked again. */
    wantedHash: text().notNull(),
    agentUpdatedAt: text(),
    /** The file that Kiki wrote to, on Paperclip's host. */
    path: text(),
    /** The directives last seen in that file. */
    written: text(),
    writtenAt: timeColumn(),
    /** When an overwritten block was put back, in milliseconds. Saved before each write. */
    restores: json().$type<number[]>().notNull(),
    /** Tries in a row that left it `pending`. */
    failures: integer().notNull().default(0),
    /** The problem for which a notice names this agent. */
    notice: json().$type<{ problem: string }>(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.agentId] })],
);
