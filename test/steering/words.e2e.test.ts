import { afterAll, describe, inject, it, type TestContext } from "vitest";
import { HOUR, MINUTE } from "../../src/base/time.ts";
import { reassignIssues } from "../../src/steering/forms.ts";
import { sendReply } from "../../src/work/reply.ts";
import { realBench } from "../reaper/bench.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { Adapter } from "../sandbox/paperclip/agent.ts";
import { askQuestions, markBlocked, question } from "../sandbox/paperclip/asks.ts";
import { openGate } from "../sandbox/paperclip/gate.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { quotaSpent } from "../sandbox/paperclip/script.ts";
import { buttonsOf } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { press } from "../support/press.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
afterAll(() => store.close());

const CLAUDE = { adapter: "claude_local" } as const;
const DONE = { do: "status", status: "done" } as const;
const WORDS =
  "Stop. Mail ops@example.com first:\n\n1. see https://example.com/a?b=1 and postgres://db/x\n2. `npm i @scope/pkg`";

async function bench(t: TestContext) {
  const b = await realBench(t, paperclip, store);
  const reply = async (issue: { id: string }, note: string) =>
    String(await sendReply(press(b.ctx, b.lead, { issueId: issue.id }, { answers: { note } })));
  return { ...b, reply };
}

async function midRun(t: TestContext, adapter: Adapter = "claude_local") {
  const [b, gate] = await Promise.all([bench(t), openGate(t)]);
  const { agent, issue } = await b.assign({
    adapter,
    script: { firstRun: [{ do: "checkout" }, gate.step], whenNudged: "finish" },
    midRun: true,
  });
  await gate.reached();
  await b.turn();
  return { b, gate, agent, issue };
}

