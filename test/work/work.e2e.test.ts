import { afterAll, describe, inject, it, type TestContext } from "vitest";
import { DAY, MINUTE } from "../../src/base/time.ts";
import type { CompanyContext } from "../../src/context.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { createCourier } from "../../src/slack/courier.ts";
import { followedBy, placeCard } from "../../src/work/cards.ts";
import { checkResult } from "../../src/work/check.ts";
import { followWork } from "../../src/work/poll.ts";
import { topicOfThread } from "../../src/work/threads.ts";
import { realBench } from "../reaper/bench.ts";
import { eventually } from "../sandbox/eventually.ts";
import { askConfirmation, handToPerson } from "../sandbox/paperclip/asks.ts";
import { openGate } from "../sandbox/paperclip/gate.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { delegate, type Step } from "../sandbox/paperclip/script.ts";
import { buttonsOf, type Message, type Person, referencesOf } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
afterAll(() => store.close());

const PATIENTLY = { timeout: 70_000, interval: 700 };
const done = (comment: string): Step => ({ do: "status", status: "done", comment });
/** Not on github.com, which Paperclip would ask. */
const pullRequest: Step = {
  do: "call",
  method: "POST",
  path: "/issues/{issueId}/work-products",
  body: { type: "pull_request", provider: "custom", title: "PR 7", url: "https://example.test/pull/7" },
};

