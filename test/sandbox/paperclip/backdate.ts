import postgres from "postgres";
import type { PaperclipAddress } from "./server.ts";

const rowsOfIssue = {
  issues: "id::text = $1",
  issue_comments: "issue_id::text = $1",
  issue_documents: "issue_id::text = $1",
  documents: "id in (select document_id from issue_documents where issue_id::text = $1)",
  issue_recovery_actions: "source_issue_id::text = $1",
  issue_thread_interactions: "issue_id::text = $1",
  heartbeat_runs: "context_snapshot ->> 'issueId' = $1",
  agent_wakeup_requests: "payload ->> 'issueId' = $1",
  activity_log: "entity_id = $1",
};

/** Paperclip's API cannot set a time, so this edits its database. Times still to come are left alone. */
export async function backdate(paperclip: PaperclipAddress, issueId: string, ms: number): Promise<void> {
  if (!paperclip.databaseUrl) throw new Error("Backdating needs SANDBOX_PAPERCLIP_DATABASE_URL");
  const sql = postgres(paperclip.databaseUrl, { max: 1 });
  try {
    for (const [table, condition] of Object.entries(rowsOfIssue)) {
      const columns = await sql`
        select column_name as name from information_schema.columns
        where table_schema = 'public' and table_name = ${table} and data_type like 'timestamp%'`;
      if (columns.length === 0) continue;
      const shifts = columns.map(
        ({ name }) =>
          `${name} = case when ${name} > now() then ${name} else ${name} - $2::float8 * interval '1 ms' end`,
      );
      await sql.unsafe(`update ${table} set ${shifts.join(", ")} where ${condition}`, [issueId, ms]);
    }
  } finally {
    await sql.end();
  }
}
