import { afterAll, describe, it } from "vitest";
import { stalledAmong } from "../../db/reaper/watches.ts";
import { HOUR, MINUTE, SECOND } from "../../src/base/time.ts";
import { currentPrompt } from "../../src/maintenance/prompt.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { assignProposal } from "../../src/proposals/assign.ts";
import { approveProposal, rejectProposal, undoDecision } from "../../src/proposals/buttons.ts";
import { askAuthor } from "../../src/proposals/questions.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { createSteering } from "../../src/steering/loop.ts";
import { reopenIssue } from "../../src/work/steer.ts";
import { watchedAllAlong } from "../reaper/bench.ts";
import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, type Message, referencesOf, shownText } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { kikiOn, PATIENTLY, watchedBoard } from "./board.ts";

const store = await openTestStore();
afterAll(() => store.close());

describe.concurrent("Ask the PO", () => {
  it("starts one run through a lost reply, a repeated press and a lost database, and brings back the change", async (t) => {
    const board = await watchedBoard(t, store, { po: { adapter: "claude_local" } });
    const { kiki, company, slack, proxy, po, lead, carded, statusOf, threadOf } = board;
    const { issue, card } = await carded("Harden login", { description: "Rotate keys, and fix the cookie." });
    await po.setScript([
      { do: "call", method: "PATCH", path: `/issues/${issue.id}`, body: { description: "Fix the cookie." } },
      { do: "status", status: "done", comment: "Cut down to the **cookie**. <!channel>" },
    ]);
    const stale = kiki.pressOn(card, "Approve", lead);
    const asked = kiki.pressOn(card, "Ask the PO…", lead, {
      answers: { question: "Only the cookie fix?\nNo downtime." },
    });
    const lost = proxy.rule({ method: "POST", path: /\/issues$/, fault: "lose-reply" });
    t.expect(await askAuthor(asked)).toContain("is saved");
    kiki.advance(2 * SECOND);
    t.expect(await askAuthor(asked)).toBeUndefined();
    await kiki.deliver();
    t.expect(shownText(card)).toContain("The answer will come in the thread");
    t.expect(await kiki.auditOf(issue)).toContain(`${lead.id} proposal.asked`);

    const emptyStore = await openTestStore();
    t.onTestFinished(() => emptyStore.close());
    const restarted = await kikiOn(board, emptyStore);
    const answer = await eventually(() => restarted.poll().then(() => slack.thread(card)[1]), PATIENTLY);
    t.expect(shownText(answer)).toContain("> Cut down to the cookie. <!channel>");
    t.expect(referencesOf(answer).filter((one) => !one.startsWith("http"))).toEqual([`@${lead.id}`]);
    t.expect(shownText(card)).toMatch(/> Fix the cookie\.\n.*text has changed/s);
    t.expect(shownText(card)).not.toContain("The answer will come");
    t.expect(await approveProposal({ ...stale, ctx: restarted.ctx })).toMatch(/text changed/);
    t.expect(await restarted.auditOf(issue)).toEqual(["paperclip proposal.answered"]);

    t.expect(lost.hits).toBe(1);
    t.expect((await po.recordedRuns()).map(({ prompt }) => prompt)).toEqual([
      t.expect.stringContaining("Only the cookie fix?\nNo downtime."),
    ]);
    t.expect(await statusOf(issue)).toBe("backlog");
    t.expect((await company.issue(issue.id)).assigneeAgentId).toBeNull();
    t.expect(threadOf(card)).toHaveLength(2);
  });

  it("is a stall while the PO does not answer, and says so when no answer can come", async (t) => {
    const po = { runtimeConfig: { heartbeat: { wakeOnDemand: false } } };
    const { kiki, company, lead, carded, threadOf, ...board } = await watchedBoard(t, store, { po });
    const { card } = await carded("Harden login");
    const ask = () => askAuthor(kiki.pressOn(card, "Ask the PO…", lead, { answers: { question: "Why?" } }));
    await ask();
    const [task] = await company.issues({ status: "todo" });
    kiki.advance(HOUR);
    await watchedAllAlong(kiki.ctx);
    await sweep(kiki.ctx, new AbortController().signal);
    t.expect((await stalledAmong(kiki.ctx, [task.id])).has(task.id)).toBe(true);

    await company.updateIssue(task.id, { status: "cancelled" });
    await kiki.poll();
    await company.request("POST", `/agents/${board.po.id}/terminate`, {});
    await ask();
    await kiki.deliver();
    t.expect(threadOf(card)[1]).toMatch(/wrote no answer.*was cancelled/);
    t.expect(threadOf(card)[3]).toMatch(/could not be asked.*terminated/);
    t.expect(shownText(card)).not.toContain("The answer will come");
  });

  it("or a rejection that asks for a refiling, leads to a new card", async (t) => {
    const { kiki, lead, carded, threadOf } = await watchedBoard(t, store);
    const { issue, card } = await carded("Harden login", { description: "Rotate keys, and fix the cookie." });
    const answers = { reason: "refile with only the cookie fix" };
    await rejectProposal(kiki.pressOn(card, "Reject…", lead, { answers }));
    const refiled = await carded("Harden login", { description: "Fix the cookie." });
    t.expect(shownText(refiled.card)).toContain(`A new version of ${issue.identifier}`);
    t.expect(threadOf(card)[1]).toContain("filed a new version");
  });
});

