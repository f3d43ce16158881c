import { describe, expect, it } from "vitest";
import { stalledAmong } from "../../db/reaper/watches.ts";
import { messages } from "../../db/schema/messages.ts";
import { noticeCopies, notices } from "../../db/schema/notices.ts";
import { recoverNotices } from "../../src/notices/recover.ts";
import { stallFigures } from "../../src/reaper/figures.ts";
import { retryByName } from "../../src/reaper/remedies/retry.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { buttonsOf, type Message, referencesOf, shownText } from "../sandbox/slack/index.ts";
import { firstDm } from "./bench.ts";
import { span, timelines } from "./timeline.ts";

const timeline = await timelines();
const THREE = ["nudge", "nudge", "nudge"];

async function stalled(reaper = {}, agentFields = {}) {
  const t = await timeline(reaper);
  const agent = t.board.addAgent({ name: "Builder", ...agentFields });
  const issue = t.board.addIssue(agent);
  await t.after("1s");
  return { ...t, agent, issue };
}

describe("the ladder", () => {
  it("nudges silentAfter apart, escalates once, then tries again after cooldowns that double", async () => {
    const t = await stalled({ stageWarnAfter: "30d" }, { answer: "ok" });
    await t.after("29m");
    expect(t.asked(t.issue)).toEqual([]);
    await t.after("1m");
    await t.after("29m");
    expect(t.asked(t.issue)).toEqual(["nudge"]);
    expect((await stalledAmong(t.ctx, [t.issue.id])).get(t.issue.id)?.cause).toBe("silent");
    await t.after("31m", 2);
    expect(t.asked(t.issue)).toEqual(THREE);
    expect(await t.dms()).toEqual([]);

    await t.after("31m");
    await t.deliver();
    const dm = firstDm(t.leads[0]);
    expect(shownText(dm)).toContain("Kiki asked Builder 3 times to go on. Kiki will try once more");
    expect(buttonsOf(dm)).toEqual(expect.arrayContaining(["Reply…", "Retry", "Reassign…", "I'm on it"]));
    expect(t.issue.notes.body).toContain("No progress after 3 nudges");

    const after = async (text: string) => {
      await t.after(text);
      await t.deliver();
      return t.asked(t.issue).length - 3;
    };
    expect([await after("5h 59m"), await after("2m"), await after("11h 35m"), await after("1h")]).toEqual([
      0, 1, 1, 2,
    ]);
    expect(t.leads.map((lead) => lead.dms().length)).toEqual([1, 1]);

    t.board.run(t.issue, "finish", { invocationSource: "timer" });
    await after("1m");
    for (const lead of t.leads) expect(shownText(firstDm(lead))).toContain("It is done.");
    expect(await stalledAmong(t.ctx, [t.issue.id])).toEqual(new Map());
    expect(await stallFigures(t.ctx, { from: new Date(0), to: t.ctx.now() })).toMatchObject({
      ...{ stalls: 1, recoveredAlone: 1, escalated: 1, completed: 1, stillOpen: 0 },
      ...{ nudges: 5, runs: 5, costUsd: 2.5, byCause: [{ cause: "silent", count: 1 }] },
    });
  });

  it("starts afresh on a person's comment, even one that begins with Kiki's name", async () => {
    const t = await stalled();
    await t.after("31m", 2);
    t.board.comment(t.issue, "Kiki: please leave this one to me");
    await t.after("31m", 3);
    expect(t.asked(t.issue)).toHaveLength(5);
    expect(await t.dms()).toEqual([]);
  });

  it("stops at twice the limit in a day when every nudge buys a little progress, and tells the leads", async () => {
    const t = await stalled({}, { answer: "document" });
    await t.after("31m", 12);
    expect(t.asked(t.issue)).toHaveLength(6);
    expect(await t.dms()).toMatchObject([
      { open: true, text: expect.stringContaining("6 nudges within a day") },
    ]);
    expect(JSON.stringify(await retryByName(t.ctx, t.leads[0].id, "ACM-1"))).toContain("Nothing was changed");
    expect(t.asked(t.issue)).toHaveLength(6);
  });

  it("starts afresh on a retry, gives no all-clear for a mere run, and says so in the same notice if it fails", async () => {
    const t = await stalled();
    await t.after("31m", 4);
    await t.deliver();
    expect(await retryByName(t.ctx, t.leads[1].id, "ACM-1")).toContain("A run of Builder began.");
    await t.after("1s");
    expect(await t.dms()).toMatchObject([
      { open: true, text: expect.stringContaining(`<@${t.leads[1].id}> asked for a retry`) },
    ]);
    await t.after("31m", 3);
    await t.deliver();
    expect(t.asked(t.issue)).toEqual([...THREE, "retry", "nudge", "nudge"]);
    expect(t.leads[0].dms()).toHaveLength(1);
    expect(t.slack.thread(firstDm(t.leads[0])).map((reply) => shownText(reply))).toEqual([
      expect.stringContaining("needs you again"),
    ]);
  });

  it("hands over once, gives the manager one try, and goes no higher", async () => {
    const t = await stalled();
    const manager = t.board.addAgent({ name: "Manager", reportsTo: t.board.addAgent().id });
    t.agent.reportsTo = manager.id;
    await t.after("31m", 4);
    expect(await t.dms()).toMatchObject([
      { open: true, text: expect.stringMatching(/asked Builder 3 times.*handed it to the manager, Manager/) },
    ]);
    await t.deliver();
    await t.after("31m", 5);
    expect(t.asked(t.issue)).toEqual([...THREE, "handover"]);
    expect(t.issue.assigneeAgentId).toBe(manager.id);
    expect(await t.dms()).toMatchObject([
      {
        open: true,
        text: expect.stringContaining("no progress from Manager"),
        news: [expect.stringContaining("again")],
      },
    ]);
  });

  it.for([
    ["a moment", 1, /being tried again/],
    ["long", 5, /no progress from Builder/],
  ] as const)("waits a few sweeps for a handover that is put off for %s", async ([, sweeps, expected]) => {
    const t = await stalled({ limit: 1 });
    t.agent.reportsTo = t.board.addAgent({ name: "Manager" }).id;
    await t.after("31m");
    // The note comes first, and gets through.
    t.board.nextFault = () => (t.issue.notes ? "not_sent" : undefined);
    await t.after("31m");
    expect([t.asked(t.issue), await t.dms()]).toEqual([["nudge"], []]);
    await t.after("1m", sweeps - 1);
    if (sweeps === 1) t.board.nextFault = () => undefined;
    await t.after("1m");
    expect(await t.dms()).toMatchObject([{ open: true, text: expect.stringMatching(expected) }]);
  });

  it.for([
    ["twice a day to one manager", { agents: 1, issues: 4, status: "idle" }, 2],
    ["not when several agents fail together", { agents: 3, issues: 1, status: "idle" }, 0],
    ["not to a paused manager", { agents: 1, issues: 1, status: "paused" }, 0],
    ["not if turned off", { agents: 1, issues: 1, status: "idle", reassignToLead: false }, 0],
  ] as const)("hands over %s", async ([, { agents, issues, status, ...reaper }, expected]) => {
    const t = await timeline({ limit: 1, ...reaper });
    const manager = t.board.addAgent({ status, answer: "finish" });
    for (let a = 0; a < agents; a++) {
      const agent = t.board.addAgent({ reportsTo: manager.id });
      for (let i = 0; i < issues; i++) t.board.addIssue(agent, { age: span("1h") });
    }
    await t.after("1m", 4);
    await t.after("31m", 2);
    expect(t.board.issues.filter(({ notes }) => notes)).toHaveLength(agents * issues);
    expect(t.board.issues.filter(({ assigneeAgentId }) => assigneeAgentId === manager.id)).toHaveLength(
      expected,
    );
  });

  it("moves back to todo, and does not take that for a person's progress, even without its database", async () => {
    const t = await stalled({ resetToTodo: true });
    await t.after("31m", 5);
    expect(t.issue.status).toBe("todo");
    await t.loseDatabase();
    await t.after("31m", 3);
    expect(t.asked(t.issue)).toEqual(THREE);
    expect(await t.dms()).toMatchObject([{ open: true }]);
  });

  it.for([
    ["not_sent", 3, 3],
    ["never_arrived", 3, 3],
    ["lost_reply", 3, 3],
  ] as const)("counts a first attempt that was %s rightly", async ([fault, comments, runs]) => {
    const t = await stalled();
    const faults = [fault];
    t.board.nextFault = () => faults.pop();
    await t.after("31m", 7);
    expect([t.asked(t.issue).length, t.issue.runs.length, (await t.dms()).length]).toEqual([
      comments,
      runs,
      1,
    ]);
  });

  it("tells the leads when no nudge ever gets through, and claims none", async () => {
    const t = await stalled();
    t.board.nextFault = () => "never_arrived";
    t.skip("30m");
    await t.after("1m", 7);
    const [dm, ...others] = await t.dms();
    expect([dm.text, others]).toEqual([expect.stringContaining("5 tries in a row failed"), []]);
    expect(dm.text).not.toContain("Kiki asked");
  });

  it("does not take a block that Paperclip has since lifted, without a word in the log, for a lost race", async () => {
    const t = await stalled();
    t.board.edit(t.issue, { status: "blocked" }, { runId: "run" });
    t.issue.status = "in_progress";
    await t.after("31m", 2);
    expect([t.asked(t.issue), t.issue.status]).toEqual([["nudge", "nudge"], "in_progress"]);
  });

  it("escalates a refused nudge at once, with the reason", async () => {
    const t = await stalled();
    t.board.nextFault = () => "refused";
    await t.after("31m");
    expect(await t.dms()).toMatchObject([
      { text: expect.stringContaining("Paperclip refused Kiki's request: “refused”") },
    ]);
  });

  it("keeps the count and sends no second escalation on an empty database", async () => {
    const t = await stalled();
    await t.after("31m", 2);
    await t.loseDatabase();
    await t.after("31m", 2);
    await t.deliver();
    await t.loseDatabase(messages, noticeCopies, notices);
    await adoptMessages(t.ctx);
    await recoverNotices(t.ctx);
    await t.after("31m", 3);
    await t.deliver();
    expect(t.asked(t.issue)).toEqual(THREE);
    expect(t.leads.map((lead) => lead.dms().length)).toEqual([1, 1]);
    expect(buttonsOf(firstDm(t.leads[0]))).toContain("Retry");
  });

  it("warns once about an old stage, by its true age, and that is no signal", async () => {
    const t = await timeline();
    const issue = t.board.addIssue(t.board.addAgent(), {
      age: span("3d"),
      title: "<!channel> <https://example.test|click>",
    });
    t.board.comment(issue, "How is it going?");
    await t.after("31m");
    await t.deliver();
    await t.loseDatabase();
    await t.after("11m");
    await t.deliver();
    const [warning, ...others] = t.channel.messages() as [Message];
    expect(shownText(warning)).toContain(
      "<!channel> <https://example.test|click> has been in progress for 3 d",
    );
    expect(referencesOf(warning)).toEqual(["http://paperclip.test/ACM/issues/ACM-1"]);
    expect([others, issue.notes.body.match(/Warning/g), issue.status]).toEqual([
      [],
      ["Warning"],
      "in_progress",
    ]);
    expect(t.asked(issue)).toEqual(["nudge"]);
  });
});
