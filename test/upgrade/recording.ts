import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import postgres from "postgres";
import { DAY, HOUR, SECOND } from "../../src/base/time.ts";
import type { Message } from "../sandbox/slack/index.ts";

type Rows = Record<string, unknown[]>;

/** What Slack and Paperclip held when a released Kiki's backup was taken. */
export interface Recording {
  at: number;
  settings: Record<string, unknown>;
  companyId: string;
  leadId: string;
  channels: { ops: string; dm: string };
  messages: Message[];
  paperclip: Rows;
}

/** All of Paperclip that Kiki's data refers to. */
const TABLES = [
  "companies",
  "company_memberships",
  "agents",
  "issues",
  "issue_comments",
  "issue_documents",
  "documents",
  "document_revisions",
  "issue_recovery_actions",
  "issue_thread_interactions",
  "agent_wakeup_requests",
  "heartbeat_runs",
  "run_identity_contexts",
  "activity_log",
];

const ownerColumn = (table: string) => (table === "companies" ? "id" : "company_id");

export async function companyRows(databaseUrl: string, companyId: string): Promise<Rows> {
  const sql = postgres(databaseUrl, { max: 1 });
  const rows: Rows = {};
  for (const table of TABLES) {
    const found =
      await sql`select to_json(t) as row from ${sql(table)} t where ${sql(ownerColumn(table))} = ${companyId}`;
    rows[table] = found.map(({ row }) => row);
  }
  await sql.end();
  return rows;
}

/** Paperclip's API cannot give an issue its id or its past, so this writes to its database. */
export async function putCompanyRows(databaseUrl: string, { paperclip }: Recording): Promise<void> {
  const sql = postgres(databaseUrl, { max: 1 });
  await sql`set session_replication_role = replica`;
  for (const table of TABLES) {
    await sql`insert into ${sql(table)}
      select * from json_populate_recordset(null::${sql(table)}, ${JSON.stringify(paperclip[table])}::text::json)`;
  }
  await sql.end();
}

/**
 * A recording with every time in it moved to the present, so that the test does not depend on its age,
 * and with a company and ids of its own, so that tests can share a Paperclip.
 */
export function readRecording(
  format: string,
  slackIds: { lead: string; ops: string; dm: string },
): { recording: Recording; backup: Buffer } {
  const [services = "", backup = ""] = ["services.json.gz", "backup.gz"].map((name) =>
    gunzipSync(readFileSync(new URL(`${format}/${name}`, import.meta.url))).toString(),
  );
  const { at, leadId, channels }: Recording = JSON.parse(services);
  const renamed = { [leadId]: slackIds.lead, [channels.ops]: slackIds.ops, [channels.dm]: slackIds.dm };
  const shift = Math.floor((Date.now() - at) / SECOND) * SECOND;
  const moved = (time: number) => (time > at - HOUR && time < at + 400 * DAY ? time + shift : time);
  const tag = crypto.randomUUID().slice(0, 6);
  const letters = tag.replace(/\d/g, (digit) => "GHIJKLMNOP"[Number(digit)] ?? "").toUpperCase();
  const adapt = (text: string) =>
    text
      .replace(/(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)/g, (_, day, gap, time) =>
        new Date(moved(Date.parse(`${day}T${time}Z`))).toISOString().slice(0, 19).replace("T", gap),
      )
      .replace(
        /(?<![\w-]|"migration":)(\d{10})(\d{3})?\b/g,
        (_, seconds, rest = "") => `${moved(seconds * SECOND) / SECOND}${rest}`,
      )
      .replace(/[0-9a-f]{6}(?=[0-9a-f]{2}-[0-9a-f]{4}-4[0-9a-f]{3}-)/g, tag)
      .replace(/[UCD]\d{10}/g, (id) => renamed[id] ?? id)
      .replaceAll("ACM", letters)
      .replace(/\bAcme\b/g, `Acme ${letters}`);
  return { recording: JSON.parse(adapt(services)), backup: gzipSync(adapt(backup)) };
}