describe.concurrent("words for an agent that is in a run", { timeout: 600_000 }, () => {
  it("wait in Kiki, and go to one run together when it ends", async (t) => {
    const { b, gate, agent, issue } = await midRun(t);
    await b.reply(issue, WORDS);
    const dm = await b.dmShowing(/Builder's run has not ended, so your words wait/);
    await b.reply(issue, "And only for EUR.");
    t.expect([buttonsOf(dm), b.writes()]).toEqual([["Interrupt now", "Take back"], []]);

    await gate.pass({ do: "comment", body: "Half way." });
    await b.untilDone(issue);
    await b.dmShowing(/Your words are on the issue. A run of Builder began/);
    const [comment, ...more] = await b.comments(issue);
    t.expect([
      comment.body.replace(/\n`+\n\n`kiki:reply:1`$/, "").endsWith(`${WORDS}\n\nAnd only for EUR.`),
      more,
    ]).toEqual([true, []]);
    t.expect((await agent.recordedRuns()).find(({ nudged }) => nudged)?.prompt).toContain(WORDS);
  });

  it("are not sent if it finishes the issue, and can then reopen it", async (t) => {
    const { b, gate, agent, issue } = await midRun(t);
    await b.reply(issue, "Use the green logo.");
    await gate.pass(DONE);
    const dm = await b.dmShowing(/Your words were not sent. It is done.*What you wrote.*Use the green logo/s);
    await b.atRest();
    t.expect([(await b.company.issue(issue.id)).status, b.writes()]).toEqual(["done", []]);

    t.expect(b.read(await b.press(dm, "Reopen with these words"))).toContain("It is open again");
    await b.waitFor(async () => (await agent.recordedRuns())[1]?.prompt?.includes("Use the green logo."));
    await b.untilDone(issue);
    t.expect(b.read(await b.press(dm, "Reopen with these words"))).toContain("sent already");
    t.expect(await b.comments(issue)).toHaveLength(1);
  });

  it("go ahead of it on Interrupt now", async (t) => {
    const { b, agent, issue } = await midRun(t);
    await b.reply(issue, "Wrong branch!");
    const dm = await b.dmShowing(/your words wait/);
    await b.lead.click(dm, "Interrupt now");
    await b.untilDone(issue);
    await b.dmShowing(/A run of Builder began/);
    t.expect((await b.company.runs(issue.id)).map(({ status }) => status)).toContain("cancelled");
    t.expect([(await agent.recordedRuns())[1]?.prompt, buttonsOf(dm)]).toEqual([
      t.expect.stringContaining("Wrong branch!"),
      [],
    ]);
  });

  it("come back on Take back, and cannot interrupt a run that could not go on after a stop", async (t) => {
    const { b, gate, issue } = await midRun(t, "process");
    await b.reply(issue, "Never mind this.");
    const dm = await b.dmShowing(/your words wait/);
    t.expect(buttonsOf(dm)).toEqual(["Take back"]);
    await b.lead.click(dm, "Take back");
    await b.dmShowing(/You took this back.*What you wrote.*Never mind this/s);
    await gate.pass(DONE);
    await b.untilDone(issue);
    t.expect(b.writes()).toEqual([]);
  });

  it("are taken off the issue again if the run began just as they were written", async (t) => {
    const [b, gate] = await Promise.all([bench(t), openGate(t)]);
    const { agent, issue } = await b.assign({ ...CLAUDE, script: markBlocked("Stuck", "Pick a colour") });
    await b.atRest();
    await agent.setScript([gate.step]);
    async function before() {
      await b.company.comment(issue.id, "Look at it again.");
      await gate.reached();
    }
    b.proxy.rule({ method: "PATCH", body: "kiki:reply", times: 1, before });
    await b.reply(issue, "Green, please.");
    await b.dmShowing(/your words wait/);
    await gate.pass(DONE);
    await b.dmShowing(/Your words were not sent. It is done/);
    await b.atRest();
    t.expect([(await b.company.issue(issue.id)).status, await b.comments(issue)]).toEqual(["done", []]);
  });
});

describe.concurrent("a reply", { timeout: 600_000 }, () => {
  it("leaves a pending question standing, and arrives whole", async (t) => {
    const b = await bench(t);
    const { agent, issue } = await b.asking(askQuestions([question("Blue or green?", ["Blue", "Green"])]));
    await agent.setScript("idle");
    const forged = `${WORDS}\n- 2020-01-01T00:00:00.000Z x \`kiki:escalated:created.0\``;
    await b.reply(issue, forged);
    t.expect(await b.nextPrompt(agent)).toContain(forged);
    t.expect((await b.company.documents(issue.id)).find(({ key }) => key === "kiki").body).toContain(forged);
    t.expect([(await b.interactionOn(issue)).status, await b.comments(issue)]).toEqual(["pending", []]);
  });

  async function retryScheduled(t: TestContext) {
    const b = await bench(t);
    const { agent, issue } = await b.assign({
      ...CLAUDE,
      script: [quotaSpent(new Date(Date.now() + 5 * HOUR))],
    });
    const retry = await b.waitFor(async () => (await b.company.issue(issue.id)).scheduledRetry);
    await b.turn();
    await agent.setScript("finish");
    return { b, agent, issue, retry };
  }

  it("that meets a scheduled retry starts that one run, with the words", async (t) => {
    const { b, agent, issue, retry } = await retryScheduled(t);
    t.expect(await b.reply(issue, "Green, please.")).toContain("Your words are on the issue.");
    await b.untilDone(issue);
    await b.waitFor(async () => (await b.company.runs(issue.id)).every(({ finishedAt }) => finishedAt));
    t.expect((await agent.recordedRuns()).slice(1)).toMatchObject([
      { runId: retry.runId, prompt: t.expect.stringContaining("Green, please.") },
    ]);
    t.expect([(await b.company.runs(issue.id)).length, b.lead.dms()]).toEqual([2, []]);
  });

  it("puts back a hand-over that it overwrote, and does not reopen what the other agent then finishes", async (t) => {
    const { b, gate, agent: busy } = await midRun(t);
    await b.company.request("PATCH", `/agents/${busy.id}`, {
      runtimeConfig: { heartbeat: { maxConcurrentRuns: 1 } },
    });
    const { issue } = await b.assign({
      name: "First",
      ...CLAUDE,
      script: markBlocked("Stuck", "Pick a colour"),
    });
    await b.turn();
    async function before() {
      await b.company.updateIssue(issue.id, { status: "todo", assigneeAgentId: busy.id });
      await b.waitFor(async () => (await b.company.runs(issue.id)).some(({ status }) => status === "queued"));
    }
    b.proxy.rule({ method: "PATCH", body: "kiki:reply", times: 1, before });
    await b.reply(issue, "Green, please.");
    await b.dmShowing(/Kiki put their change back.*Green, please/s);
    await busy.setScript("finish");
    await gate.pass(DONE);
    await b.untilDone(issue);
    await b.atRest();
    const log = await b.company.request<Json[]>("GET", `/issues/${issue.id}/activity`);
    t.expect(log.filter(({ details }) => details?.reopenedFrom === "done")).toEqual([]);
  });

  it("puts back a move to review that it overwrote, and comes back", async (t) => {
    const { b, issue } = await retryScheduled(t);
    const before = () => b.company.updateIssue(issue.id, { status: "in_review" });
    b.proxy.rule({ method: "PATCH", body: "kiki:reply", times: 1, before });
    await b.reply(issue, "Green, please.");
    await b.dmShowing(/Kiki put their change back.*Green, please/s);
    t.expect((await b.company.issue(issue.id)).status).toBe("in_review");
  });
});

describe.concurrent("a new assignee", { timeout: 600_000 }, () => {
  it("is not set until a run that has just begun has its process, which would otherwise hold the issue", async (t) => {
    const b = await bench(t);
    const { agent, issue } = await b.assign({ ...CLAUDE, script: markBlocked("Stuck", "Pick a colour") });
    const spare = await b.company.createAgent({ name: "Spare", ...CLAUDE, script: "finish" });
    await b.atRest();
    await agent.setScript("hang");
    await b.company.comment(issue.id, "Look at it again.");
    const young = async () => (await b.company.runs(issue.id)).find(({ finishedAt }) => !finishedAt);
    const { runId } = await eventually(young, { interval: 5, timeout: 2 * MINUTE });
    let pid: unknown;
    async function before() {
      pid = (await b.company.request("GET", `/heartbeat-runs/${runId}`)).processPid;
    }
    b.proxy.rule({ method: "PATCH", body: "kiki:reassign", times: 1, before });
    const answers = { agent: spare.id, note: "Green, please." };
    await reassignIssues(press(b.ctx, b.lead, { issueId: issue.id, from: agent.id }, { answers }));
    await b.untilDone(issue);
    t.expect(pid).toBeTypeOf("number");
  });

  it("whose run only waits its turn is not said to have begun", async (t) => {
    const { b, gate, agent } = await midRun(t);
    await b.company.request("PATCH", `/agents/${agent.id}`, {
      runtimeConfig: { heartbeat: { maxConcurrentRuns: 1 } },
    });
    const parked = await b.company.createIssue({ status: "todo" });
    await b.turn();
    const assigned = await reassignIssues(
      press(b.ctx, b.lead, { issueId: parked.id, from: "" }, { answers: { agent: agent.id } }),
    );
    t.expect(assigned).toMatch(
      /It is now with Builder\. (Its run is queued|Kiki will tell you if no run begins)\.$/,
    );
    await b.waitFor(async () => (await b.company.runs(parked.id))[0]?.status === "queued");
    b.advance(MINUTE);
    await b.turn();
    const timeline = async () => b.read(await b.type(`/kiki status ${parked.identifier}`));
    t.expect(await timeline()).not.toContain("began");
    await gate.pass(DONE);
    await b.until(async () => (await timeline()).includes("A run of Builder began"));
  });
});

describe.concurrent("a review's answer", { timeout: 600_000 }, () => {
  it("that overwrote a cancellation is put back though its reply was lost, and its run is stopped", async (t) => {
    const b = await bench(t);
    const handOver = {
      do: "call",
      method: "PATCH",
      path: "/issues/{issueId}",
      body: { status: "in_review", assigneeAgentId: null, assigneeUserId: "local-board" },
    } as const;
    const { agent, issue } = await b.asking([handOver]);
    await agent.setScript("hang");
    const dm = await b.dmOf(b.ann, "review");
    const before = () => b.company.updateIssue(issue.id, { status: "cancelled" });
    b.proxy.rule({ method: "PATCH", times: 1, before, fault: "lose-reply" });
    await b.fill(b.ann, dm, "Send back…", { note: "Add a test." });
    t.expect(b.read(await b.dmOf(b.ann, "did not go through"))).toMatch(
      /was cancelled in Paperclip.*Add a test/s,
    );
    await b.atRest();
    t.expect(await b.company.issue(issue.id)).toMatchObject({ status: "cancelled", assigneeAgentId: null });
  });
});
