import postgres from "postgres";
import { afterAll, describe, it, type TestContext } from "vitest";
import { numberedOrdersOn } from "../../db/reaper/nudges.ts";
import { MINUTE } from "../../src/base/time.ts";
import { realBench } from "../reaper/bench.ts";
import type { AgentOptions } from "../sandbox/paperclip/agent.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { signUp } from "../sandbox/paperclip/user.ts";
import { openTestStore } from "../support/database.ts";

const [paperclip, store] = await Promise.all([startPaperclip({ mode: "authenticated" }), openTestStore()]);
const sql = postgres(paperclip.databaseUrl, { max: 1 });
afterAll(() => Promise.all([store.close(), sql.end().then(paperclip.stop)]));
const userIdOf = async (user: typeof paperclip.user) => (await user?.request("GET", "/cli-auth/me"))?.userId;
const [keyOwner, colleague] = [
  await userIdOf(paperclip.user),
  await userIdOf(await signUp(paperclip.url, "Colleague")),
];

const SILENCE = 31 * MINUTE;

/** An issue for which the colleague is responsible, after its first run. */
async function colleaguesIssue(t: TestContext, options: AgentOptions, reaper = {}) {
  const b = await realBench(t, paperclip, store, reaper);
  // An invitation would take a browser.
  await sql`
    insert into company_memberships (company_id, principal_type, principal_id, status, membership_role)
    values (${b.company.id}, 'user', ${colleague}, 'active', 'admin')`;
  const { agent, issue } = await b.assign(
    { adapter: "claude_local", ...options },
    { responsibleUserId: colleague },
  );
  async function users(): Promise<string[]> {
    const rows =
      await sql`select responsible_user_id as id from heartbeat_runs where company_id = ${b.company.id} and started_at is not null order by created_at`;
    return [...new Set(rows.map(({ id }) => id))];
  }
  return { b, agent, issue, users };
}

describe.concurrent("on an issue for which another user is responsible", { timeout: 600_000 }, () => {
  it("parked work is nudged on their accounts, and those nudges count toward the limit", async (t) => {
    const { b, issue, users } = await colleaguesIssue(t, { script: "comment-only" }, { limit: 2 });
    for (const nudges of [1, 2]) {
      await b.blockedByPaperclip(issue);
      await b.atRest();
      await b.until(async () => (await numberedOrdersOn(b.ctx, issue.id)).length === nudges, SILENCE);
    }
    await b.blockedByPaperclip(issue);
    await b.dmShowing(/Kiki asked Builder twice/, SILENCE);
    t.expect([await users(), await b.comments(issue)]).toEqual([[colleague], []]);
  });

  it("a crashed run is retried on their accounts, and so is work that a lead reassigns", async (t) => {
    const { b, agent, issue, users } = await colleaguesIssue(t, { script: "crash" }, { limit: 1 });
    // Paperclip's own two retries would take a minute.
    await b.waitFor(async () => {
      await sql`update heartbeat_runs set scheduled_retry_at = now() where company_id = ${b.company.id} and status = 'scheduled_retry'`;
      const runs = await b.company.runs(issue.id);
      return runs.length >= 3 && runs.every(({ finishedAt }) => finishedAt);
    });
    await b.until(async () => (await numberedOrdersOn(b.ctx, issue.id)).length > 0, SILENCE);
    await b.waitFor(async () => (await agent.recordedRuns()).length > 3);
    const spare = await b.company.createAgent({ name: "Spare", script: "finish" });
    await b.press(await b.type(`/kiki status ${issue.identifier}`), "Reassign…", { agent: spare.id });
    await b.untilDone(issue);
    t.expect(await users()).toEqual([colleague]);
  });

  it("with personal accounts and no route that keeps them, a nudge gives way to a notice, and Reply… says whose are used", async (t) => {
    const { b, agent, issue, users } = await colleaguesIssue(t, {
      script: [{ do: "checkout" }],
      runtimeConfig: { heartbeat: { maxDailyRuns: 1 } },
    });
    await b.atRest();
    const connection = {
      name: "GitHub",
      transport: "mcp_remote",
      config: { url: "http://127.0.0.1:9/mcp", sourceTemplateKey: "github" },
    };
    const [{ id: applicationId }] =
      (await sql`insert into tool_applications (company_id, name, type) values (${b.company.id}, 'GitHub', 'mcp_http') returning id`) as never;
    await sql`insert into tool_connections ${sql({ ...connection, config: sql.json(connection.config) as never, uid: "github", company_id: b.company.id, application_id: applicationId })}`;
    await b.company.request("PATCH", `/agents/${agent.id}`, {
      runtimeConfig: { heartbeat: { wakeOnDemand: true } },
    });
    await agent.setScript({ whenNudged: "finish" });
    // A monitor keeps Paperclip from parking it, and passes unheeded on Kiki's clock.
    const monitor = { nextCheckAt: new Date(Date.now() + 20 * MINUTE).toISOString() };
    await b.company.updateIssue(issue.id, { status: "in_progress", executionPolicy: { monitor } });

    const dm = await b.dmShowing(/personal accounts of the person who is responsible/, SILENCE);
    t.expect([await users(), await b.comments(issue)]).toEqual([[colleague], []]);
    await b.lead.click(dm, "Reply…");
    await b.waitFor(async () =>
      /accounts of Sandbox admin, not those of Colleague/.test(b.read(await b.lead.modal())),
    );
    await b.lead.submit({ note: "Go on." });
    await b.untilDone(issue);
    t.expect(await users()).toEqual([colleague, keyOwner]);
  });
});
