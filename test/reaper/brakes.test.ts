import { describe, expect, it, vi } from "vitest";
import { findWatch } from "../../db/reaper/watches.ts";
import { messages } from "../../db/schema/messages.ts";
import { snoozes } from "../../db/schema/reaper.ts";
import { Board } from "../../src/board/board.ts";
import { standingNotices } from "../../src/notices/notices.ts";
import { releaseNudges } from "../../src/reaper/nudge-limit.ts";
import {
  agentsPausedByLeads,
  pauseReaper,
  recoverPausedAgents,
  resumeReaper,
} from "../../src/reaper/pause.ts";
import { retryIssue } from "../../src/reaper/remedies/retry.ts";
import { retryAll } from "../../src/reaper/remedies/retry-all.ts";
import { pauseAgent } from "../../src/reaper/remedies/runs.ts";
import { readSnooze, snoozeByName } from "../../src/reaper/remedies/snooze.ts";
import { recoverSnoozes } from "../../src/reaper/snoozes.ts";
import { statusOfCompany } from "../../src/reaper/status.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { reassignIssues } from "../../src/steering/forms.ts";
import { buttonsOf, shownText } from "../sandbox/slack/index.ts";
import { press } from "../support/press.ts";
import { firstDm } from "./bench.ts";
import { span, timelines } from "./timeline.ts";

const timeline = await timelines();

async function crowded(agents: number, issues: number, age: string, reaper = {}) {
  const t = await timeline(reaper);
  for (let n = 0; n < agents; n++) t.board.addAgent();
  for (let n = 0; n < issues; n++) t.board.addIssue(t.board.agents[n % agents], { age: span(age) });
  return { ...t, nudges: () => t.board.issues.flatMap(t.asked).length };
}