describe.concurrent("Undo", () => {
  it("takes back a mis-tap once, through a lost reply, and the rejection is forgotten", async (t) => {
    const board = await watchedBoard(t, store, { maintenance: {} });
    const { kiki, company, proxy, lead, carded, statusOf, threadOf } = board;
    const { issue, card } = await carded("Stop logging card numbers");
    await kiki.react(lead, card, "-1");
    await kiki.react(lead, card, "white_check_mark");
    await kiki.poll();
    const [hint, ...more] = lead.dms().filter(({ text }) => text.includes("Your reaction")) as [Message];
    t.expect([shownText(hint), more]).toEqual([t.expect.stringContaining("Your rejection came first"), []]);

    const undo = kiki.pressOn(hint, "Undo", lead);
    const lost = proxy.rule({ method: "PATCH", fault: "lose-reply" });
    t.expect(await undoDecision(undo)).toContain("is saved");
    kiki.advance(MINUTE);
    await kiki.poll();
    t.expect(await undoDecision(undo)).toBeUndefined();
    t.expect([lost.hits, await statusOf(issue)]).toEqual([1, "backlog"]);
    lost.remove();
    t.expect(await company.comments(issue.id)).toHaveLength(2);
    t.expect(threadOf(card).slice(1)).toEqual([t.expect.stringContaining("undid the decision")]);
    for (const entry of kiki.ctx.company.maintenance) {
      t.expect(await currentPrompt(kiki.ctx, entry)).toContain("Rejected: none.");
    }

    await approveProposal(kiki.pressOn(card, "Approve", lead));
    await kiki.poll();
    t.expect(await statusOf(issue)).toBe("todo");
    t.expect((await kiki.auditOf(issue)).slice(1)).toEqual(
      ["rejected", "undone", "approved"].map((action) => `${lead.id} proposal.${action}`),
    );
  });

  it("takes back an assignment whose run still waits, and never work that has begun", async (t) => {
    const { kiki, company, proxy, lead, carded, threadOf } = await watchedBoard(t, store);
    const runtimeConfig = { heartbeat: { maxConcurrentRuns: 1 } };
    const busy = await company.createAgent({ script: "hang", runtimeConfig });
    const [raced, queued] = [await carded("Raced"), await carded("Queued")];
    for (const { card } of [raced, queued]) await kiki.react(lead, card, "+1");

    // The work begins between Kiki's read and its write, however long that takes.
    kiki.ctx.paperclip = new Paperclip({ url: proxy.url, log: kiki.ctx.log, timeout: PATIENTLY.timeout });
    async function before() {
      await company.updateIssue(raced.issue.id, { assigneeAgentId: busy.id });
      await eventually(async () => (await busy.recordedRuns())[0], PATIENTLY);
    }
    const late = kiki.pressOn(raced.card, "Undo", lead);
    proxy.rule({ method: "PATCH", times: 1, before });
    t.expect(await undoDecision(late)).toContain("Work on it has begun");
    t.expect(await undoDecision(late)).toContain("Work on it has begun");
    await kiki.poll();
    t.expect(await company.issue(raced.issue.id)).toMatchObject({
      status: "in_progress",
      assigneeAgentId: busy.id,
    });
    t.expect((await company.runs(raced.issue.id))[0]).toMatchObject({ status: "running" });
    t.expect(buttonsOf(raced.card)).not.toContain("Undo");
    t.expect(threadOf(raced.card)[1]).toContain("undo was not applied");

    await assignProposal(kiki.pressOn(queued.card, "Assign to…", lead, { choice: busy.id }));
    await eventually(async () => (await company.runs(queued.issue.id))[0]);
    await kiki.deliver();
    t.expect(await undoDecision(kiki.pressOn(queued.card, "Undo", lead))).toBeUndefined();
    t.expect(await company.issue(queued.issue.id)).toMatchObject({
      status: "backlog",
      assigneeAgentId: null,
      executionBlocker: null,
    });
    t.expect((await company.runs(queued.issue.id)).map(({ status }) => status)).toEqual(["cancelled"]);
  });
});

