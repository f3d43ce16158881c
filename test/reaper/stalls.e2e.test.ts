import postgres from "postgres";
import { afterAll, describe, inject, it } from "vitest";
import { numberedOrdersOn } from "../../db/reaper/nudges.ts";
import { HOUR, MINUTE, SECOND } from "../../src/base/time.ts";
import { runKiki } from "../sandbox/kiki-process.ts";
import { askQuestions, budgetOf, question } from "../sandbox/paperclip/asks.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { planFor, quotaSpent } from "../sandbox/paperclip/script.ts";
import { buttonsOf } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { ENDED_WELL, realBench } from "./bench.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
afterAll(() => store.close());

const SILENCE = 31 * MINUTE;
const CLAUDE = { adapter: "claude_local" } as const;

/** By a person, as Paperclip can skip the reviewer's wake while the run that handed over is still ending. */
async function sendToReview(company: Company, reviewer: { id: string }) {
  const stages = [{ type: "review", participants: [{ type: "agent", agentId: reviewer.id }] }];
  const { id: assigneeAgentId } = await company.createAgent(CLAUDE);
  const issue = await company.createIssue({
    assigneeAgentId,
    status: "backlog",
    executionPolicy: { stages },
  });
  await company.updateIssue(issue.id, { status: "in_review" });
  return issue;
}

describe.concurrent("between issues", { timeout: 600_000 }, () => {
  it("a cancelled blocker, one in the backlog, a circle and released work each get one notice, whose button frees them", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { company } = b;
    const worker = await company.createAgent({ name: "Worker", script: "finish" });
    const blocked = (title: string, blocker: Json, fields = {}) =>
      company.createIssue({
        title,
        status: "blocked",
        assigneeAgentId: worker.id,
        blockedByIssueIds: [blocker.id],
        ...fields,
      });
    const dropped = await company.createIssue({ title: "Old API" });
    const afterDropped = await blocked("Checkout", dropped);
    const further = await blocked("Launch", afterDropped, { priority: "critical" });
    await company.updateIssue(dropped.id, { status: "cancelled" });
    const shelved = await company.createIssue({ title: "Schema", status: "backlog" });
    const afterShelved = await blocked("Reports", shelved);
    const hidden = await company.createIssue({ title: "Secret" });
    const needless = await blocked("Needless", hidden);
    await company.updateIssue(hidden.id, { hiddenAt: new Date().toISOString() });
    const parent = await company.createIssue({ title: "Epic" });
    const child = await blocked("Part", parent, { parentId: parent.id });
    const released = (
      await b.assign({
        name: "Quitter",
        script: [{ do: "comment", body: "Not my field." }, ...planFor("release").normally],
      })
    ).issue;

    const deadEnd = await b.dmShowing(
      /Critical.*Checkout: blocked by .*Old API.*was cancelled.* waits for this/s,
      SILENCE,
    );
    const backlog = await b.dmShowing(/Reports: blocked by .*is in the backlog/);
    const unseen = await b.dmShowing(/Needless: blocked by .*is hidden/);
    const circle = await b.dmShowing(
      new RegExp(
        `${child.identifier} is blocked by ${parent.identifier}; ${parent.identifier} waits for its child`,
      ),
    );
    const nobodys = await b.dmShowing(/nobody is assigned.*An agent gave it up.*Not my field/s);
    t.expect(b.writes()).toEqual([]);
    t.expect(b.read(await b.type("/kiki status"))).toContain("7 open issues: 7 stalled.");
    t.expect(b.read(await b.type(`/kiki status ${further.identifier}`, b.mo))).toMatch(
      new RegExp(`Stalled.*The next move is on .?${afterDropped.identifier}.*ask a lead: @?Lee`, "s"),
    );
    const env = { PAPERCLIP_URL: b.proxy.url };
    const scan = JSON.parse(
      (await runKiki(["scan", "--company", company.name, "--silent-after", "1s", "--json"], { env })).stdout,
    );
    t.expect(scan.stalls.map(({ cause }: Json) => cause).sort()).toEqual([
      "dead_end",
      "dead_end",
      "dead_end",
      "deadlock",
      "unassigned",
    ]);
    t.expect([scan.counts.stalled, b.writes()]).toEqual([7, []]);

    t.expect(b.read(await b.press(deadEnd, "Remove blocker"))).toContain("It no longer waits for");
    await b.press(backlog, "Start blocker…", { agent: worker.id });
    await b.press(unseen, "Cancel issue");
    await b.press(circle, "Remove blocker");
    await b.press(nobodys, "Assign…", { agent: worker.id, note: "Begin with the tests." });
    await b.untilDone(afterDropped, further, shelved, afterShelved, child, released);
    t.expect((await company.issue(needless.id)).status).toBe("cancelled");
    t.expect((await b.comments(released))[0].body).toMatch(/`Lee` has assigned.*Begin with the tests\./s);
    await b.dmShowing(/Lee removed the blocker.*Was: .*Checkout/s);
    t.expect(b.lead.dms().map(buttonsOf)).toEqual([[], [], [], [], []]);
  });
});