describe("the brakes", { timeout: 240_000 }, () => {
  it("nudges each agent once in a sweep, by priority and then age", async () => {
    const t = await timeline();
    const agent = t.board.addAgent({ answer: "finish" });
    for (const [age, priority] of [
      ["2h", "low"],
      ["1h", "high"],
      ["3h", "low"],
    ] as const)
      t.board.addIssue(agent, { age: span(age), priority });
    const done = async () => {
      await t.after("1m");
      return t.board.issues.filter(({ status }) => status === "done").map(({ identifier }) => identifier);
    };
    expect([await done(), await done()]).toEqual([["ACM-2"], ["ACM-2", "ACM-3"]]);
  });

  it("meets 200 recent stalls with the hourly cap and one notice, from which a lead can allow more", async () => {
    const t = await crowded(50, 200, "2h");
    for (const issue of t.board.issues.slice(0, 30)) issue.priority = "critical";
    await t.after("1m", 7);
    await t.deliver();
    expect(t.nudges()).toBe(20);
    const dm = firstDm(t.leads[0]);
    expect(dm.text).toBe("🔴 Critical · 180 stalled issues wait up to 9 h for a nudge");
    expect(buttonsOf(dm)).toEqual(["Allow 20 more", "Allow all 180", "I'm on it"]);

    const twice = press(t.ctx, t.leads[0], { count: 20 });
    expect(await releaseNudges(twice)).toMatch("may send 20 more nudges");
    await releaseNudges(twice);
    await t.after("1m", 2);
    await t.deliver();
    expect(t.nudges()).toBe(40);
    expect(t.leads[0].dms()).toMatchObject([
      { text: "🟡 Medium · 160 stalled issues wait up to 8 h for a nudge" },
    ]);

    const all = () => releaseNudges(press(t.ctx, t.leads[0], { count: 180 }));
    expect([await all(), await all()]).toEqual([
      expect.stringMatching("160 more nudges"),
      expect.stringMatching("nothing was changed"),
    ]);
  });

  it("gives a new stall the next nudge that the hour allows, however many older ones wait", async () => {
    const t = await crowded(3, 100, "2h", { maxNudgesPerHour: 2 });
    const fresh = t.board.addIssue(t.board.agents[0], { priority: "low" });
    await t.after("1m", 3);
    await t.after("28m");
    expect([t.nudges(), t.asked(fresh)]).toEqual([2, []]);
    await t.after("31m");
    expect([t.nudges(), t.asked(fresh)]).toEqual([4, ["nudge"]]);
  });

  it("reads a stall at once that follows a crowd, and still nudges its agent once in that sweep", async () => {
    const t = await crowded(1, 100, "20m");
    const fresh = t.board.addIssue(t.board.agents[0], { age: span("19m") });
    await t.after("1m");
    await t.after("11m");
    expect(await findWatch(t.ctx, fresh.id)).toMatchObject({ cause: "silent" });
    expect(t.nudges()).toBe(1);
  });

  it("lists 200 old stalls in one DM, and revives them under the brakes", async () => {
    const t = await crowded(50, 200, "8d");
    await t.after("1m", 6);
    await t.deliver();
    expect(t.nudges()).toBe(0);
    expect(t.leads[0].dms().map((dm) => shownText(dm))).toEqual([
      expect.stringContaining("ACM-1 and 199 more issues: stalled over 7 days ago"),
    ]);
    expect(t.slack.refusals).toEqual([]);

    const [{ key }] = await t.dms();
    await retryAll(press(t.ctx, t.leads[0], { incident: key }));
    await t.after("1m", 2);
    expect(t.board.issues.flatMap(t.asked)).toEqual(Array(20).fill("retry"));
  });

  it("sums up in one notice the agents that die of one error, and no others", async () => {
    const t = await crowded(8, 8, "31m", { maxNudgesPerHour: 100 });
    for (const [n, agent] of t.board.agents.slice(1).entries())
      Object.assign(agent, { answer: "fail", failure: { error: `connect ECONNREFUSED ledger:543${n}` } });
    await t.after("31m", 5);
    expect((await t.dms()).map(({ text }) => text).sort()).toEqual([
      expect.stringContaining("ACM-1 Task 1: no progress from Agent 1"),
      expect.stringMatching(/ACM-2 and 6 more issues.*4 other agents have crashed 21 times.*ECONNREFUSED/),
    ]);
  });

  it("counts against nobody the time in which Paperclip was down", async () => {
    const t = await crowded(1, 1, "31m", { limit: 1 });
    await t.after("1m");
    t.board.down = true;
    for (let n = 0; n < 6; n++) await expect(t.after("10m")).rejects.toThrow();
    expect(await statusOfCompany(t.ctx)).toContain("may be out of date");
    t.board.down = false;
    await t.after("5m", 3);
    expect(await t.dms()).toEqual([]);
    await t.after("15m");
    expect(await t.dms()).toHaveLength(1);
  });

  it("calls no run hung for the time in which Kiki's host slept", async () => {
    const t = await crowded(1, 1, "1m");
    t.board.run(t.board.issues[0], "nothing", { status: "running", finishedAt: null });
    await t.after("1m");
    t.skip("8h");
    await sweep(t.ctx);
    await t.after("29m", 2);
    expect(await t.dms()).toEqual([]);
    await t.after("2m");
    expect(await t.dms()).toMatchObject([{ text: expect.stringContaining("run hangs") }]);
  });

  it("ends a pause that was set for a time", async () => {
    const t = await crowded(1, 1, "1h");
    await expect(pauseReaper(t.ctx, t.leads[0].id, "Builder")).rejects.toThrow(/how long/);
    await pauseReaper(t.ctx, t.leads[0].id, "for 2 hours");
    await t.after("59m", 2);
    expect(t.nudges()).toBe(0);
    await t.after("3m");
    expect(t.nudges()).toBe(1);
  });

  it("does not call an issue unsnoozed while its agent's snooze holds", async () => {
    const t = await crowded(1, 1, "1h");
    await snoozeByName(t.ctx, t.leads[0].id, "Agent 1 1d");
    expect(await snoozeByName(t.ctx, t.leads[0].id, "ACM-1 off")).toMatch(
      /stays snoozed.*snooze Agent 1 off/,
    );
  });

  it("watches but does nothing while paused", async () => {
    const t = await crowded(1, 1, "2d");
    await pauseReaper(t.ctx, t.leads[0].id);
    await t.after("31m", 3);
    expect(await statusOfCompany(t.ctx)).toMatch(/1 stalled.*paused Kiki/s);
    expect([t.board.writes, await t.dms()]).toEqual([[], []]);
    await resumeReaper(t.ctx, t.leads[0].id);
    await t.after("1m");
    expect(t.nudges()).toBe(1);
  });

  it("retries a resumed agent's issue without waiting out the silence, but not during a pause", async () => {
    const t = await crowded(1, 1, "1m");
    t.board.agents[0].status = "paused";
    await t.after("1m");
    await pauseReaper(t.ctx, t.leads[0].id);
    t.board.agents[0].status = "idle";
    await t.after("1m", 2);
    expect(t.nudges()).toBe(0);
    await resumeReaper(t.ctx, t.leads[0].id);
    await t.after("1m");
    expect(t.asked(t.board.issues[0])).toEqual(["retry"]);
  });

  it("leaves a snoozed agent alone, and tells the leads anew when the snooze ends", async () => {
    const t = await crowded(1, 2, "31m", { limit: 0 });
    await t.after("1m");
    await t.deliver();
    await snoozeByName(t.ctx, t.leads[0].id, "agent 1 for 2 hours");
    await t.after("39m", 3);
    expect(await t.dms()).toMatchObject([{ open: false, text: expect.stringContaining("snoozed until") }]);
    await t.after("5m");
    expect(await t.dms()).toMatchObject([
      { open: false },
      { open: true, text: expect.stringContaining("1 more issue") },
    ]);
  });

  it("keeps snoozes, their ends and the agents that a lead paused when the database is lost", async () => {
    const t = await crowded(4, 4, "1m");
    const [lead] = t.leads;
    const [paused] = t.board.agents.slice(3);
    await t.after("1m");
    for (const typed of ["ACM-1 1d", "Agent 2 1d", "ACM-3 1d", "ACM-3 off"])
      await snoozeByName(t.ctx, lead.id, typed);
    paused.status = "paused";
    await pauseAgent(press(t.ctx, lead, { agentId: paused.id }));
    await t.deliver();

    async function startAnew() {
      await t.loseDatabase(snoozes, messages);
      for (const recover of [adoptMessages, recoverSnoozes, recoverPausedAgents]) await recover(t.ctx);
    }
    await startAnew();
    await t.after("31m");
    expect(t.board.issues.map(t.asked)).toEqual([[], [], ["nudge"], []]);
    expect(await t.dms()).toEqual([]);

    paused.status = "idle";
    await t.after("1m");
    await t.deliver();
    await startAnew();
    expect(await agentsPausedByLeads(t.ctx)).toEqual([]);
  });

  it("lets a remedy take the notice only if it changed something", async () => {
    const t = await crowded(1, 1, "31m", { limit: 0 });
    await t.after("1m");
    const [{ key: noticeKey }] = await t.dms();
    const takenBy = async () => (await standingNotices(t.ctx, { key: noticeKey }))[0]?.takenBy;
    const target = { issueId: t.board.issues[0].id, from: t.board.agents[0].id };
    const failing = () =>
      reassignIssues(press(t.ctx, t.leads[0], target, { noticeKey, answers: { agent: "gone" } }));
    await failing();
    await t.deliver();
    expect(t.leads[0].dms().filter(({ text }) => text.includes("Nothing was changed"))).toHaveLength(1);
    expect(await takenBy()).toBeUndefined();

    await retryIssue(press(t.ctx, t.leads[1], target, { noticeKey }));
    await failing();
    expect(await takenBy()).toBe(t.leads[1].id);
  });

  it("reads a snooze as people type it", () => {
    expect(readSnooze("@Product Owner 1h 30m")).toEqual({ name: "Product Owner", span: span("90m") });
    expect(readSnooze("ACM-7 OFF")).toEqual({ name: "ACM-7", span: 0 });
    for (const typed of ["", "ACM-7", "ACM-7 30", "4h"]) expect(() => readSnooze(typed)).toThrow(/how long/);
  });
});

