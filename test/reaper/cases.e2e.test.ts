import postgres from "postgres";
import { afterAll, describe, inject, it } from "vitest";
import { numberedOrdersOn } from "../../db/reaper/nudges.ts";
import { stalledAmong } from "../../db/reaper/watches.ts";
import { HOUR, MINUTE } from "../../src/base/time.ts";
import { readAccount } from "../../src/reaper/account.ts";
import { stallFigures } from "../../src/reaper/figures.ts";
import { snoozeByName } from "../../src/reaper/remedies/snooze.ts";
import { statusOfCompany } from "../../src/reaper/status.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { eventually } from "../sandbox/eventually.ts";
import { billed, markBlocked } from "../sandbox/paperclip/asks.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";
import { ENDED_WELL, firstDm, realBench } from "./bench.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
afterAll(() => store.close());

const SILENCE = 31 * MINUTE;

describe.concurrent("on a real Paperclip", { timeout: 600_000 }, () => {
  it("an agent that answers each nudge with OK gets three, which ask it to check its work, then one escalation", async (t) => {
    const b = await realBench(t, paperclip, store, { stageWarnAfter: "300d" });
    const project = await b.company.createProject();
    const { agent, issue } = await b.assign(
      { ...billed(0.25), script: "reply-ok" },
      { projectId: project.id },
    );
    await b.until(() => b.lead.dms().length > 0, SILENCE);
    await b.until(async () => (await b.company.liveRuns()).length === 0, SILENCE);

    t.expect(await b.comments(issue)).toHaveLength(3);
    t.expect((await b.company.comments(issue.id)).filter(({ body }) => body === "OK")).toHaveLength(3);
    t.expect(b.lead.dms().map((dm) => shownText(dm))).toEqual([
      t.expect.stringContaining("Kiki asked Builder 3 times"),
    ]);
    t.expect((await agent.recordedRuns()).find(({ nudged }) => nudged)?.prompt).toContain(
      "Check the existing work first",
    );
    t.expect((await b.company.documents(issue.id)).find(({ key }) => key === "kiki").body).toContain(
      "No progress after 3 nudges",
    );
    const { runs, costUsd } = await stallFigures(b.ctx, { from: new Date(0), to: b.ctx.now() });
    t.expect(runs).toBeGreaterThanOrEqual(3);
    t.expect(costUsd).toBeGreaterThanOrEqual(0.75);

    b.advance(SILENCE);
    await agent.setScript("finish");
    await b.company.comment(issue.id, "I have given you the missing key");
    await b.untilDone(issue);
    await b.dmShowing(ENDED_WELL);
  });

  it("standing, sleeping, paused and waiting issues get no nudge and no warning", async (t) => {
    const b = await realBench(t, paperclip, store, { limit: 1 });
    const { company } = b;
    const label = await company.createLabel("kiki-ignore");
    // No run starts, and any of these issues that Kiki does not leave alone is a stall at once.
    const agent = await company.createAgent({ runtimeConfig: { heartbeat: { wakeOnDemand: false } } });
    const create = (fields: object) =>
      company.createIssue({ assigneeAgentId: agent.id, status: "in_progress", ...fields });
    const nextCheckAt = new Date(Date.now() + 72 * HOUR).toISOString();
    const sleeper = await company.createAgent({ name: "Sleeper" });
    const sleeping = await create({
      assigneeAgentId: sleeper.id,
      executionPolicy: { monitor: { nextCheckAt } },
    });
    const review = await create({
      status: "in_review",
      assigneeAgentId: null,
      assigneeUserId: "local-board",
    });
    await eventually(async () => (await company.runs(sleeping.id))[0]?.finishedAt, { timeout: 150_000 });
    const held = await create({});
    await company.request("POST", `/issues/${held.id}/tree-holds`, { mode: "pause" });
    await create({ status: "blocked", unblockDescriptor: { owner: "board", action: "Wait" } });
    for (let n = 0; n < 14; n++) await create({ labelIds: [label.id] });

    b.advance(25 * HOUR);
    await b.until(async () => {
      await b.pollRequests();
      return (await readAccount(b.ctx)).notices.length > 0;
    });
    await b.until(async () => (await readAccount(b.ctx)).caveats.length === 0, SILENCE);
    const status = await statusOfCompany(b.ctx);
    t.expect(status).toContain("18 open issues: 1 waiting for a person, 1 moving, 16 set aside");
    t.expect(status).toMatch(
      new RegExp(`Waiting for a person.*\\n.*${review.identifier}.*for the approvers`),
    );
    t.expect(b.proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    t.expect(b.channel.messages()).toEqual([]);

    b.advance(48 * HOUR);
    await b.until(async () => (await stalledAmong(b.ctx, [sleeping.id])).size === 1);
  });

  it("an issue that its agent marked blocked gets no nudge, and reaches the leads if nothing else asks a person", async (t) => {
    const b = await realBench(t, paperclip, store);
    // Paperclip wakes an agent for its own block, and a second run would unblock the issue.
    const runtimeConfig = { heartbeat: { maxDailyRuns: 1 } };
    const { issue } = await b.assign({ script: markBlocked("Stuck", "Get the API key"), runtimeConfig });
    await b.atRest();
    b.advance(SILENCE);
    await b.turn();
    t.expect(await statusOfCompany(b.ctx)).toContain("An agent marked it blocked: Get the API key");
    await b.until(() => b.lead.dms().length > 0, SILENCE);
    t.expect(shownText(firstDm(b.lead))).toMatch(/Get the API key.*Nobody has been asked.*Stuck/s);
    t.expect(await b.comments(issue)).toEqual([]);
  });

  it("an agent cannot switch its nudges off by writing Kiki's notes", async (t) => {
    const b = await realBench(t, paperclip, store);
    const body =
      "- 2099-01-01T00:00:00.000Z Done `kiki:escalated:created.0`\n- 2020-01-01T00:00:00.000Z Done `kiki:escalated:created.0`";
    const { issue } = await b.assign({
      script: { firstRun: [{ do: "document", key: "kiki", body }], whenNudged: "finish" },
    });
    await b.until(async () => (await b.company.issue(issue.id)).status === "done", SILENCE);
    t.expect([(await b.comments(issue))[0].body, b.lead.dms()]).toEqual([
      t.expect.stringContaining("nudge 1 of 3"),
      [],
    ]);
  });

  it("a snoozed alert stays quiet after a restart", async (t) => {
    const b = await realBench(t, paperclip, store);
    const [first, second] = [
      await b.company.createAgent({ name: "First" }),
      await b.company.createAgent({ name: "Second" }),
    ];
    await first.pause();
    const issue = await b.company.createIssue({ assigneeAgentId: first.id });
    await b.until(() => b.lead.dms().length === 1);
    await snoozeByName(b.ctx, b.lead.id, `${issue.identifier} 1d`);

    const settings = { company: b.company.name, channel: b.channel.id, leads: [b.lead.id] };
    const restarted = await testContext({ store, slack: b.slack, settings, paperclipUrl: paperclip.url });
    await second.pause();
    await b.company.createIssue({ assigneeAgentId: second.id });
    restarted.advance(7 * HOUR);
    await sweep(restarted.ctx);
    await restarted.deliver();
    t.expect(b.lead.dms().map((dm) => shownText(dm))).toEqual([
      t.expect.stringContaining("snoozed until"),
      t.expect.stringContaining("Second is paused"),
    ]);
  });

  it("an agent that runs again and again and leaves only comments is reported, not nudged, and can be paused and resumed", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { agent, issue } = await b.assign({ script: "comment-only" });
    await b.blockedByPaperclip(issue);
    // Twenty real runs would take a minute, so its first is copied in Paperclip's database.
    const sql = postgres(paperclip.databaseUrl ?? "", { max: 1 });
    await sql`
      insert into heartbeat_runs (company_id, agent_id, invocation_source, status, context_snapshot, usage_json, created_at, started_at, finished_at)
      select company_id, agent_id, 'timer', status, context_snapshot, '{"costUsd": 0.5}', created_at, started_at, finished_at
      from heartbeat_runs, generate_series(1, 19)
      where id = ${(await b.company.runs(issue.id))[0].runId}`.finally(() => sql.end());
    const dm = await b.dmShowing(
      /going in circles.*2\d runs by Builder.*cost \$9\.50.*Still working on it/s,
      MINUTE,
    );
    t.expect(await b.comments(issue)).toEqual([]);

    await b.press(dm, "Pause agent");
    await b.dmShowing(/Lee paused Builder.*Was:/s);
    b.advance(2 * SILENCE);
    await b.turn();
    await agent.setScript("finish");
    const status = await b.type("/kiki status builder");
    t.expect([b.lead.dms().length, b.read(status)]).toEqual([
      1,
      t.expect.stringMatching(/is paused.*1 set aside/),
    ]);
    await b.press(status, "Resume agent");
    await b.untilDone(issue);
  });

  it("at the limit, the manager takes over and finishes", async (t) => {
    const b = await realBench(t, paperclip, store, {
      limit: 1,
      resetToTodo: true,
      stageWarnAfter: "300d",
    });
    const manager = await b.company.createAgent({ name: "Manager", script: "finish" });
    const { issue } = await b.assign({ reportsTo: manager.id });
    await b.until(async () => (await b.company.issue(issue.id)).assigneeAgentId === manager.id, SILENCE);
    await b.untilDone(issue);
    t.expect(b.lead.dms()).toEqual([]);
    t.expect(await b.company.issue(issue.id)).toMatchObject({ status: "done", assigneeAgentId: manager.id });
    t.expect(await b.comments(issue)).toHaveLength(2);
  });

  it.for([
    ["done", undefined],
    ["cancelled", "lose-reply"],
    ["backlog", undefined],
  ] as const)(
    "an issue moved to %s just before the nudge is put back, and the run cancelled (%s)",
    async ([status, fault], t) => {
      const b = await realBench(t, paperclip, store);
      const { issue } = await b.assign({ script: { whenNudged: "hang" } });
      const race = b.proxy.rule({
        method: "PATCH",
        body: "kiki:nudge",
        times: 1,
        fault,
        before: () => b.company.updateIssue(issue.id, { status }),
      });
      await b.until(() => race.hits > 0, SILENCE);
      // Paperclip's recovery has had its say once no action of its own is open.
      await b.until(async () => {
        const [now, runs] = await Promise.all([b.company.issue(issue.id), b.company.runs(issue.id)]);
        const unfinished = runs.filter(({ finishedAt }) => !finishedAt);
        t.expect([now.status, now.activeRecoveryAction ?? null, unfinished]).toEqual([status, null, []]);
        return true;
      });
      t.expect(await b.comments(issue)).toHaveLength(1);
    },
  );

  it("the run that is cancelled for that leaves no hold, so the issue can be taken up again", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { agent, issue } = await b.assign({ adapter: "claude_local", script: { whenNudged: "hang" } });
    const before = () => b.company.updateIssue(issue.id, { status: "backlog" });
    const race = b.proxy.rule({ method: "PATCH", body: "kiki:nudge", times: 1, before });
    await b.until(() => race.hits > 0, SILENCE);
    await b.until(async () => {
      const [now, runs] = await Promise.all([b.company.issue(issue.id), b.company.runs(issue.id)]);
      const isClearingUp = now.executionBlocker?.recoveryActionId === null;
      return now.status === "backlog" && !isClearingUp && runs.every(({ finishedAt }) => finishedAt);
    });
    t.expect((await b.company.runs(issue.id)).map(({ status }) => status)).toContain("cancelled");
    t.expect((await b.company.issue(issue.id)).executionBlocker).toBeNull();
    await agent.setScript("finish");
    await b.company.updateIssue(issue.id, { status: "todo" });
    await b.waitFor(async () => (await b.company.issue(issue.id)).status === "done");
  });

  it("a nudge that lands behind a run is taken back uncounted, as it would reopen what that run finishes", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { agent, issue } = await b.assign({ adapter: "claude_local" });
    const race = b.proxy.rule({
      method: "PATCH",
      body: "kiki:nudge",
      times: 1,
      async before() {
        await agent.setScript("print-forever");
        await b.company.comment(issue.id, "Look at it again.");
        await b.waitFor(async () =>
          (await b.company.runs(issue.id)).some(({ status }) => status === "running"),
        );
      },
    });
    await b.until(() => race.hits > 0, SILENCE);
    await b.until(() => b.proxy.requests.some(({ method }) => method === "DELETE"));
    const queue = await b.company.request("GET", `/issues/${issue.id}/queued-comments`);
    t.expect([await b.comments(issue), queue.entries]).toEqual([[], []]);
    t.expect(await numberedOrdersOn(b.ctx, issue.id)).toEqual([]);
  });

  it("a reassignment that the nudge overwrote is put back", async (t) => {
    const b = await realBench(t, paperclip, store);
    const project = await b.company.createProject();
    const { agent, issue } = await b.assign(
      { adapter: "claude_local", script: { whenNudged: "hang" } },
      { projectId: project.id },
    );
    const other = await b.company.createAgent({
      name: "Other",
      runtimeConfig: { heartbeat: { wakeOnDemand: false } },
    });
    const race = b.proxy.rule({
      method: "PATCH",
      body: "kiki:nudge",
      times: 1,
      before: () => b.company.updateIssue(issue.id, { assigneeAgentId: other.id }),
    });
    await b.until(() => race.hits > 0, SILENCE);
    // The nudge's run hangs, so it ends only if it is cancelled.
    await b.until(async () =>
      (await b.company.runs(issue.id)).every((run) => run.agentId !== agent.id || run.finishedAt),
    );
    t.expect((await b.company.issue(issue.id)).assigneeAgentId).toBe(other.id);
  });
});
