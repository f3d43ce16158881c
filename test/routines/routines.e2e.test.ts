import { afterAll, describe, inject, it } from "vitest";
import { MINUTE } from "../../src/base/time.ts";
import { reaperSettings } from "../../src/config/reaper-settings.ts";
import { listFollows } from "../../src/routines/follows.ts";
import { scanSchedules } from "../../src/routines/scan.ts";
import { readRoutinesState } from "../../src/routines/state.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { recoverCards } from "../../src/work/recover.ts";
import { budgetOf, markBlocked } from "../sandbox/paperclip/asks.ts";
import { openGate } from "../sandbox/paperclip/gate.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { wasAskedFor } from "../sandbox/paperclip/wakes.ts";
import { buttonsOf, type Message } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { routineBench } from "./bench.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
afterAll(() => store.close());

describe.concurrent("routines on a real Paperclip", { timeout: 600_000 }, () => {
  it("a nightly routine whose agent is paused gets one DM, and two presses get its job done, once", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const agent = await b.company.createAgent({ name: "Keeper", script: "finish" });
    const backup = await b.routine({ title: "Nightly backup", assigneeAgentId: agent.id });
    await b.fireUntil(backup, "done");
    await agent.pause();
    await backup.slotCame();
    const dm = await b.shown(/“Nightly backup” did not run.*Keeper is paused\. It last worked/s);
    const listed = await b.company.request<Json>("GET", `/companies/${b.company.id}`);
    const scanned = await scanSchedules(
      { paperclip: b.ctx.paperclip, policy: reaperSettings.parse({}) },
      [listed],
      [],
    );
    t.expect(scanned).toMatchObject([{ kind: "routine", name: "Nightly backup" }]);
    t.expect(b.read(await b.type("/kiki status"))).toMatch(/Nightly backup.*1 routine: 1 not working/s);

    t.expect(b.read(await b.press(dm, "Run now"))).toContain("It did not start");
    t.expect(b.read(await b.press(dm, "Resume agent"))).toMatch(/Keeper is resumed.*Run now/);
    await b.shown(/Keeper can run now/);
    const stale = structuredClone(dm);
    t.expect(b.read(await b.press(dm, "Run now"))).toContain("It has fired");
    await b.shown(/It works again/);
    t.expect(b.read(await b.press(stale, "Run now"))).toContain("did not run it again");
    t.expect(b.lead.dms().map(b.read)).toEqual([b.read(dm)]);
    t.expect(await agent.recordedRuns()).toHaveLength(2);
  });

  it("slots that leave no trace get one DM for their root, which stands until firings have worked", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const boss = await b.company.createAgent({ name: "Boss" });
    const orphan = await b.company.createAgent({ name: "Orphan", reportsTo: boss.id });
    await b.company.createAgent({ name: "Heir", script: "finish" });
    const routines = [
      await b.routine({ title: "Invoices", assigneeAgentId: orphan.id }),
      await b.routine({ title: "Payroll", assigneeAgentId: orphan.id }),
    ];
    await b.company.request("POST", `/agents/${boss.id}/terminate`, {});
    await Promise.all(routines.map((routine) => routine.slotCame()));
    for (const routine of routines) t.expect(await routine.firings()).toEqual([]);

    const dm = await b.shown(
      /“Invoices” and 1 more.*Orphan cannot run without a manager.*Payroll: It was due/s,
    );
    t.expect(b.read(await b.press(dm, "Reassign…", { Agent: /Heir/ }))).toContain("It is now with Heir");
    await b.shown(/has not run since/);
    await b.press(dm, "Run now");
    await b.shown(/It works again/);
    t.expect(b.lead.dms()).toHaveLength(1);
  });

  it("a slot that a budget stopped is told of once the budget is raised, and one that an agent gave up at once", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const agent = await b.company.createAgent({
      script: [{ do: "status", status: "cancelled", comment: "No." }],
    });
    const project = await b.company.createProject({ name: "Billing" });
    const dunning = await b.routine({ title: "Dunning", assigneeAgentId: agent.id, projectId: project.id });
    await b.company.request(
      "POST",
      `/companies/${b.company.id}/budgets/policies`,
      budgetOf("project", project.id, 1),
    );
    await b.company.spend(2, { agentId: agent.id, projectId: project.id });
    await dunning.slotCame();
    await b.waitFor(async () => (await dunning.firings())[0]?.status === "skipped");
    await b.shown(/Billing has spent.*It also stops the routine “Dunning”/s, () => b.ann.dms());
    t.expect(b.lead.dms()).toEqual([]);
    await b.company.request(
      "POST",
      `/companies/${b.company.id}/budgets/policies`,
      budgetOf("project", project.id, 90),
    );
    await b.shown(/“Dunning” has not worked yet/);

    await b.fireUntil(await b.routine({ title: "Audit", assigneeAgentId: agent.id }), "cancelled");
    await b.shown(/“Audit” was not done.*is cancelled, and no person decided that/s);
  });

  it("a routine that blocks itself five times for one reason makes one DM, whose button clears the older four", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const agent = await b.company.createAgent({ script: markBlocked("The CRM token has expired.") });
    const sync = await b.routine({ title: "Sync the CRM", assigneeAgentId: agent.id });
    const issues: Json[] = [];
    while (issues.length < 5) {
      const issue = await b.fireUntil(sync, "blocked");
      issues.push(issue);
      await b.shown(new RegExp(`${issue.identifier} Sync the CRM.*token has expired`, "s"), () =>
        b.ann.dms(),
      );
    }
    b.advance(31 * MINUTE);
    const dm = await b.shown(/4 older firings/, () => b.ann.dms());
    await b.turn();
    t.expect([b.ann.dms(), b.slack.thread(dm), b.lead.dms()]).toEqual([[dm], [], []]);

    await b.ann.click(dm, "Cancel older firings");
    const statuses = () => Promise.all(issues.map(async ({ id }) => (await b.company.issue(id)).status));
    await b.until(
      async () => (await statuses()).join() === "cancelled,cancelled,cancelled,cancelled,blocked",
    );
    await b.until(() => !/older firings/.test(b.read(dm)));
    // Paperclip's recovery may add a run of its own, which is not Kiki's doing.
    const runs = await agent.recordedRuns();
    const repeats = runs.filter((run) => runs.find(({ issueId }) => issueId === run.issueId) !== run);
    t.expect(runs.length - repeats.length).toBe(5);
    for (const { runId } of repeats) t.expect(await wasAskedFor(b.sql, runId)).toBe(false);
  });

  it("a parked firing is never nudged once a later one has its job, and firing after firing makes one DM", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const wakes = (wakeOnDemand: boolean) => ({ runtimeConfig: { heartbeat: { wakeOnDemand } } });
    const agent = await b.company.createAgent(wakes(false));
    const newsletter = await b.routine({ title: "Send the newsletter", assigneeAgentId: agent.id });
    const firings = [await newsletter.fire(), await newsletter.fire()];
    const parked = await Promise.all(firings.map(({ linkedIssueId }) => b.company.issue(linkedIssueId)));
    // The quickest way to have Paperclip park them.
    await agent.pause();
    await b.blockedByPaperclip(...parked);
    await agent.resume();
    await b.company.request("PATCH", `/agents/${agent.id}`, wakes(true));
    const gate = await openGate(t);
    await agent.setScript([gate.step]);
    const { linkedIssueId } = await newsletter.fire();
    b.advance(31 * MINUTE);
    await b.shown(/“Send the newsletter” does not finish.*2 firings in a row stalled/s);
    await gate.pass({ do: "status", status: "done", comment: "Sent." });
    await b.shown(/It works again/);

    b.advance(31 * MINUTE);
    await b.turn();
    t.expect(b.read(await b.type(`/kiki retry ${parked[0].identifier}`))).toMatch(
      /A later firing.*has done its job/,
    );
    for (const issue of parked) t.expect(await b.comments(issue)).toEqual([]);
    t.expect((await b.company.issues({ status: "done" })).map(({ id }) => id)).toEqual([linkedIssueId]);
    t.expect(b.lead.dms()).toHaveLength(1);
  });

  it("a followed routine's result comes to its channel, and so does its absence", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const revenue = b.slack.addChannel({ name: "revenue", members: [b.lead, b.mo] });
    const agent = await b.company.createAgent({
      script: [{ do: "status", status: "done", comment: "MRR is $41,200." }],
    });
    const report = await b.routine({ title: "Revenue report", assigneeAgentId: agent.id });
    const list = async (person = b.lead) => {
      const { length } = person.ephemerals();
      await person.command("/kiki routines", revenue);
      return b.waitFor(() => person.ephemerals()[length]);
    };
    const posts = (): Message[] => revenue.messages();
    t.expect(b.read(await list())).toMatch(/Revenue report.*Next: .*It has never fired/s);
    t.expect(b.read(await b.press(await list(), "Follow"))).toContain("in this channel");
    const ofMember = await list(b.mo);
    t.expect(buttonsOf(ofMember)).toEqual(["Follow"]);
    await (await b.mo.click(ofMember, "Follow")).reply(/in your DM with Kiki/);

    await b.press(await list(), "Run now");
    await b.shown(/Revenue report.* was marked done.*MRR is \$41,200/s, posts);
    await b.shown(/MRR is \$41,200/, () => b.mo.dms());
    await agent.pause();
    b.advance(1000);
    await report.fire();
    await b.shown(/No result from Revenue report.*Builder is paused/s, posts);
    t.expect(posts()).toHaveLength(3);

    const empty = await openTestStore();
    t.onTestFinished(() => empty.close());
    const anew = { ...b.ctx, db: empty.db, locks: empty.locks, memory: {} };
    await adoptMessages(anew);
    await recoverCards(anew);
    t.expect((await listFollows(anew)).map(({ placeId }) => placeId).sort()).toEqual(
      [revenue.id, b.mo.id].sort(),
    );

    await b.press(await list(), "Unfollow");
    await b.press(await list(), "Pause");
    await b.shown(/It is paused/);
    t.expect(b.read(await b.press(await list(), "Resume"))).toContain("It is resumed");
    await report.fire();
    await b.until(() => b.mo.dms().length === 4);
    t.expect(posts()).toHaveLength(3);
  });

  it("a firing's result does not wait for a subtask in the backlog", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const agent = await b.company.createAgent({
      script: [
        { do: "propose", title: "Tidy up later", parentId: "{issueId}" },
        { do: "status", status: "done", comment: "MRR is $41,200." },
      ],
    });
    const report = await b.routine({ title: "Revenue report", assigneeAgentId: agent.id });
    await b.press(await b.type("/kiki routines"), "Follow");
    await b.fireUntil(report, "done");
    await b.shown(/was marked done, but 1 subtask is open.*MRR is \$41,200.*Tidy up later/s, () => [
      ...b.channel.messages(),
      ...b.lead.dms(),
    ]);
  });

  it("a timer whose runs fail gets the DM of an agent with an issue, also on a release without routines", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const lacking = b.proxy.rule({
      path: /routines|task-drain/,
      fault: { status: 404, body: { error: "API route not found" } },
    });
    const runtimeConfig = { heartbeat: { enabled: true, intervalSec: 3600 } };
    const agent = await b.company.createAgent({
      name: "Scout",
      adapter: "claude_local",
      script: "login-expired",
      runtimeConfig,
    });
    for (let beats = 0; beats < 2; beats++) {
      await b.company.request("POST", `/agents/${agent.id}/wakeup`, { source: "timer" });
      await b.atRest();
    }
    const dm = await b.shown(/Scout cannot sign in.*Renew the login.*OAuth token has expired/s);
    await agent.setScript("idle");
    t.expect(b.read(await b.press(dm, "Retry all"))).toContain("Scout has a new run");
    await b.shown(/Its last run worked/);
    t.expect(b.lead.dms()).toHaveLength(1);
    t.expect(lacking.hits).toBeGreaterThan(0);
  });

  it("three issues that leases hold, as after Paperclip was killed, make one DM with that cause", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const agent = await b.company.createAgent({ adapter: "claude_local", script: "finish" });
    const issues = await Promise.all(
      [1, 2, 3].map(() => b.company.createIssue({ assigneeAgentId: agent.id })),
    );
    const ofCompany = b.sql`company_id = ${b.company.id}`;
    await b.waitFor(async () => {
      const released =
        await b.sql`select from environment_leases where ${ofCompany} and released_at is not null`;
      return released.length === issues.length;
    });
    await b.sql`
      with runs as (update heartbeat_runs set status = 'interrupted', error_code = 'process_lost' where ${ofCompany}),
      leases as (update environment_leases set status = 'active', released_at = null where ${ofCompany})
      update issues set status = 'in_progress', completed_at = null where ${ofCompany}`;
    b.advance(31 * MINUTE);
    await b.shown(/and 2 more issues: Paperclip has not cleared up.*lease.*No agent is at fault/s);
    t.expect(b.lead.dms()).toHaveLength(1);
    for (const issue of issues) t.expect(await b.comments(issue)).toEqual([]);
  });

  it("a first start among 50 routines, each broken in its own way, makes one list", async (t) => {
    const b = await routineBench(t, paperclip, store);
    await b.sql`
      with agents as (
        insert into agents (company_id, name, status, pause_reason)
        select ${b.company.id}, 'Agent ' || n, 'paused', 'manual' from generate_series(1, 50) as n returning id, name
      ), routines as (
        insert into routines (company_id, title, assignee_agent_id)
        select ${b.company.id}, 'Job of ' || name, id from agents returning id
      )
      insert into routine_runs (company_id, routine_id, source, status, triggered_at)
      select ${b.company.id}, id, 'schedule', 'failed', now() - interval '1 day' from routines`;
    await b.shown(/50 .*Job of Agent \d+” did not run/s);
    t.expect(b.lead.dms()).toHaveLength(1);
    t.expect(buttonsOf(await b.type("/kiki routines")).slice(-4)).toEqual([
      "Run now",
      "Pause",
      "Follow",
      "Next",
    ]);
  });

  it("what a person has paused, a merged firing and a timer that skips idle beats disturb nobody", async (t) => {
    const b = await routineBench(t, paperclip, store);
    const gate = await openGate(t);
    const agent = await b.company.createAgent({ script: [gate.step] });
    const heartbeat = { enabled: true, intervalSec: 1, skipTimerWhenNoActionableWork: true };
    const idler = await b.company.createAgent({ name: "Idler", runtimeConfig: { heartbeat } });
    const create = (title: string, more = {}) => b.routine({ title, assigneeAgentId: agent.id, ...more });
    const project = await b.company.createProject();
    const [paused, disabled] = [await create("Paused"), await create("Disabled")];
    const [resting, merged] = [await create("Resting", { projectId: project.id }), await create("Merged")];
    await b.company.request("PATCH", `/routines/${paused.id}`, { status: "paused" });
    await b.company.request("PATCH", `/routine-triggers/${disabled.triggerId}`, { enabled: false });
    await b.sql`update projects set paused_at = now(), pause_reason = 'manual' where id = ${project.id}`;
    await merged.fire();
    await Promise.all([paused.makeDue(), disabled.makeDue(), resting.slotCame(), merged.slotCame()]);
    await b.waitFor(
      async () => (await merged.firings())[0].status === "coalesced" && (await resting.firings())[0],
    );
    await b.waitFor(async () => (await b.company.request("GET", `/agents/${idler.id}`)).lastHeartbeatAt);
    await b.turn();
    t.expect(b.read(await b.type("/kiki routines"))).toMatch(/4 routines: 1 on and 3 paused.*merged with/s);
    t.expect(b.lead.dms()).toEqual([]);
    t.expect((await readRoutinesState(b.ctx)).spells).toEqual({});
  });
});
