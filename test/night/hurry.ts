import postgres from "postgres";
import { SECOND } from "../../src/base/time.ts";
import { type Paperclip, startPaperclip } from "../sandbox/paperclip/server.ts";
import { wasAskedFor } from "../sandbox/paperclip/wakes.ts";
import { plantTimerRuns } from "../waste/plant.ts";

const PREPARE_STATEMENTS = new URL("prepare-statements.mjs", import.meta.url).href;

export interface HurriedPaperclip extends Paperclip {
  wasAskedFor(runId: string): Promise<boolean>;
  plantIdleRuns(companyId: string, agentId: string, count: number): Promise<void>;
}

/** A Paperclip that gets through a night in minutes. It has no settings for any of this. */
export async function startHurriedPaperclip(): Promise<HurriedPaperclip> {
  const nodeFlags = ["--import", PREPARE_STATEMENTS, "--min-semi-space-size=32"];
  const paperclip = await startPaperclip({ nodeFlags });
  const sql = postgres(paperclip.databaseUrl, { max: 1 });
  // Three frequent queries would unpack the context of every run so far.
  await sql`
    alter table heartbeat_runs alter context_snapshot set storage external;
    create index on heartbeat_runs (company_id, (context_snapshot -> 'paperclipIssue' ->> 'id'));
    create index on heartbeat_runs (company_id, coalesce(native_issue_id::text, context_snapshot ->> 'issueId'));
  `.simple();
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
  async function stop(): Promise<void> {
    clearInterval(timer);
    await sql.end();
    await paperclip.stop();
  }
  return {
    ...paperclip,
    stop,
    wasAskedFor: (runId) => wasAskedFor(sql, runId),
    plantIdleRuns: (companyId, agentId, count) => plantTimerRuns(sql, { companyId, agentId, count }),
  };
}