describe.concurrent("a provider that refuses", { timeout: 600_000 }, () => {
  it("three agents with one expired login get one notice, and Retry all tries one before the rest", async (t) => {
    const b = await realBench(t, paperclip, store, { limit: 1 });
    const manager = await b.company.createAgent({ name: "Manager" });
    const all = await Promise.all(
      ["Ada", "Bo", "Cy"].map((name) =>
        b.assign({ name, ...CLAUDE, script: "login-expired", reportsTo: manager.id }),
      ),
    );
    // While Paperclip has a retry of its own scheduled, Kiki starts that and writes no comment.
    const asked = async () =>
      (await Promise.all(all.map(({ issue }) => b.comments(issue)))).flat().length +
      b.writes().filter((write) => write === "retry-now").length;
    const dm = await b.dmShowing(/Ada, Bo and Cy cannot sign in.*OAuth token has expired/s, MINUTE);
    t.expect(await asked()).toBe(0);

    t.expect(b.read(await b.press(dm, "Retry all"))).toContain(
      "If that works, Kiki retries the other 2 issues",
    );
    await b.until(
      () => b.slack.thread(dm).some((reply) => b.read(reply).includes("needs you again")),
      10 * SECOND,
    );
    await b.turn();
    // If that retry begins by itself as Kiki tries the issue, Kiki has nothing to write.
    t.expect(await asked()).toBeLessThanOrEqual(1);
    t.expect(
      (await Promise.all(all.map(({ issue }) => numberedOrdersOn(b.ctx, issue.id)))).flat(),
    ).toHaveLength(1);

    for (const { agent } of all) await agent.setScript("finish");
    await b.press(dm, "Retry all");
    await b.untilDone(...all.map(({ issue }) => issue));
    await b.dmShowing(ENDED_WELL);
    t.expect([b.lead.dms().length, await manager.recordedRuns()]).toEqual([1, []]);
  });

  it("a spent quota gets one notice with its reset, no nudge before it, and its work resumes after it", async (t) => {
    const b = await realBench(t, paperclip, store, { hungAfter: "4h" });
    const script = [quotaSpent(new Date(Date.now() + 5 * HOUR))];
    const all = await Promise.all(["Ada", "Bo"].map((name) => b.assign({ name, ...CLAUDE, script })));
    for (const { issue } of all)
      await b.waitFor(async () => (await b.company.issue(issue.id)).scheduledRetry);
    b.advance(SILENCE);
    await b.dmShowing(/Ada and Bo hit the provider's usage limit.*It resets .*Kiki will try again/s);
    for (const { agent } of all) await agent.setScript("finish");
    b.advance(4 * HOUR);
    await b.turn();
    t.expect(b.writes()).toEqual([]);

    b.advance(35 * MINUTE);
    // Kiki's clock is now so far ahead of Paperclip's that any run would look hung.
    b.ctx.company.reaper.hungAfter = 24 * HOUR;
    await b.turn();
    t.expect(b.writes()).toHaveLength(1);
    await b.untilDone(...all.map(({ issue }) => issue));
    await b.dmShowing(ENDED_WELL);
    t.expect(b.lead.dms()).toHaveLength(1);
    // A comment would have made a second run, which reopens the issue.
    for (const { agent, issue } of all) {
      await b.waitFor(async () => (await b.company.runs(issue.id)).every(({ finishedAt }) => finishedAt));
      t.expect([(await agent.recordedRuns()).length, await b.comments(issue)]).toEqual([2, []]);
    }
  });
});

describe.concurrent("what a nudge must not undo", { timeout: 600_000 }, () => {
  it("a run that a person stopped stays stopped, until a lead retries it", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { agent, issue } = await b.assign({ ...CLAUDE, script: "hang", midRun: true });
    await b.company.request(
      "POST",
      `/heartbeat-runs/${(await b.company.runs(issue.id))[0].runId}/cancel`,
      {},
    );
    await agent.setScript("finish");
    await b.turn();
    b.advance(3 * HOUR);
    await b.turn();
    t.expect(b.read(await b.type("/kiki status"))).toMatch(/1 set aside.*A person stopped its run/s);
    t.expect([b.writes(), b.lead.dms()]).toEqual([[], []]);

    await b.waitFor(async () => !(await b.company.issue(issue.id)).executionBlocker);
    await b.type(`/kiki retry ${issue.identifier}`);
    await b.untilDone(issue);
  });

  it("a pending review stage is woken, never commented on or handed over, and survives a reply", async (t) => {
    const b = await realBench(t, paperclip, store, { limit: 1, resetToTodo: true });
    const manager = await b.company.createAgent({ name: "Manager" });
    const reviewer = await b.company.createAgent({ name: "Reviewer", ...CLAUDE, reportsTo: manager.id });
    const issue = await sendToReview(b.company, reviewer);
    await b.blockedByPaperclip(issue);

    const dm = await b.dmShowing(/no progress from Reviewer.*asked Reviewer once/s, SILENCE);
    t.expect(buttonsOf(dm)).not.toContain("Reassign…");
    t.expect(await b.company.issue(issue.id)).toMatchObject({
      assigneeAgentId: reviewer.id,
      executionState: { status: "pending" },
    });

    await b.atRest();
    await reviewer.setScript([{ do: "status", status: "done", comment: "Approved." }]);
    const reply = await b.press(dm, "Reply…", { note: "Only check the totals." });
    t.expect(b.read(reply)).toMatch(/your words are in the issue's document/);
    await b.untilDone(issue);
    t.expect((await b.company.issue(issue.id)).executionState.status).toBe("completed");
    t.expect((await reviewer.recordedRuns()).map(({ prompt }) => prompt).join()).toContain(
      "Only check the totals.",
    );
    t.expect((await b.company.documents(issue.id)).find(({ key }) => key === "kiki").body).toContain(
      "Only check the totals.",
    );
    t.expect(await b.comments(issue)).toEqual([]);
  });

  it("a reviewer whose wake Paperclip skipped is woken, and decides", async (t) => {
    const b = await realBench(t, paperclip, store);
    const wakes = (wakeOnDemand: boolean) => ({ runtimeConfig: { heartbeat: { wakeOnDemand } } });
    const script = [{ do: "status" as const, status: "done", comment: "Approved." }];
    const reviewer = await b.company.createAgent({ name: "Reviewer", ...CLAUDE, script, ...wakes(false) });
    const issue = await sendToReview(b.company, reviewer);
    const asked = () => b.company.request("GET", `/issues/${issue.id}/diagnostics/wakes`);
    await b.waitFor(async () => (await asked()).events.some(({ status }: Json) => status === "skipped"));
    await b.company.request("PATCH", `/agents/${reviewer.id}`, wakes(true));
    await b.until(() => b.writes().length > 0, SILENCE);
    await b.untilDone(issue);
    t.expect((await b.company.issue(issue.id)).executionState.status).toBe("completed");
  });

  it("a reviewer that stopped midway reaches the leads, with no button that would skip the review", async (t) => {
    const b = await realBench(t, paperclip, store);
    const reviewer = await b.company.createAgent({ name: "Reviewer", script: "crash" });
    const issue = await sendToReview(b.company, reviewer);
    // A clock that jumps would outrun Paperclip, which can take seconds to place its hold.
    await b.waitFor(async () => (await b.company.issue(issue.id)).executionBlocker?.recoveryActionId);
    const dm = await b.dmShowing(/Reviewer stopped midway.*decide the review there/s, MINUTE);
    t.expect(buttonsOf(dm).join()).not.toMatch(/Say what|Reassign|Retry/);
    t.expect([(await b.company.issue(issue.id)).executionState.status, b.writes()]).toEqual(["pending", []]);
  });

  it("Reply… offers a pending question instead of expiring it", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { issue } = await b.asking(askQuestions([question("Blue or green?", ["Blue", "Green"])]));
    const status = await b.type(`/kiki status ${issue.identifier}`);
    await b.pollRequests();
    t.expect(buttonsOf(await b.press(status, "Reply…"))).toContain("Green");
    t.expect([b.writes(), (await b.interactionOn(issue)).status]).toEqual([[], "pending"]);
  });
});