async function openDesk(t: TestContext) {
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
    const { company, ctx, slack, mo, lee, bugs, read, give, shown, turn } = await openDesk(t);
    const script = [delegate("Write the test", null), done("Handed on.")];
    const agent = await company.createAgent({ name: "Builder", script });
    const issue = await company.createIssue({ title: "Fix checkout", assigneeAgentId: agent.id });
    const { root, card, results, shows } = await give(issue, mo);
    await shows(/Done, but 1 subtask is open.*Write the test/s);
    t.expect(results()).toEqual([]);
    t.expect(await topicOfThread(ctx, bugs.id, root.ts)).toMatchObject({ issueId: issue.id, is: "card" });
    await (await lee.click(card, "Follow")).reply(/You follow/);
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

  it("keeps an unmerged pull request current, and tells the leads if it stays so or is closed", async (t) => {
    const { company, slack, mo, lee, read, give, shown, turn, advance } = await openDesk(t);
    const report: Step = { do: "document", key: "report", body: "The **VAT** rate was null." };
    const agent = await company.createAgent({
      name: "Builder",
      script: [pullRequest, report, done("Opened.")],
    });
    const issue = await company.createIssue({ assigneeAgentId: agent.id });
    const { card, thread, results, shows } = await give(issue, mo);
    const result = await shown(results, /but the pull request is not merged.*example.test\/pull\/7/s);
    await mo.click(result, "Read");
    await eventually(async () => read(await mo.modal()).includes("rate was null"), PATIENTLY);
    await mo.closeModal();
    t.expect(lee.dms()).toEqual([]);

    advance(3 * DAY);
    const dm = await shown(() => lee.dms(), /Done, but the pull request is not merged/);
    const [product] = await company.request("GET", `/issues/${issue.id}/work-products`);
    async function become(status: string) {
      await company.request("PATCH", `/work-products/${product.id}`, { status });
      advance(DAY);
    }
    await become("closed");
    await shown(() => slack.thread(dm), /closed without being merged/);
    await lee.click(dm, "That is fine");
    await shown(() => [dm], /said that this is fine/);
    await shows(/Done, but the pull request was closed without being merged/);
    await turn();
    t.expect([lee.dms().length, thread().length]).toEqual([1, 2]);
    t.expect(read(result)).toContain("closed without being merged");
    t.expect(buttonsOf(card)).toEqual(["Read", "Ask…", "Reopen…", "Follow", "Unfollow", "Open in Paperclip"]);
  });

  it("lets whoever asked reply and ask, and only a lead change the priority or cancel", async (t) => {
    const desk = await openDesk(t);
    const { company, mo, lee, read, give, shown, fill, toldInPrivate, proxy, turn } = desk;
    const gate = await openGate(t);
    const agent = await company.createAgent({
      name: "Builder",
      adapter: "claude_local",
      script: [gate.step],
    });
    const issue = await company.createIssue({ title: "Fix checkout", status: "backlog" });
    const subtask = await company.createIssue({ title: "Later", status: "backlog", parentId: issue.id });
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
    await fill(mo, card, "Reply…", { note: "Only for EUR" });
    await shown(() => mo.dms(), /run has not ended/);
    await fill(lee, card, "Priority…", { priority: "high" });
    await shows(/high priority/);

    await agent.setScript([
      { do: "comment", body: "Smoke test FAILED" },
      { do: "status", status: "in_review" },
    ]);
    await gate.pass({ do: "comment", body: "Earlier words" });
    const words = await shown(thread, /Mo Builder wrote on/);
    t.expect(read(words)).toMatch(/Smoke test FAILED/);
    t.expect(read(words)).not.toMatch(/Earlier words/);
    t.expect((await agent.recordedRuns()).map(({ prompt }) => prompt)).toEqual(
      t.expect.arrayContaining(
        ["Only for EUR", "Which currency?"].map((text) => t.expect.stringContaining(text)),
      ),
    );

    await fill(lee, card, "Cancel…");
    const result = await shown(results, /was cancelled/);
    t.expect(referencesOf(result)).toEqual(t.expect.arrayContaining([`@${mo.id}`, `@${lee.id}`]));
    await eventually(async () => (await company.issue(subtask.id)).status === "cancelled", PATIENTLY);

    await agent.setScript("finish");
    await fill(lee, result, "Reopen…", { note: "We need it after all" });
    await shown(results, /was marked done/);
    t.expect(proxy.requests.filter(({ path }) => path.includes("refreshPull"))).toEqual([]);
    await turn();
  });

  it("shows a review's deliverables, and answers a question on a request without expiring it", async (t) => {
    const { company, slack, ann, shown, fill, asking, read, interactionOn } = await openDesk(t);
    await asking([pullRequest, ...handToPerson("Please review.")], { title: "To review" });
    await shown(() => ann.dms(), /asks for a review.*To review.*PR 7.*example.test\/pull\/7/s);

    const { agent, issue } = await asking(askConfirmation("Raise prices by 8%?"), {}, { name: "Pricing" });
    const dm = await shown(() => ann.dms(), /Raise prices/);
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
    const desk = await openDesk(t);
    const { company, slack, proxy, mo, lee, bugs, read, give, shown, turn, type, advance } = desk;
    const gate = await openGate(t);
    const agent = await company.createAgent({ name: "Builder", script: [gate.step] });
    const issue = await company.createIssue({ assigneeAgentId: agent.id });
    await gate.reached();
    const picture = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0xff, 0x00, 0xfe]);
    const body = new FormData();
    body.set("file", new Blob([picture], { type: "image/png" }), "chart.png");
    const { token } = await company.request("POST", `/agents/${agent.id}/keys`, { name: "upload" });
    const [run] = await company.runs(issue.id);
    const headers = { authorization: `Bearer ${token}`, "x-paperclip-run-id": run.runId };
    const url = `${paperclip.url}/api/companies/${company.id}/issues/${issue.id}/attachments`;
    t.expect((await fetch(url, { method: "POST", headers, body })).status).toBe(201);
    const { thread, results } = await give(issue, mo);
    await gate.pass(done("The chart is attached."));
    const result = await shown(results, /was marked done\./);

    await mo.click(result, "Show");
    const [file] = (await eventually(() => thread().find(({ files }) => files)?.files, PATIENTLY)) as Json[];
    t.expect(slack.files.contentOf(file.id)).toEqual(picture);
    await (await mo.click(result, "Show")).reply(/already/);

    const forMo = await type(`/kiki status ${issue.identifier}`, mo);
    t.expect(read(forMo)).toMatch(/Done.*Builder did the work.*The chart is attached/s);
    t.expect(buttonsOf(forMo)).toEqual(["Show", "Ask…", "Unfollow", "Open in Paperclip"]);
    await (await lee.click(await type(`/kiki status ${issue.identifier}`), "Follow")).reply(/in your DM/);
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
});
