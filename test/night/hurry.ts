import postgres from "postgres";
import { SECOND } from "../../src/base/time.ts";

/** Paperclip has no settings for either, so this edits its database. Returns what stops it. */
export function hurryPaperclip(databaseUrl: string): () => Promise<void> {
  const sql = postgres(databaseUrl, { max: 1 });
  const timer = setInterval(async () => {
    // Its 30 s before the retry of a crash would be an hour of this night.
    await sql`
      update heartbeat_runs retry set scheduled_retry_at = now() from heartbeat_runs failed
      where retry.status = 'scheduled_retry' and retry.scheduled_retry_at > now()
        and retry.scheduled_retry_at < retry.created_at + interval '31 s'
        and failed.id = retry.retry_of_run_id and failed.error_code <> 'provider_quota'`;
    // It would start git for each issue's folder every 10 s, to see whether that can be deleted.
    await sql`update execution_workspaces set source_issue_id = null where source_issue_id is not null`;
  }, 2 * SECOND);
  return () => {
    clearInterval(timer);
    return sql.end();
  };
}