describe.concurrent("an agent in trouble", { timeout: 600_000 }, () => {
  it("its last words are quoted, and a reply reaches it once, through an outage and a lost answer", async (t) => {
    const b = await realBench(t, paperclip, store, { limit: 0 });
    const asks = "Blue logo or green? I cannot go on until you say.";
    const script = { firstRun: [{ do: "comment" as const, body: asks }], whenNudged: "finish" as const };
    const { agent, issue } = await b.assign({ name: "Designer", ...CLAUDE, script });
    const dm = await b.dmShowing(/no progress from Designer.*Blue logo or green\? I cannot go on/s, SILENCE);

    const down = b.proxy.rule({ fault: "reset" });
    t.expect(b.read(await b.press(dm, "Reply…", { note: "Green, please." }))).toContain("saved your words");
    down.remove();
    b.proxy.rule({ method: "PATCH", times: 1, fault: "lose-reply" });
    await b.dmShowing(/Your words are on the issue/);
    await b.untilDone(issue);
    t.expect(await b.comments(issue)).toHaveLength(1);
    t.expect((await agent.recordedRuns()).find(({ nudged }) => nudged)?.prompt).toMatch(
      /Lee.*Green, please\./s,
    );
  });

  it("one form gives all of a paused agent's issues to another, with a note for each", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { company } = b;
    const resting = await company.createAgent({ name: "Resting" });
    const spare = await company.createAgent({ name: "Spare", ...CLAUDE, script: "finish" });
    await resting.pause();
    const issues = await Promise.all([1, 2].map(() => company.createIssue({ assigneeAgentId: resting.id })));
    const dm = await b.dmShowing(/and 1 more issue: Resting is paused/);
    await b.blockedByPaperclip(...issues);
    await b.press(dm, "Reassign…", { agent: spare.id, note: "Start with the tests." });
    await b.untilDone(...issues);
    const runs = await spare.recordedRuns();
    for (const { id } of issues)
      t.expect(runs.find(({ issueId }) => issueId === id)?.prompt).toContain("Start with the tests.");
  });

  it("a paused agent's three issues share one notice, and all move after Resume agent", async (t) => {
    const b = await realBench(t, paperclip, store);
    const agent = await b.company.createAgent({ name: "Napper", script: "finish" });
    await agent.pause();
    const issues = await Promise.all(
      [1, 2, 3].map(() => b.company.createIssue({ assigneeAgentId: agent.id })),
    );
    const dm = await b.dmShowing(/and 2 more issues: Napper is paused/);
    await (await b.mo.click(dm, "Resume agent")).reply(/nothing was changed/);
    await b.press(dm, "Resume agent");
    await b.untilDone(...issues);
    await b.dmShowing(/Lee resumed Napper.*Was:/s);
    t.expect(b.lead.dms()).toHaveLength(1);
  });

  it("a queued run is listed under the hung one, neither is woken, and Stop run and retry frees both", async (t) => {
    const b = await realBench(t, paperclip, store, { hungAfter: "1h" });
    const runtimeConfig = { heartbeat: { maxConcurrentRuns: 1 } };
    const script = [{ do: "print" as const, text: "Running the migration" }, { do: "hang" as const }];
    const { agent, issue } = await b.assign({ ...CLAUDE, script, runtimeConfig, midRun: true });
    const queued = await b.company.createIssue({ assigneeAgentId: agent.id });
    await b.waitFor(async () => (await b.company.runs(queued.id))[0]);
    b.advance(2 * HOUR);
    const dm = await b.dmShowing(
      /1 more issue: Builder's run hangs.*waits for that run.*Running the migration/s,
      5 * MINUTE,
    );
    const stale = structuredClone(dm);
    t.expect([b.writes(), b.lead.dms().length]).toEqual([[], 1]);

    await agent.setScript("finish");
    t.expect(b.read(await b.press(dm, "Stop run and retry"))).toContain("The run is stopped");
    await b.untilDone(issue, queued);
    t.expect(b.read(await b.press(stale, "Stop run and retry"))).toContain("nothing was stopped");
  });

  it("a crashed process waits for a person's word, and the form shows its output without secrets", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { agent, issue } = await b.assign({
      script: [{ do: "crash", text: "Push failed, DEPLOY_TOKEN=abc123def456" }],
    });
    const dm = await b.dmShowing(/Builder stopped midway.*Push failed/s);
    await agent.setScript("finish");
    await b.lead.click(dm, "Say what the run did…");
    await b.waitFor(async () => /Its last output.*Push failed/s.test(b.read(await b.lead.modal())));
    t.expect(b.read(dm) + b.read(await b.lead.modal())).not.toContain("abc123def456");
    await b.lead.submit({ outcome: "not_performed", evidence: "Nothing was pushed" });
    await b.untilDone(issue);
  });

  it("one word from a person lifts both holds that Paperclip recorded for a run", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { agent, issue } = await b.assign({ script: "crash" });
    await b.blockedByPaperclip(issue);
    // Its timers do this in a race that a test cannot bring about.
    const sql = postgres(paperclip.databaseUrl ?? "", { max: 1 });
    const copies = await sql`
      insert into issue_recovery_actions
      select (jsonb_populate_record(hold, jsonb_build_object('id', gen_random_uuid()))).*
      from issue_recovery_actions hold where source_issue_id = ${issue.id}`.finally(() => sql.end());
    t.expect(copies.count).toBeGreaterThan(0);
    const dm = await b.dmShowing(/Builder stopped midway/);
    await agent.setScript("finish");
    const reply = await b.press(dm, "Say what the run did…", { outcome: "mixed", evidence: "I looked" });
    t.expect(b.read(reply)).toContain("Paperclip lets the work go on");
    await b.untilDone(issue);
  });

  it("a daily cap and a terminated manager are named, and Reassign… moves their work", async (t) => {
    const b = await realBench(t, paperclip, store, { hungAfter: "1s" });
    const { company } = b;
    const boss = await company.createAgent({ name: "Boss" });
    const spare = await company.createAgent({ name: "Spare", script: "finish" });
    const orphan = await company.createAgent({ name: "Orphan", reportsTo: boss.id });
    const capped = await company.createAgent({
      name: "Capped",
      runtimeConfig: { heartbeat: { maxDailyRuns: 0 } },
    });
    await orphan.pause();
    const first = await company.createIssue({ assigneeAgentId: orphan.id });
    const second = await company.createIssue({ assigneeAgentId: capped.id });
    await b.dmShowing(/Orphan is paused/);
    await b.blockedByPaperclip(first);
    await company.request("PATCH", `/agents/${orphan.id}`, {
      runtimeConfig: { heartbeat: { maxDailyRuns: 0 } },
    });
    await orphan.resume();
    await company.request("POST", `/agents/${boss.id}/terminate`, {});
    const dms = [
      await b.dmShowing(/Orphan cannot run without a manager/),
      await b.dmShowing(/Capped has reached its daily limit.*It can run again/s, SILENCE),
    ];
    t.expect([b.writes(), b.lead.dms().length]).toEqual([[], 2]);
    for (const dm of dms) await b.press(dm, "Reassign…", { agent: spare.id });
    await b.untilDone(first, second);
  });

  it("work that a budget's stop cut off is no stall, and is restarted once the budget is raised in Paperclip", async (t) => {
    const b = await realBench(t, paperclip, store);
    const { company } = b;
    const project = await company.createProject();
    const setBudget = (usd: number) =>
      company.request(
        "POST",
        `/companies/${company.id}/budgets/policies`,
        budgetOf("project", project.id, usd),
      );
    await setBudget(1);
    const cutOff = await b.assign(
      { ...CLAUDE, script: [{ do: "checkout" }, { do: "hang" }], midRun: true },
      { projectId: project.id },
    );
    await company.spend(2, { agentId: cutOff.agent.id, projectId: project.id });
    await b.until(async () =>
      /1 waiting for a person.*has spent \$[\d.]+ of its \$[\d.]+/s.test(
        b.read(await b.type("/kiki status")),
      ),
    );
    await b.atRest();
    await b.turn();

    await cutOff.agent.setScript("finish");
    await setBudget(50);
    await b.untilDone(cutOff.issue);
    t.expect(b.lead.dms()).toEqual([]);
  });
});
