import { afterAll, describe, it, type TestContext } from "vitest";
import { DAY, HOUR, later, MINUTE } from "../../src/base/time.ts";
import { assignProposal } from "../../src/proposals/assign.ts";
import { allowSkipped, stopSkipped } from "../../src/proposals/buttons.ts";
import { proposalFunnel } from "../../src/proposals/funnel.ts";
import { listProposals } from "../../src/proposals/overview.ts";
import { onReaction } from "../../src/proposals/reactions.ts";
import { remindOfProposals } from "../../src/proposals/reminders.ts";
import { sweep } from "../../src/reaper/sweep.ts";
import { toContent } from "../../src/slack/blocks.ts";
import { watchedAllAlong } from "../reaper/bench.ts";
import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, type Message, shownText } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { type BoardOptions, kikiOn, openBoard, watchedBoard } from "./board.ts";

const store = await openTestStore();
afterAll(() => store.close());

const watched = (t: TestContext, options?: BoardOptions) => watchedBoard(t, store, options);

describe.concurrent("following proposals", () => {
  it("at a first start, cards the old backlog and leaves finished work alone", async (t) => {
    const board = await openBoard(t);
    const { company, po, lead, channel, propose, cardsOf, statusOf } = board;
    const [old, finished, moved, rejected] = await Promise.all([
      propose("Old"),
      propose("Finished"),
      propose("Moved"),
      propose("Rejected"),
    ]);
    await company.updateIssue(finished.id, { status: "done" });
    await company.updateIssue(rejected.id, { status: "cancelled" });
    await po.move(moved.id, "todo");
    await company.backdate(old.id, 400 * DAY);
    await company.createIssue({ title: "A person's", status: "backlog" });
    await propose("Not made in a review", { status: "todo" });
    await propose("rejected!");

    await (await kikiOn(board, store)).poll();
    t.expect(cardsOf(old)).toHaveLength(1);
    t.expect(channel.messages()).toHaveLength(2);
    t.expect(channel.messages().map((message) => shownText(message))).toContainEqual(
      t.expect.stringContaining(`repeats ${rejected.identifier}`),
    );
    t.expect(await statusOf(moved)).toBe("todo");
    t.expect(lead.dms()).toEqual([]);
  });

  it("returns what an agent moved between two polls, and never what a person moved", async (t) => {
    const { kiki, company, po, lead, propose, cardOf, statusOf } = await watched(t);
    const [byAgent, byPerson, byBoth] = await Promise.all([
      propose("By agent"),
      propose("By person"),
      propose("By both"),
    ]);
    await po.move(byAgent.id, "todo");
    await po.move(byBoth.id, "todo");
    await company.updateIssue(byPerson.id, { status: "todo" });
    await company.updateIssue(byBoth.id, { assigneeUserId: "local-board" });
    await kiki.poll();

    t.expect(await Promise.all([byAgent, byPerson, byBoth].map(statusOf))).toEqual([
      "backlog",
      "todo",
      "todo",
    ]);
    t.expect(shownText(await cardOf(byPerson))).toContain("*Approved* in Paperclip");
    t.expect(shownText(await cardOf(byBoth))).toContain("Approval was skipped");
    const told = lead.dms().filter((message) => shownText(message).includes("By agent"));
    t.expect(told).toEqual([]);
    t.expect(shownText(await cardOf(byAgent))).toContain("Kiki returned it");
    await kiki.react(lead, await cardOf(byAgent), "white_check_mark");
    await kiki.poll();
    t.expect(await statusOf(byAgent)).toBe("todo");
  });

  it("leaves a run that has begun to the leads, who can stop it", async (t) => {
    const { kiki, company, po, lead, propose, cardOf, pollUntil } = await watched(t);
    const builder = await company.createAgent({ script: "hang" });
    const issue = await propose("Taken without asking");
    await kiki.poll();
    const card = await cardOf(issue);
    await po.errand("PATCH", `/issues/${issue.id}`, { status: "todo", assigneeAgentId: builder.id });
    await eventually(async () => (await builder.recordedRuns())[0]);
    await kiki.poll();
    const dm = await eventually(() => lead.dms()[0]);
    t.expect(shownText(dm)).toContain("A run has begun");
    t.expect(buttonsOf(dm)).toContain("Stop it");
    t.expect(await company.issue(issue.id)).toMatchObject({ assigneeAgentId: builder.id });

    await stopSkipped(kiki.pressOn(dm, "Stop it", lead));
    kiki.advance(MINUTE);
    await pollUntil(() => t.expect(shownText(dm)).toContain("stopped it"));
    t.expect(await company.issue(issue.id)).toMatchObject({ status: "backlog", assigneeAgentId: null });
    t.expect((await company.liveRuns()).filter(({ agentId }) => agentId === builder.id)).toEqual([]);
    t.expect(buttonsOf(card)).toContain("Approve");
  });

  it("takes a checkout for skipped approval", async (t) => {
    const { kiki, po, lead, propose, cardOf, statusOf } = await watched(t, { po: { script: "hang" } });
    const issue = await propose("Checked out");
    await po.checkout(issue.id);
    await kiki.poll();
    t.expect(shownText(await cardOf(issue))).toContain("Approval was skipped");
    const [dm] = lead.dms() as [Message];
    await allowSkipped(kiki.pressOn(dm, "Let it go on", lead));
    await kiki.poll();
    t.expect(lead.dms().map((message) => shownText(message))).toEqual([
      t.expect.stringContaining("let it go on"),
    ]);
    t.expect(await kiki.auditOf(issue)).toContain(`${lead.id} proposal.allowed`);
    t.expect(await statusOf(issue)).not.toBe("backlog");
  });

  it("confirms an assignment only once a run is seen, and shows a stall", async (t) => {
    const { kiki, company, proxy, lead, propose, cardOf, threadOf, pollUntil } = await watched(t);
    const builder = await company.createAgent({ script: "finish" });
    const setWakes = async (wakeOnDemand: boolean) =>
      void (await company.request("PATCH", `/agents/${builder.id}`, {
        runtimeConfig: { heartbeat: { wakeOnDemand } },
      }));
    const issue = await propose("Needs a builder");
    await kiki.poll();
    const card = await cardOf(issue);
    await kiki.react(lead, card, "+1");
    // Kiki gives no work to an agent that it knows cannot run.
    const lost = proxy.rule({ method: "PATCH", fault: "lose-reply", before: () => setWakes(false) });
    await assignProposal(kiki.pressOn(card, "Assign to…", lead, { choice: builder.id }));
    kiki.advance(MINUTE);
    await kiki.poll();
    t.expect(lost.hits).toBe(1);
    lost.remove();
    t.expect(shownText(card)).toMatch(/assigned it\..*\*Assigned\* to Builder\. No run has begun yet/s);
    t.expect(threadOf(card)).toHaveLength(1);

    kiki.advance(HOUR);
    await watchedAllAlong(kiki.ctx);
    await sweep(kiki.ctx, new AbortController().signal);
    await kiki.poll();
    t.expect(shownText(card)).toContain("*Stalled.*");

    await setWakes(true);
    await company.comment(issue.id, "Go ahead.");
    await pollUntil(() => t.expect(shownText(card)).toContain("*Done, but nothing was delivered.*"));
    await kiki.poll();
    t.expect(threadOf(card)).toContainEqual(t.expect.stringContaining("its run has begun"));
    const funnel = await proposalFunnel(kiki.ctx, later(new Date(), -DAY), new Set([issue.id]));
    t.expect(funnel).toMatchObject({ proposed: 1, approved: 1, assigned: 1, done: 1, rejected: 0 });
    t.expect(Object.values(funnel.medians).map(Math.sign)).toEqual([1, 1, 1]);
  });

  it("offers Assign again if a person takes the agent off before Kiki has read the assignment", async (t) => {
    const { kiki, company, proxy, lead, carded, threadOf } = await watched(t);
    const builder = await company.createAgent({ script: "finish" });
    const { issue, card } = await carded("Given and taken");
    await kiki.react(lead, card, "+1");
    const staysIdle = { runtimeConfig: { heartbeat: { wakeOnDemand: false } } };
    proxy.rule({
      ...{ method: "PATCH", times: 1 },
      async before() {
        await company.request("PATCH", `/agents/${builder.id}`, staysIdle);
        const before = async () => void (await company.updateIssue(issue.id, { assigneeAgentId: null }));
        proxy.rule({ method: "GET", times: 1, before });
      },
    });
    await assignProposal(kiki.pressOn(card, "Assign to…", lead, { choice: builder.id }));
    kiki.advance(MINUTE);
    await kiki.poll();
    await kiki.poll();
    t.expect(shownText(card)).not.toMatch(/Pending/);
    t.expect(shownText(card)).toMatch(/nobody is assigned.*Assign to…/s);
    t.expect(threadOf(card)).toContainEqual(t.expect.stringContaining("taken the agent off"));
    t.expect((await company.issue(issue.id)).assigneeAgentId).toBeNull();
  });

  it("keeps maxOpen cards, by priority, and frees the place of a hidden or deleted issue", async (t) => {
    const { kiki, company, channel, propose, cardOf, cardsOf } = await watched(t, {
      proposals: { maxOpen: 2 },
    });
    const issues = [];
    for (const priority of ["low", "critical", "medium", "high"])
      issues.push(await propose(`Is ${priority}`, { priority }));
    const [, critical, , high] = issues as [never, (typeof issues)[0], never, (typeof issues)[0]];
    await kiki.poll();
    t.expect(issues.map((issue) => cardsOf(issue).length)).toEqual([0, 1, 0, 1]);

    await company.updateIssue(critical.id, { hiddenAt: new Date().toISOString() });
    await company.request("DELETE", `/issues/${high.id}`);
    kiki.advance(HOUR);
    await kiki.poll();
    t.expect(channel.messages().map((card) => shownText(card).includes("Hidden or deleted"))).toEqual([
      true,
      true,
      false,
      false,
    ]);
    await company.updateIssue(critical.id, { hiddenAt: null });
    await kiki.poll();
    t.expect(buttonsOf(await cardOf(critical))).toContain("Approve");
  });

  it("sends a notice of undecided cards, together, and one of an unassigned issue, until they are dealt with", async (t) => {
    const { kiki, company, approver, channel, propose, cardOf } = await watched(t);
    const [approved, ...others] = await Promise.all([propose("One"), propose("Two"), propose("Three")]);
    await kiki.poll();
    await kiki.react(approver, await cardOf(approved), "+1");
    async function after(wait: number) {
      kiki.advance(wait);
      await remindOfProposals(kiki.ctx);
      await kiki.deliver();
      return approver.dms().length;
    }
    t.expect([await after(HOUR), await after(DAY), await after(DAY)]).toEqual([0, 1, 2]);
    const [unassigned, undecided] = approver.dms() as [Message, Message];
    t.expect(unassigned.text).toMatch("One is approved, but nobody is assigned");
    t.expect(buttonsOf(unassigned)).toContain("Assign…");
    t.expect(shownText(undecided)).toMatch("2 proposals still wait for a decision");
    await after(4 * HOUR);
    t.expect(approver.notifications().map(({ text }) => text)).toContainEqual(
      t.expect.stringMatching(/Reminder: .*2 proposals/),
    );
    t.expect(channel.messages()).toHaveLength(3);

    for (const { id } of [approved, ...others]) await company.updateIssue(id, { status: "cancelled" });
    await kiki.poll();
    await after(0);
    t.expect([unassigned.text, undecided.text]).toEqual([
      "It no longer waits for an agent.",
      "Those proposals no longer wait for a decision.",
    ]);
  });

  it("goes on past an unreadable issue, and never shows an unchecked path as found", async (t) => {
    const { kiki, proxy, propose, cardOf, cardsOf } = await watched(t);
    const unreadable = await propose("Unreadable");
    const unchecked = await propose("Unchecked", {
      description: "In src/cart.ts, src/, /etc/cart.ts and src/*.ts.",
    });
    const homeless = await propose("No project", { description: "In src/cart.ts.", projectId: null });
    proxy.rule({ path: new RegExp(`${unreadable.id}|availability`), fault: { status: 500 } });
    await kiki.poll();
    t.expect(cardsOf(unreadable)).toEqual([]);
    const card = await cardOf(unchecked);
    t.expect(shownText(card)).toContain("`src/cart.ts` not checkable just now");
    t.expect(shownText(await cardOf(homeless))).toContain("`src/cart.ts` not checkable\n");

    proxy.clearRules();
    kiki.advance(HOUR);
    await kiki.poll();
    t.expect(cardsOf(unreadable)).toHaveLength(1);
    t.expect(shownText(card).match(/`.*/g)).toEqual([
      "`/etc/cart.ts` not checkable",
      "`src/*.ts` not checkable",
      "`src/cart.ts` found",
      "`src/` found",
    ]);
  });

  it("finds a reaction that came before the card's ts was saved, and reposts a deleted card", async (t) => {
    const { kiki, slack, lead, channel, propose, cardOf, cardsOf, statusOf } = await watched(t);
    slack.faults.add("chat.postMessage", "lost-reply");
    const [early, deleted] = [await propose("Early"), await propose("Deleted")];
    await kiki.poll();
    const card = await cardOf(early);
    await lead.react(card, "+1", { deliveries: 0 });
    await onReaction(kiki.ctx, {
      userId: lead.id,
      name: "+1",
      channelId: channel.id,
      ts: card.ts,
      addedAt: new Date(),
      isRedelivery: false,
    });
    channel.delete(await cardOf(deleted));
    for (let turn = 0; turn < 2; turn++) {
      kiki.advance(MINUTE);
      await kiki.poll();
    }
    t.expect(await statusOf(early)).toBe("todo");
    t.expect([early, deleted].map((issue) => cardsOf(issue).length)).toEqual([1, 1]);
  });

  it("gives a card again after a deletion that left a tombstone, and after a change of channel", async (t) => {
    const board = await watched(t);
    const { kiki, slack, lead, member, channel, settings, carded, cardsOf, statusOf } = board;
    const { issue, card } = await carded("Discussed");
    member.post(channel, "Is this safe?", { thread: card });
    channel.delete(card);
    for (let turn = 0; turn < 2; turn++) {
      await kiki.poll();
      kiki.advance(MINUTE);
    }
    t.expect(cardsOf(issue).map((again) => buttonsOf(again)[0])).toEqual(["Approve"]);

    const other = slack.addChannel({ name: "new-ops", members: [lead] });
    other.postError = "restricted_action";
    const moved = await kikiOn({ ...board, settings: { ...settings, channel: "#new-ops" } }, store);
    moved.advance(2 * MINUTE);
    await moved.poll();
    const list = shownText(toContent(await listProposals(moved.ctx)) as Message);
    t.expect(list).toContain("Card not delivered (1)");
    t.expect(list).not.toContain("Open (");

    // From here on Slack drops metadata too.
    other.postError = undefined;
    slack.workspace.dropsMetadata = true;
    moved.advance(10 * MINUTE);
    await moved.poll();
    const cards = other.messages().filter(({ text }) => text.startsWith("Proposal"));
    t.expect(cards).toMatchObject([{ metadata: undefined }]);
    await lead.react(cards[0] as Message, "+1", { deliveries: 0 });
    await moved.poll();
    t.expect(await statusOf(issue)).toBe("todo");
  });

  it("loses no proposal to a clock that is fast at the first start", async (t) => {
    const board = await openBoard(t);
    const kiki = await kikiOn(board, store);
    kiki.advance(2 * HOUR);
    await kiki.poll();
    const issue = await board.propose("Filed by the true time");
    await kiki.poll();
    t.expect(board.cardsOf(issue)).toHaveLength(1);
  });

  it("asks Paperclip only for unchanged lists, and Slack for one page, when nothing has changed", async (t) => {
    const { kiki, slack, proxy, member, channel, propose } = await watched(t);
    for (const title of ["One", "Two", "Three"]) await propose(title);
    for (let turn = 0; turn < 3; turn++) {
      await kiki.poll();
      kiki.advance(5000);
    }
    for (let count = 0; count < 500; count++) member.post(channel, "Chatter");
    const [requests, pages] = [proxy.requests.length, slack.callsTo("conversations.history").length];
    await kiki.poll();
    const made = proxy.requests.slice(requests);
    t.expect(made.map(({ path }) => /\w+(?=\?|$)/.exec(path)?.[0])).toEqual([
      "issues",
      "agents",
      "projects",
      "issues",
    ]);
    t.expect(made.every(({ responseBytes = 0 }) => responseBytes <= "[]".length)).toBe(true);
    t.expect(slack.callsTo("conversations.history")).toHaveLength(pages + 1);
  });
});