describe("a sweep", () => {
  it("costs no more on a quiet board of 10,000 issues than on one of 100", async () => {
    async function costAt(issues: number) {
      const t = await crowded(3, issues, "10m");
      await t.after("1m", 2);
      t.board.requests.length = 0;
      const queries = vi.spyOn(t.ctx.db, "select");
      const walks = vi.spyOn(Board.prototype, "childrenOf");
      await t.after("1m");
      const cost = [
        t.board.requests.map(({ rows }) => rows),
        queries.mock.calls.length,
        walks.mock.calls.length,
      ];
      vi.restoreAllMocks();
      return cost;
    }
    const small = await costAt(100);
    expect(await costAt(10_000)).toEqual(small);
    expect(small).toEqual([[0, 0, 1, 0, 0], expect.any(Number), 0]);
  });

  it("reads first what the list already shows to be in trouble, and claims nothing about the rest", async () => {
    const t = await crowded(2, 1000, "2h");
    t.board.addIssue(t.board.addAgent({ status: "paused" }), { age: span("1h"), priority: "low" });
    await t.after("1s");
    expect((await t.dms()).map(({ text }) => text)).toContainEqual(
      expect.stringContaining("Agent 3 is paused"),
    );
    expect(await statusOfCompany(t.ctx)).toMatch(
      /1,001 open issues: 40 stalled and 961 not checked yet.*more may be stalled/s,
    );
  });

  it("reads within a budget, and lets no backlog delay a new stall", async () => {
    const t = await crowded(1, 150, "8d", { stageWarnAfter: "30d" });
    const issue = t.board.addIssue(t.board.addAgent(), { age: span("28m 30s") });
    await t.after("1m");
    expect(t.board.requests.filter(({ path }) => path.endsWith("/activity"))).toHaveLength(40);
    await t.after("1m");
    expect(t.asked(issue)).toEqual(["nudge"]);
  });

  it("still puts a new stall ahead of the backlog when the sweep that should have met it came late", async () => {
    const t = await crowded(1, 200, "2h");
    const issue = t.board.addIssue(t.board.agents[0], { age: span("28m 30s"), priority: "low" });
    await t.after("1m");
    await t.after("10m");
    expect(t.asked(issue)).toEqual(["nudge"]);
  });

  it("keeps new stalls ahead of the backlog when more come at once than a sweep reads", async () => {
    const t = await crowded(1, 300, "2h");
    const agent = t.board.addAgent();
    const burst = Array.from({ length: 70 }, () => t.board.addIssue(agent, { age: span("28m 30s") }));
    await t.after("1m", 5);
    const isRead = ({ id }) => t.board.requests.some(({ path }) => path.endsWith(`/${id}/activity`));
    expect(burst.filter(isRead)).toHaveLength(70);
  });

  it("catches what no list shows before it acts, and goes past an issue that cannot be read", async () => {
    const t = await crowded(5, 5, "1m");
    const [hidden, documented, broken, plain] = t.board.issues;
    await t.after("20m");
    hidden.hiddenAt = t.ctx.now();
    t.board.record(documented, "document_created", { key: "plan" }, "a-run");
    t.board.issues.pop();
    t.board.readFails = (path) => path.includes(broken.id);
    await t.after("11m");
    expect(t.board.writes.map(({ path }) => path)).toEqual([`/issues/${plain.id}`]);
    t.board.readFails = () => false;
    await t.after("1m");
    expect(t.asked(broken)).toEqual(["nudge"]);
    expect(await statusOfCompany(t.ctx)).toContain("3 open issues: 2 stalled and 1 moving");
  });

  it("tells the leads once of an issue that stays unreadable", async () => {
    const t = await crowded(1, 1, "1h");
    t.board.readFails = (path) => path.endsWith("/runs");
    await t.after("31m", 7);
    await t.deliver();
    expect(await statusOfCompany(t.ctx)).toMatch(/1 stalled.*ACM-1.*Kiki cannot read it/s);
    expect(shownText(firstDm(t.leads[0]))).toMatch(/ACM-1.*keeps failing to read it.*500/s);
    t.board.readFails = () => false;
    await t.after("31m");
    expect(await t.dms()).toMatchObject([{ text: expect.stringContaining("That is over") }]);
  });

  it("gives a chain of 1,000 behind a cancelled blocker one notice, and healthy work and its chain none", async () => {
    const t = await crowded(1, 1, "1m");
    const [agent] = t.board.agents;
    t.board.run(t.board.issues[0], "nothing", { status: "running", finishedAt: null });
    t.board.addIssue(agent, { status: "blocked", blockers: [t.board.issues[0]], age: span("1h") });
    let last = t.board.addIssue(agent, { status: "cancelled" });
    for (let n = 0; n < 1000; n++)
      last = t.board.addIssue(agent, { status: "blocked", blockers: [last], age: span("1h") });
    await t.after("1m", 2);
    await t.deliver();
    expect(t.leads[0].dms().map((dm) => shownText(dm))).toEqual([
      expect.stringContaining("and 994 more wait for this."),
    ]);
    expect([t.board.writes, t.slack.refusals]).toEqual([[], []]);
  });

  it("raises what only Paperclip's attention feed knows, until the feed drops it", async () => {
    const t = await crowded(1, 0, "1m");
    const item = (sourceKind: string) => ({
      sourceKind,
      dedupKey: sourceKind,
      subject: { kind: "x", id: "7", title: "Renew the licence" },
    });
    t.board.feed.push(item("licence_expiry"), item("agent_error_alert"), item("approval"));
    await t.after("31m", 3);
    expect(await t.dms()).toMatchObject([
      { open: true, text: expect.stringMatching(/Renew the licence.*licence_expiry/) },
    ]);
    t.board.feed.shift();
    t.board.readFails = (path) => path.endsWith("/attention");
    await t.after("31m", 2);
    expect(await t.dms()).toMatchObject([{ open: true }, { open: true, key: "trouble:attention-feed" }]);
    t.board.readFails = () => false;
    await t.after("31m");
    expect(await t.dms()).toMatchObject([{ open: false }, { open: false }]);
  });

  it("announces an issue that joins a notice, and keeps other agents' stalls apart", async () => {
    const t = await crowded(5, 5, "1h", { limit: 0 });
    await t.after("1m");
    await t.deliver();
    t.board.addIssue(t.board.agents[0]);
    await t.after("31m");
    await t.deliver();
    const replies = t.leads[0].dms().flatMap((dm) => t.slack.thread(dm).map((reply) => shownText(reply)));
    expect([t.leads[0].dms().length, replies]).toEqual([5, [expect.stringMatching(/now holds up.*ACM-6/)]]);
  });

  it("notices an agent that is terminated, though it is no longer listed and its issue did not change", async () => {
    const t = await crowded(1, 1, "1m");
    await t.after("1m");
    t.board.agents[0].status = "terminated";
    await t.after("1m");
    expect(await t.dms()).toMatchObject([{ text: expect.stringContaining("Agent 1 was terminated.") }]);
  });
});
