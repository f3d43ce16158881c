import type { Sql } from "postgres";
import type { Step } from "../sandbox/paperclip/script.ts";

/** Files the next issue for itself, and closes its own. */
export const fileTheNext: Step[] = [
  { do: "checkout" },
  {
    do: "propose",
    title: "Tidy up some more",
    status: "todo",
    assigneeAgentId: "{agentId}",
    allowDuplicate: true,
  },
  { do: "status", status: "done", comment: "Filed a follow-up." },
];

/** A timer that will not beat during a test. */
export const TIMER = { enabled: true, intervalSec: 86_400, maxConcurrentRuns: 3 };

interface Runs {
  companyId: string;
  agentId: string;
  count: number;
  /** Each of them wrote on this issue. */
  wroteOn?: string;
}

/** A timer beats at most every 10 s, so a day of its runs is written into Paperclip's database. */
export async function plantTimerRuns(sql: Sql, { companyId, agentId, count, wroteOn }: Runs): Promise<void> {
  const usage = { inputTokens: 9000, outputTokens: 1000, costUsd: 2, billingType: "subscription_included" };
  await sql.begin(async (tx) => {
    const runs = await tx`
      insert into heartbeat_runs (company_id, agent_id, invocation_source, status, usage_json, created_at, started_at, finished_at)
      select ${companyId}, ${agentId}, 'timer', 'succeeded', ${tx.json(usage)}, at, at, at
      from generate_series(1, ${count}::int) n, lateral (select now() - n * interval '1 ms' as at) times
      returning id`;
    for (const { id } of wroteOn ? runs : [])
      await tx`
        insert into activity_log (company_id, actor_type, actor_id, action, entity_type, entity_id, agent_id, run_id)
        values (${companyId}, 'agent', ${agentId}, 'issue.comment_added', 'issue', ${wroteOn ?? ""}, ${agentId}, ${id})`;
    await tx`update agents set last_heartbeat_at = now() where id = ${agentId}`;
  });
}
