import type { Sql } from "postgres";
import { MINUTE } from "../../../src/base/time.ts";
import type { Agent } from "../../sandbox/paperclip/agent.ts";
import { type Company, createCompany } from "../../sandbox/paperclip/company.ts";
import type { PaperclipAddress } from "../../sandbox/paperclip/server.ts";

const WORKERS = 20;
/** Longer than the 1,200 characters that a list shows, so that a page is as heavy as it gets. */
const DESCRIPTION = "Totals in the cart are rounded twice, so an invoice can be a cent off. ".repeat(18);

export interface Seeded {
  id: string;
  identifier: string;
}

interface Batch {
  count: number;
  status: string;
  /** They take turns. */
  assignees?: Agent[];
  author?: Agent;
  /** Default: two minutes ago, which is neither news nor a stall. */
  at?: Date;
}

/** A company whose issues are written straight into Paperclip's database, so that no run starts. */
export class Board {
  private constructor(
    private readonly sql: Sql,
    readonly company: Company,
    readonly owner: Agent,
    readonly workers: Agent[],
    readonly size: number,
    private readonly projectId: string,
  ) {}

  static async open(paperclip: PaperclipAddress, sql: Sql, size: number): Promise<Board> {
    const company = await createCompany(paperclip);
    const project = await company.createProject({ name: "Website" });
    const owner = await company.createAgent({ name: "Product Owner" });
    const workers = await hire(company, "Builder", WORKERS);
    const board = new Board(sql, company, owner, workers, size, project.id);
    await board.seed({ count: size, status: "todo", assignees: workers });
    await sql`vacuum analyze`;
    return board;
  }

  async seed({ count, status, assignees = [], author, at = ago(2 * MINUTE) }: Batch): Promise<Seeded[]> {
    const { sql, company } = this;
    const agentIds = assignees.map(({ id }) => id).join();
    return sql<Seeded[]>`
      with counter as (
        update companies set issue_counter = issue_counter + ${count} where id = ${company.id}
        returning issue_counter - ${count} + 1 as first, issue_counter as last
      ), made as (
        insert into issues (company_id, project_id, issue_number, identifier, title, description, status,
          assignee_agent_id, created_by_agent_id, responsible_user_id, created_at, updated_at)
        select ${company.id}, ${this.projectId}, n, ${company.issuePrefix} || '-' || n, 'Task ' || n,
          ${DESCRIPTION}, ${status},
          (string_to_array(${agentIds}, ','))[1 + n % ${assignees.length || 1}]::uuid,
          ${author?.id ?? null}, 'local-board', ${at}, ${at}
        from counter, generate_series(first, last) as n
        returning *
      ), logged as (
        insert into activity_log
          (company_id, actor_type, actor_id, agent_id, action, entity_type, entity_id, details, created_at)
        select company_id, ${author ? "agent" : "user"}, ${author?.id ?? "local-board"}, created_by_agent_id,
          'issue.created', 'issue', id, jsonb_build_object('title', title, 'status', status), created_at
        from made
      )
      select id, identifier from made order by issue_number`;
  }

  /** Takes a row's own issues off the board again. */
  async hide(issues: Seeded[]): Promise<void> {
    const { sql } = this;
    await sql`update issues set hidden_at = now() where id in ${sql(issues.map(({ id }) => id))}`;
  }

  /**
   * Puts every assigned issue back in `todo`, last touched `ms` ago. An earlier row's nudges go back in time
   * too, or the next Kiki would find them and count them against its hour.
   */
  async silence(ms = 2 * MINUTE): Promise<void> {
    const { sql, company } = this;
    await sql`
      with moved as (
        update issues set status = 'todo', created_at = ${ago(ms)}, updated_at = ${ago(ms)}
        where company_id = ${company.id} and assignee_agent_id in ${sql(this.workers.map(({ id }) => id))}
        returning id
      ), said as (
        update issue_comments set created_at = ${ago(ms)} where issue_id in (select id from moved)
      ), ran as (
        update heartbeat_runs set created_at = ${ago(ms)}, started_at = ${ago(ms)}, finished_at = ${ago(ms)}
        where context_snapshot ->> 'issueId' in (select id::text from moved)
      )
      update activity_log set created_at = ${ago(ms)} where entity_id in (select id::text from moved)`;
    await sql`vacuum analyze issues, activity_log`;
  }
}

export async function hire(company: Company, title: string, count: number): Promise<Agent[]> {
  const agents: Agent[] = [];
  while (agents.length < count)
    agents.push(await company.createAgent({ name: `${title} ${agents.length + 1}`, script: "finish" }));
  return agents;
}

export function ago(ms: number): Date {
  return new Date(Date.now() - ms);
}
