import { afterAll, beforeAll, describe, inject, it, type TestContext } from "vitest";
import { adoptMessage, dueMessages, updateDelivery } from "../../db/messages.ts";
import { DAY, MINUTE } from "../../src/base/time.ts";
import type { CompanyContext } from "../../src/context.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { createCourier } from "../../src/slack/courier.ts";
import { revise } from "../../src/slack/outbox.ts";
import { followedBy, placeCard } from "../../src/work/cards.ts";
import { checkResult } from "../../src/work/check.ts";
import { followWork } from "../../src/work/poll.ts";
import { topicOfThread } from "../../src/work/threads.ts";
import { realBench } from "../reaper/bench.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { Agent } from "../sandbox/paperclip/agent.ts";
import { askConfirmation, handToPerson, markBlocked } from "../sandbox/paperclip/asks.ts";
import { openGate } from "../sandbox/paperclip/gate.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { delegate, type Step } from "../sandbox/paperclip/script.ts";
import {
  type Paperclip,
  type PaperclipAddress,
  setOnGitHub,
  startPaperclip,
} from "../sandbox/paperclip/server.ts";
import { buttonsOf, type Message, type Person, referencesOf, shownText } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";

const store = await openTestStore();
let authenticated: Paperclip;
beforeAll(async () => {
  authenticated = await startPaperclip({ mode: "authenticated" });
});
afterAll(() => Promise.all([store.close(), authenticated.stop()]));

const PATIENTLY = { timeout: 100_000, interval: 700 };
const done = (comment: string): Step => ({ do: "status", status: "done", comment });
const pullRequest = (url = "https://example.test/pull/7", status = "active"): Step => ({
  do: "call",
  method: "POST",
  path: "/issues/{issueId}/work-products",
  body: { type: "pull_request", provider: "github", title: "PR 7", url, status },
});
const report: Step = { do: "document", key: "report", body: "The **VAT** rate was null." };

async function openDesk(t: TestContext, paperclip: PaperclipAddress = inject("paperclip")) {
  const bench = await realBench(t, paperclip, store);
  const { ctx, slack, mo, lee, read } = bench;
  const bugs = slack.addChannel({ name: "bugs", members: [mo, lee] });

  async function turn() {
    await pollRequests(ctx);
    await followWork(ctx);
    await bench.deliver();
    t.expect(slack.refusals.filter(({ error }) => error !== "users_not_found")).toEqual([]);
  }

  function shown(messages: () => Message[], text: RegExp) {
    const find = () => {
      const found = messages().find((message) => text.test(read(message)));
      if (!found) throw new Error(JSON.stringify(messages().map(read)));
      return found;
    };
    return eventually(() => turn().then(find), { ...PATIENTLY, what: String(text) });
  }

  /** As when that person has given the issue from a thread. */
  async function give(issue: Json, giver: Person, answerOnly = false) {
    const root = giver.post(bugs, "Checkout is broken");
    const place = { channelId: bugs.id, threadTs: root.ts };
    const { id, identifier, title, status } = issue;
    await placeCard(
      ctx,
      { id, identifier, title, status },
      { userId: giver.id, place, asked: { answerOnly } },
    );
    await turn();
    const thread = () => slack.thread(root);
    const card = thread()[0] as Message;
    const results = () => thread().filter(({ text }) => /was marked done|was cancelled/.test(text));
    return { root, card, thread, results, shows: (text: RegExp) => shown(() => [card], text) };
  }

  return { ...bench, bugs, turn, shown, give };
}