describe.concurrent("the work on a proposal", () => {
  it("says who started it when Paperclip did, that nothing was delivered, and is sent back once", async (t) => {
    const board = await watchedBoard(t, store, { po: { script: "finish" } });
    const { kiki, company, slack, proxy, po, lead, approver, carded, threadOf, pollUntil } = board;
    const { issue, card } = await carded("Blocks another");
    await kiki.react(approver, card, "+1");
    await company.createIssue({ status: "backlog", blockedByIssueIds: [issue.id] });
    await pollUntil(() => t.expect(threadOf(card)).toHaveLength(3));
    t.expect(shownText(card)).toMatch(/No person assigned this.*Paperclip gave it to its author/);
    const [, started, result] = slack.thread(card) as [Message, Message, Message];
    t.expect(referencesOf(started)).toEqual([`@${approver.id}`]);
    t.expect(shownText(result)).toContain("but nothing was delivered");

    const sentBack = kiki.pressOn(card, "Reopen…", lead, { answers: { note: "Open a pull request" } });
    const steering = createSteering(kiki.ctx);
    t.onTestFinished(() => steering.stop());
    const lost = proxy.rule({ method: "PATCH", fault: "lose-reply" });
    await reopenIssue(sentBack);
    kiki.advance(MINUTE);
    steering.wake();
    await pollUntil(() => t.expect(threadOf(card)[3]).toContain("was marked done"));
    t.expect([shownText(result), buttonsOf(result)]).toEqual([
      t.expect.stringContaining("reopened since"),
      [],
    ]);

    // The same button, pressed anew on a phone that still shows the first result.
    await reopenIssue({ ...sentBack, id: "later" });
    await kiki.deliver();
    t.expect(shownText(lead.dms().at(-1) as Message)).toMatch(/finished again since.*Open a pull request/s);
    t.expect(lost.hits).toBe(1);
    t.expect(await po.recordedRuns()).toHaveLength(2);
    t.expect(
      (await kiki.auditOf(issue)).filter((entry) => /proposal|lead_acted/.test(entry)).slice(2),
    ).toEqual([
      "paperclip proposal.assigned",
      "paperclip proposal.done",
      `${lead.id} stall.lead_acted`,
      "paperclip proposal.done",
    ]);
  });
});
