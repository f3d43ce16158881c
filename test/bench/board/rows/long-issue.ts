import { createLog } from "../../../../src/base/log.ts";
import { HOUR } from "../../../../src/base/time.ts";
import { Paperclip } from "../../../../src/paperclip/client.ts";
import { readCompanyFacts, readIssueFacts } from "../../../../src/reaper/facts.ts";
import { duration, type Figure } from "../figures.ts";
import type { Stage } from "../stage.ts";

const COMMENTS = 5000;
const RUNS = 2000;

/** All that the reaper reads of one issue, as it grows. Paperclip cannot page an issue's runs. */
export async function longIssue(stage: Stage): Promise<Figure[]> {
  const { board, sql } = stage;
  const { company, owner } = board;
  const issues = await board.seed({ count: 1, status: "in_progress", assignees: [owner] });
  const id = issues[0]?.id ?? "";
  const held = { comments: 0, runs: 0 };

  async function addComments(count: number): Promise<void> {
    await sql`
      with added as (
        insert into issue_comments (company_id, issue_id, author_agent_id, body, created_at)
        select ${company.id}, ${id}, ${owner.id}, 'Still at it: ' || md5(random()::text),
          now() - n * interval '1 minute'
        from generate_series(0, ${count}::int - 1) as n returning id, created_at)
      insert into activity_log
        (company_id, actor_type, actor_id, agent_id, action, entity_type, entity_id, details, created_at)
      select ${company.id}, 'agent', ${owner.id}::text, ${owner.id}, 'issue.comment_added', 'issue', ${id}::text,
        jsonb_build_object('commentId', id), created_at from added`;
    held.comments += count;
  }
  // As in real runs, the liveness is set. Otherwise each read has Paperclip fill some in, which changes the list.
  async function addRuns(count: number): Promise<void> {
    await sql`
      insert into heartbeat_runs
        (company_id, agent_id, status, liveness_state, context_snapshot, created_at, started_at, finished_at)
      select ${company.id}, ${owner.id}, 'succeeded', 'advanced', jsonb_build_object('issueId', ${id}::text), at, at, at
      from generate_series(0, ${count}::int - 1) as n, lateral (select now() - n * interval '2 minutes' as at) as run`;
    held.runs += count;
  }

  const proxy = await stage.openProxy();
  const paperclip = new Paperclip({ url: proxy.url, log: createLog({ level: "warn", secrets: [] }) });
  const companyFacts = await readCompanyFacts(paperclip, company.id);
  async function read(work: string): Promise<Figure> {
    const [from, began] = [proxy.requests.length, performance.now()];
    const facts = await readIssueFacts(paperclip, companyFacts, id, { now: new Date(), hungAfter: HOUR });
    const ms = performance.now() - began;
    if (facts?.comments.length !== held.comments || facts.runs.length !== held.runs)
      throw new Error(`Kiki read ${facts?.comments.length} comments and ${facts?.runs.length} runs.`);
    const bytes = proxy.requests.slice(from).reduce((sum, { responseBytes }) => sum + responseBytes, 0);
    return { work, figure: `${(bytes / 1000).toFixed(1)} kB, ${duration(ms)}` };
  }

  await addComments(COMMENTS);
  await addRuns(RUNS);
  await sql`analyze issue_comments, activity_log, heartbeat_runs`;
  const figures = [await read(`Reading an issue with ${COMMENTS} comments and ${RUNS} runs`)];
  await addComments(1);
  figures.push(await read("… again, after a new comment"));
  await addRuns(1);
  figures.push(await read("… again, after a new run"));
  await board.hide(issues);
  return figures;
}
