import { describe, expect, it } from "vitest";
import { findWatch } from "../../db/reaper/watches.ts";
import { retryIncident } from "../../src/reaper/actions/retry.ts";
import { readSnooze, snoozeByName } from "../../src/reaper/actions/snooze.ts";
import { pauseReaper, resumeReaper } from "../../src/reaper/pause.ts";
import { statusOfCompany } from "../../src/reaper/status.ts";
import { shownText } from "../sandbox/slack/index.ts";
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

  it("meets 200 recent stalls with the hourly cap and one summary", async () => {
    const t = await crowded(50, 200, "2h");
    await t.after("1m", 7);
    expect(t.nudges()).toBe(20);
    expect(await t.dms()).toMatchObject([{ text: expect.stringContaining("180 stalls wait for a nudge") }]);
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

  it("lists 200 old stalls in one DM and one warning, and revives them under the brakes", async () => {
    const t = await crowded(50, 200, "8d");
    await t.after("1m", 6);
    await t.deliver();
    expect(t.nudges()).toBe(0);
    expect(t.leads[0].dms().map((dm) => shownText(dm))).toEqual([
      expect.stringContaining("200 issues in Acme stalled over 7 days ago"),
    ]);
    expect(t.channel.messages()).toHaveLength(1);
    expect(t.slack.refusals).toEqual([]);

    const [{ key }] = await t.dms();
    await retryIncident(t.ctx, t.leads[0].id, key.split("@")[0]);
    await t.after("1m", 2);
    expect(t.board.issues.flatMap(t.asked)).toEqual(Array(20).fill("retry"));
  });

  it("sums up a provider's outage in one DM", async () => {
    const t = await crowded(8, 8, "31m", { maxNudgesPerHour: 100 });
    await t.after("31m", 5);
    expect(await t.dms()).toMatchObject([
      { text: expect.stringContaining("8 agents are stuck on 8 issues") },
    ]);
  });

  it("says once that Paperclip is down and once that it is back, and counts that time against nobody", async () => {
    const t = await crowded(1, 1, "31m", { limit: 1 });
    await t.after("1m");
    t.board.down = true;
    for (let n = 0; n < 6; n++) await expect(t.after("10m")).rejects.toThrow();
    await t.deliver();
    t.board.down = false;
    await t.after("5m", 3);
    expect((await t.dms()).map(({ key }) => key.split(":")[0])).toEqual(["paperclip-down", "paperclip-back"]);
    await t.after("15m");
    expect(await t.dms()).toHaveLength(3);
  });

  it("watches but does nothing while paused", async () => {
    const t = await crowded(1, 1, "2d");
    await pauseReaper(t.ctx, t.leads[0].id);
    await t.after("31m", 3);
    expect(await statusOfCompany(t.ctx)).toMatch(/1 stalled.*paused the reaper/s);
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
    expect(await t.dms()).toMatchObject([{ open: false, text: expect.stringContaining("snoozed it until") }]);
    await t.after("5m");
    expect(await t.dms()).toMatchObject([
      { open: false },
      { open: true, text: expect.stringContaining("2 issues") },
    ]);
  });

  it("reads a snooze as people type it", () => {
    expect(readSnooze("@Product Owner 1h 30m")).toEqual({ name: "Product Owner", span: span("90m") });
    expect(readSnooze("ACM-7 OFF")).toEqual({ name: "ACM-7", span: 0 });
    for (const typed of ["", "ACM-7", "ACM-7 30", "4h"]) expect(() => readSnooze(typed)).toThrow(/how long/);
  });
});

describe("a sweep", () => {
  it("takes two requests and no rows when nothing changed or fell due", async () => {
    const t = await crowded(3, 2500, "1m");
    await t.after("1s");
    t.board.requests.length = 0;
    await t.after("1s");
    expect(t.board.requests.map(({ rows }) => rows)).toEqual([0, 0]);
  });

  it("reads within a budget, and lets no backlog delay a new stall", async () => {
    const t = await crowded(1, 150, "8d", { stageWarnAfter: "30d" });
    const issue = t.board.addIssue(t.board.addAgent(), { age: span("28m 30s") });
    await t.after("1m");
    expect(t.board.requests.filter(({ path }) => path.endsWith("/activity"))).toHaveLength(40);
    await t.after("1m");
    expect(t.asked(issue)).toEqual(["nudge"]);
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
    expect(await statusOfCompany(t.ctx)).toContain("3 issues watched, 2 stalled");
  });

  it("tells the leads once of an issue that stays unreadable", async () => {
    const t = await crowded(1, 1, "1h");
    t.board.readFails = (path) => path.endsWith("/runs");
    await t.after("31m", 7);
    await t.deliver();
    expect(await statusOfCompany(t.ctx)).toMatch(/keeps failing to read 1 issue.*ACM-1.*500/s);
    t.board.readFails = () => false;
    await t.after("31m");
    expect(await t.dms()).toMatchObject([{ text: expect.stringContaining("now can again") }]);
  });

  it("notices an agent that is terminated, though it is no longer listed and its issue did not change", async () => {
    const t = await crowded(1, 1, "1m");
    await t.after("1m");
    t.board.agents[0].status = "terminated";
    await t.after("1m");
    expect(await t.dms()).toMatchObject([{ text: expect.stringContaining("Agent 1 is terminated.") }]);
  });
});
