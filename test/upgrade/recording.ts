import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import postgres from "postgres";
import type { Batch } from "../../db/backup/format.ts";
import { fingerprint } from "../../src/base/fingerprint.ts";
import { DAY, HOUR, SECOND } from "../../src/base/time.ts";
import type { Message } from "../sandbox/slack/index.ts";

export type Format = "format-1" | "format-2";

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
export async function putCompanyRows(
  databaseUrl: string,
  { paperclip, companyId }: Recording,
): Promise<void> {
  const sql = postgres(databaseUrl, { max: 1 });
  await sql`set session_replication_role = replica`;
  // An earlier test may have had the same company.
  const owned =
    await sql`select table_name from information_schema.columns join information_schema.tables using (table_schema, table_name)
    where table_schema = 'public' and table_type = 'BASE TABLE' and column_name = 'company_id'`;
  for (const table of ["companies", ...owned.map(({ table_name }) => table_name)])
    await sql`delete from ${sql(table)} where ${sql(ownerColumn(table))} = ${companyId}`;
  for (const table of Object.keys(paperclip)) {
    await sql`insert into ${sql(table)}
      select * from json_populate_recordset(null::${sql(table)}, ${JSON.stringify(paperclip[table])}::text::json)`;
  }
  await sql.end();
}

/**
 * A recording with every time in it moved to the present, so that the test does not depend on its age,
 * and with a company name of its own, so that tests can share a Paperclip. Format 1 also gets ids of its own.
 * Format 2 stored hashes of them, so only one test at a time can use it.
 */
export function readRecording(
  format: Format,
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
      .replace(/[0-9a-f]{6}(?=[0-9a-f]{2}-[0-9a-f]{4}-4[0-9a-f]{3}-)/g, (own) =>
        format === "format-1" ? tag : own,
      )
      .replace(/[UCD]\d{10}/g, (id) => renamed[id] ?? id)
      .replaceAll("ACM", letters)
      .replace(/\bAcme\b/g, `Acme ${letters}`);
  const hashes = requestsIn(backup).flatMap((json) => {
    const adapted = hashesOf(adapt(json));
    return hashesOf(json).map((hash, index) => [hash, adapted[index] ?? ""] as const);
  });
  const adaptAll = (text: string) => hashes.reduce((all, pair) => all.replaceAll(...pair), adapt(text));
  return { recording: JSON.parse(adaptAll(services)), backup: gzipSync(adaptAll(backup)) };
}

function requestsIn(backup: string): string[] {
  const batches = backup
    .trim()
    .split("\n")
    .map((line): Partial<Batch> => JSON.parse(line));
  return batches
    .filter(({ table }) => table === "requests")
    .flatMap(({ columns = [], rows = [] }) => rows.flatMap((row) => row[columns.indexOf("request")] ?? []));
}

/** A request's version and the mark that it was told, as format 2 made them. They hold a time, which has moved. */
function hashesOf(request: string): string[] {
  const { ask, words, since, addressee } = JSON.parse(request);
  return [
    fingerprint([ask, words, since, addressee?.name, addressee?.slackId]),
    fingerprint(String(since), 8),
  ];
}