describe.concurrent("following work", { timeout: 600_000 }, () => {
  it("holds the result until the last subtask ends, says that one was cancelled, and tells it once", async (t) => {
    const { company, ctx, slack, mo, lee, bugs, read, give, shown, turn, toldInPrivate } = await openDesk(t);
    const script = [delegate("Write the test", null), done("Handed on.")];
    const agent = await company.createAgent({ name: "Builder", script });
    const issue = await company.createIssue({ title: "Fix checkout", assigneeAgentId: agent.id });
    const { root, card, results, shows } = await give(issue, mo);
    await shows(/Done, but 1 subtask is open.*Write the test/s);
    t.expect(results()).toEqual([]);
    t.expect(await topicOfThread(ctx, bugs.id, root.ts)).toMatchObject({ issueId: issue.id, is: "card" });
    await lee.click(card, "Follow");
    await toldInPrivate(lee, "You follow");
    await turn();

    // All that follows is done by a Kiki that has lost its database.
    const empty = await openTestStore();
    t.onTestFinished(() => empty.close());
    const fresh: CompanyContext = {
      ...ctx,
      db: empty.db,
      locks: empty.locks,
      memory: {},
      wakeCourier: () => {},
    };
    async function freshTurn() {
      await followWork(fresh);
      const courier = createCourier(fresh);
      courier.wake();
      await courier.idle();
      await courier.stop();
    }
    await adoptMessages(fresh);
    await freshTurn();
    const [subtask] = await company.issues({ parentId: issue.id });
    await company.updateIssue(subtask.id, { status: "cancelled" });
    const result = await eventually(() => freshTurn().then(() => results()[0]), PATIENTLY);
    t.expect(read(result)).toMatch(
      /but 1 subtask was cancelled and nothing was delivered.*Handed on.*Write the test/s,
    );
    t.expect(referencesOf(result)).toEqual(t.expect.arrayContaining([`@${mo.id}`, `@${lee.id}`]));
    t.expect(await followedBy(fresh, lee.id)).toMatchObject([{ hasResult: true }]);

    // The first Kiki is now one that was restored from a backup.
    await shown(() => [card], /1 subtask was cancelled/);
    await turn();
    t.expect(slack.thread(root)).toHaveLength(2);
    t.expect((await checkResult(ctx, issue.id)).map(({ is }) => is)).toEqual([
      "subtasks_cancelled",
      "nothing",
    ]);
  });

  it("believes GitHub over the agent, and tells the leads if a pull request stays open or is closed", async (t) => {
    const { company, slack, mo, lee, read, give, shown, turn, advance } = await openDesk(t, authenticated);
    const become = (state: string, merged = false) =>
      setOnGitHub(authenticated, "acme/site/pulls/7", { state, merged }).then(() => advance(DAY));
    await setOnGitHub(authenticated, "acme/site/pulls/7", { state: "open" });
    const script = [pullRequest("https://github.com/acme/site/pull/7", "merged"), report, done("Merged.")];
    const agent = await company.createAgent({ name: "Builder", script });
    const issue = await company.createIssue({ assigneeAgentId: agent.id });
    const { card, thread, results, shows } = await give(issue, mo);
    const result = await shown(results, /but the pull request is not merged.*says GitHub.*site\/pull\/7/s);
    await mo.click(result, "Read");
    await eventually(async () => read(await mo.modal()).includes("rate was null"), PATIENTLY);
    await mo.closeModal();
    t.expect(lee.dms()).toEqual([]);

    advance(3 * DAY);
    const dm = await shown(() => lee.dms(), /Done, but the pull request is not merged/);
    await become("closed");
    await shown(() => slack.thread(dm), /closed without being merged/);
    await shows(/Done, but the pull request was closed without being merged/);
    t.expect(read(result)).toContain("closed without being merged");
    t.expect(buttonsOf(card)).toEqual(["Read", "Ask…", "Reopen…", "Follow", "Unfollow", "Open in Paperclip"]);

    await become("closed", true);
    await shows(/\*Done\*\..*merged, says GitHub/s);
    await turn();
    t.expect([lee.dms().length, buttonsOf(dm), thread().length]).toEqual([1, [], 2]);
  });

  it("says when a merge is only the agent's word, and lets a lead leave a subtask in the backlog", async (t) => {
    const { company, mo, lee, give, shown, advance } = await openDesk(t, authenticated);
    const later: Step = { do: "propose", title: "Tidy up later", parentId: "{issueId}" };
    const script = [pullRequest("https://github.com/acme/private/pull/7", "merged"), later, done("Merged.")];
    const agent = await company.createAgent({ name: "Builder", script });
    const { results, shows } = await give(await company.createIssue({ assigneeAgentId: agent.id }), mo);
    await shows(/Done, but 1 subtask is open and the merge is only the agent's word/);
    advance(3 * DAY);
    const dm = await shown(() => lee.dms(), /Done, but 1 subtask is open.*Tidy up later/s);
    t.expect(results()).toEqual([]);
    await lee.click(dm, "That is fine");
    await shown(() => [dm], /Lee said that this is fine/);
    await shown(results, /Mo .*was marked done, but 1 subtask is open/);
  });

  it("lets whoever asked reply and ask, and only a lead start, change the priority or reopen", async (t) => {
    const desk = await openDesk(t);
    const { company, mo, lee, read, give, shown, fill, toldInPrivate, proxy, turn } = desk;
    const gate = await openGate(t);
    const agent = await company.createAgent({
      name: "Builder",
      adapter: "claude_local",
      script: [gate.step],
    });
    const issue = await company.createIssue({ title: "Fix checkout", status: "backlog" });
    const { card, thread, results, shows } = await give(issue, mo);
    t.expect(buttonsOf(card).slice(0, 2)).toEqual(["Start…", "Cancel…"]);
    await mo.click(card, "Start…");
    await toldInPrivate(mo, "Only @Lee");

    await lee.click(card, "Start…");
    await eventually(async () => !/Looking up/.test(read(await lee.modal())), PATIENTLY);
    await lee.submit({ agent: agent.id });
    await gate.reached();
    await shows(/Working:\* Builder began a run/);

    await fill(mo, card, "Ask…", { question: "Which currency?" });
    await shows(/Mo asked about this/);
    await desk.waitFor(async () => (await agent.recordedRuns())[1]);
    await fill(mo, card, "Reply…", { note: "Only for EUR" });
    await shown(() => mo.dms(), /run has not ended/);
    await fill(lee, card, "Priority…", { priority: "high" });
    await shows(/high priority/);

    await agent.setScript(markBlocked("Smoke test FAILED"));
    await gate.pass(...markBlocked("Earlier words"));
    await gate.pass(done("In euros."));
    await shown(thread, /Mo Builder answered your question.*In euros/s);
    const words = await shown(thread, /Mo Builder wrote on/);
    t.expect(read(words)).toMatch(/Smoke test FAILED/);
    t.expect(read(words)).not.toMatch(/Earlier words/);
    t.expect((await agent.recordedRuns()).map(({ prompt }) => prompt)).toEqual(
      t.expect.arrayContaining(
        ["Only for EUR", "Which currency?"].map((text) => t.expect.stringContaining(text)),
      ),
    );

    await desk.atRest();
    await company.updateIssue(issue.id, { status: "cancelled" });
    const result = await shown(results, /was cancelled\./);
    t.expect(referencesOf(result)).toEqual(t.expect.arrayContaining([`@${mo.id}`, `@${lee.id}`]));

    await agent.setScript("finish");
    await fill(lee, result, "Reopen…", { note: "We need it after all" });
    await shown(results, /was marked done/);
    t.expect(proxy.requests.filter(({ path }) => path.includes("refreshPull"))).toEqual([]);
    await turn();
  });

  it("hands running work to another agent, and cancels it with its run and its subtask's", async (t) => {
    const { company, mo, lee, read, give, shown, waitFor, atRest } = await openDesk(t);
    const [first, second, helper] = (await Promise.all(
      ["First", "Second", "Helper"].map((name) =>
        company.createAgent({ name, adapter: "claude_local", script: "hang" }),
      ),
    )) as [Agent, Agent, Agent];
    const issue = await company.createIssue({ assigneeAgentId: first.id });
    const subtask = await company.createIssue({
      title: "A part",
      parentId: issue.id,
      assigneeAgentId: helper.id,
    });
    const isRunning = async (agent: Agent) => (await agent.recordedRuns())[0];
    await waitFor(async () => (await isRunning(first)) && isRunning(helper));
    const { card, results, shows } = await give(issue, mo);
    async function steer(button: string, loaded: RegExp, entries = {}) {
      await lee.click(card, button);
      await eventually(async () => loaded.test(read(await lee.modal())), PATIENTLY);
      await lee.submit(entries);
    }

    await shows(/Working:\* First.*A part/s);
    await steer("Reassign…", /A note for the agent/, { agent: second.id });
    await shows(/Working:\* Second/);
    await waitFor(() => isRunning(second));
    await steer("Cancel…", /Open subtasks.*A part/s);
    await shown(results, /Mo .* was cancelled by @Lee/);
    await atRest();
    t.expect((await company.issue(subtask.id)).status).toBe("cancelled");
    for (const agent of [first, second, helper]) t.expect(await agent.recordedRuns()).toHaveLength(1);
    await shows(/Cancelled/);
    t.expect(results()).toHaveLength(1);
  });

  it("shows a review's deliverables, and answers a question on a request without expiring it", async (t) => {
    const { company, slack, ann, shown, fill, asking, read, interactionOn, type } = await openDesk(t);
    await asking([pullRequest(), report, ...handToPerson("Please review.")], { title: "To review" });
    const review = await shown(() => ann.dms(), /asks for a review.*To review.*PR 7.*example.test\/pull\/7/s);
    await ann.click(review, "Read");
    await eventually(async () => read(await ann.modal()).includes("rate was null"), PATIENTLY);
    await ann.closeModal();

    const { agent, issue } = await asking(askConfirmation("Raise prices by 8%?"), {}, { name: "Pricing" });
    const dm = await shown(() => ann.dms(), /Raise prices/);
    const card = await type(`/kiki ${issue.identifier}`, ann);
    t.expect(read(card)).toMatch(/It waits for @Ann.*Raise prices/s);
    t.expect(buttonsOf(card).filter((label) => /Reply|Accept/.test(label))).toEqual(["Accept"]);
    await agent.setScript([done("Costs rose by 9%.")]);
    await fill(ann, dm, "Ask…", { question: "Why 8%?" });
    await shown(() => slack.thread(dm), /Pricing answered your question.*Costs rose/s);
    t.expect((await interactionOn(issue)).status).toBe("pending");
    t.expect(await company.comments(issue.id)).not.toContainEqual(
      t.expect.objectContaining({ authorAgentId: null }),
    );

    await agent.setScript([done("Raised. Smoke test FAILED: login crashes")]);
    await ann.click(dm, "Accept");
    t.expect(read(await shown(() => slack.thread(dm), /Pricing wrote on/))).toContain("login crashes");
  });

  it("shows any issue on request, posts a file only where its card is, and is silent while nothing changes", async (t) => {
    const desk = await openDesk(t, authenticated);
    const { company, slack, proxy, mo, lee, bugs, read, give, shown, turn, type, advance } = desk;
    const gate = await openGate(t);
    const script: Step[] = [{ do: "print", text: "The VAT rate for DE is null." }, gate.step];
    const agent = await company.createAgent({ name: "Builder", script });
    const issue = await company.createIssue({ assigneeAgentId: agent.id });
    await gate.reached();
    const status = async () => read(await type(`/kiki ${issue.identifier}`, mo));
    await eventually(
      async () => /Working:\* Builder.*> The VAT rate for DE/s.test(await status()),
      PATIENTLY,
    );
    const picture = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0xff, 0x00, 0xfe]);
    const body = new FormData();
    body.set("file", new Blob([picture], { type: "image/png" }), "chart.png");
    const { token } = await company.request("POST", `/agents/${agent.id}/keys`, { name: "upload" });
    const [run] = await company.runs(issue.id);
    const headers = { authorization: `Bearer ${token}`, "x-paperclip-run-id": run.runId };
    const url = `${authenticated.url}/api/companies/${company.id}/issues/${issue.id}/attachments`;
    t.expect((await fetch(url, { method: "POST", headers, body })).status).toBe(201);
    const { thread, results } = await give(issue, mo);
    await gate.pass(done("The chart is attached."));
    const result = await shown(results, /was marked done\./);

    await mo.click(result, "Show");
    const [file] = (await eventually(() => thread().find(({ files }) => files)?.files, PATIENTLY)) as Json[];
    t.expect(slack.files.contentOf(file.id)).toEqual(picture);
    await mo.click(result, "Show");
    await desk.toldInPrivate(mo, "in this thread already");

    const forMo = await type(`/kiki status ${issue.identifier}`, mo);
    t.expect(read(forMo)).toMatch(/Done.*Builder did the work.*The chart is attached/s);
    t.expect(buttonsOf(forMo)).toEqual(["Show", "Ask…", "Unfollow", "Open in Paperclip"]);
    await lee.click(await type(`/kiki status ${issue.identifier}`), "Follow");
    await shown(() => lee.dms(), /Done.*The chart is attached/s);
    await turn();
    t.expect(lee.dms().map((dm) => slack.thread(dm).length)).toEqual([0]);

    const waiting = await give(await company.createIssue({ status: "todo" }), mo);
    advance(MINUTE);
    await turn();
    const before = proxy.requests.length;
    await followWork(desk.ctx);
    t.expect(proxy.requests.slice(before).filter(({ path }) => !path.includes("/companies/"))).toEqual([]);

    // Where Kiki can no longer post, the giver gets the card and its result by DM.
    bugs.hasKiki = false;
    await company.updateIssue(String(waiting.card.metadata?.event_payload.work_issue), {
      status: "cancelled",
    });
    await eventually(async () => {
      await followWork(desk.ctx);
      await desk.deliver();
      return mo
        .dms()
        .flatMap((dm) => slack.thread(dm))
        .find(({ text }) => text.includes("was cancelled"));
    }, PATIENTLY);
  });

  it("edits only a few cards in a turn, and none while many edits wait", async (t) => {
    const { company, ctx, slack, mo, give, turn, deliver } = await openDesk(t);
    const issues = await Promise.all(
      Array.from({ length: 6 }, () => company.createIssue({ status: "todo" })),
    );
    const cards: Message[] = [];
    for (const issue of issues) cards.push((await give(issue, mo)).card);
    const others = Array.from({ length: 24 }, (_, index) => `other:${index}`);
    const place = {
      channelId: slack.addChannel({ name: "others" }).id,
      contentHash: "",
      createdAt: ctx.now(),
    };
    for (const key of others) await adoptMessage(ctx, { ...place, key, ts: "1", content: { text: "" } });
    for (const key of others) await revise(ctx, key, "An edit that waits");
    for (const { id } of issues) await company.updateIssue(id, { priority: "critical" });
    await followWork(ctx);
    t.expect((await dueMessages(ctx)).map(({ key }) => key)).toEqual(others);

    for (const key of others) await updateDelivery(ctx, key, { dueAt: null });
    await deliver();
    const edited = () => cards.filter((card) => shownText(card).includes("critical")).length;
    t.expect([edited(), await turn().then(edited), await turn().then(edited)]).toEqual([0, 4, 6]);
  });
});
