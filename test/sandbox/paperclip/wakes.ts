import type { Sql } from "postgres";

/** Whether a user's call started this run, and not Paperclip or an agent. Only Paperclip's database tells. */
export async function wasAskedFor(sql: Sql, runId: string): Promise<boolean> {
  const wakes = await sql`
    select 1 from heartbeat_runs run join agent_wakeup_requests wake on wake.id = run.wakeup_request_id
    where run.id = ${runId} and wake.requested_by_actor_type = 'user'`;
  return wakes.length > 0;
}
