import { afterAll, describe, it, type TestContext } from "vitest";
import { findProposal } from "../../db/proposals.ts";
import type { Turn } from "../../schedulers/job.ts";
import { proposalJobs } from "../../schedulers/proposals.ts";
import { MINUTE, SECOND } from "../../src/base/time.ts";
import { approveProposal, rejectProposal } from "../../src/proposals/buttons.ts";
import { decisionComment } from "../../src/proposals/history.ts";
import { reconcileProposal } from "../../src/proposals/reconcile.ts";
import { buttonsOf, type Message, shownText } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { kikiOn, openBoard } from "./board.ts";

const store = await openTestStore();
afterAll(() => store.close());

async function withCard(t: TestContext) {
  const board = await openBoard(t);
  const kiki = await kikiOn(board, store);
  const issue = await board.propose("Fix rounding");
  await kiki.poll();
  const patches = () =>
    board.proxy.requests.filter(({ method, forwarded }) => method === "PATCH" && forwarded);
  return { ...board, kiki, issue, patches, card: await board.cardOf(issue) };
}

describe.concurrent("a decision", () => {
  it("takes one GET and one PATCH, and the first of several stands", async (t) => {
    const { kiki, proxy, lead, approver, card, issue, statusOf, threadOf } = await withCard(t);
    const stale = kiki.pressOn(card, "Approve", approver);
    const before = proxy.requests.length;
    await kiki.react(lead, card, "white_check_mark");
    t.expect(proxy.requests.slice(before).map(({ method }) => method)).toEqual(["GET", "PATCH"]);

    lead.unreact(card, "white_check_mark");
    await kiki.react(approver, card, "x");
    t.expect(await rejectProposal(stale)).toMatch(/changed nothing.*Approved/);
    await kiki.poll();
    t.expect(await statusOf(issue)).toBe("todo");
    t.expect(threadOf(card)).toHaveLength(1);
    t.expect(card.edits).toHaveLength(1);
  });

  it("is only an approver's, and anyone else is told so once", async (t) => {
    const { kiki, slack, member, lead, card, issue, statusOf } = await withCard(t);
    const others = [
      member,
      ...(["guest", "outsider", "bot"] as const).map((kind) => slack.addUser({ kind })),
    ];
    for (const person of others) await person.react(card, "+1", { deliveries: 0 });
    await kiki.poll();
    await kiki.poll();
    t.expect(await statusOf(issue)).toBe("backlog");
    t.expect(member.dms()).toHaveLength(1);
    t.expect(slack.callsTo("reactions.get")).toHaveLength(1);

    // History names three people, so this one is found only in the full list.
    await lead.react(card, "+1", { deliveries: 0 });
    await kiki.poll();
    t.expect(await statusOf(issue)).toBe("todo");
  });

  it("is not made by opposite reactions found together, nor by a late one that was taken back", async (t) => {
    const { kiki, lead, approver, card, issue, statusOf, threadOf, propose, cardOf } = await withCard(t);
    await lead.react(card, "white_check_mark", { deliveries: 0 });
    await kiki.react(approver, card, "-1", { isRedelivery: true });
    approver.unreact(card, "-1");
    const other = await propose("Second thoughts");
    await kiki.poll();
    await kiki.react(lead, await cardOf(other), "x", { isRedelivery: true, isTakenBack: true });
    t.expect(await Promise.all([issue, other].map(statusOf))).toEqual(["backlog", "backlog"]);
    t.expect(threadOf(card)).toEqual([t.expect.stringContaining("Which is it?")]);

    await approveProposal(kiki.pressOn(card, "Approve", lead));
    t.expect(await statusOf(issue)).toBe("todo");
  });

  it("needs a button once the text has changed, even past the 1,200 characters of a list", async (t) => {
    const { kiki, company, lead, propose, cardOf, statusOf, threadOf } = await withCard(t);
    const description = "Long. ".repeat(400);
    const issue = await propose("Long one", { description });
    await kiki.poll();
    const card = await cardOf(issue);
    const stale = kiki.pressOn(card, "Approve", lead);
    await company.updateIssue(issue.id, { description: `${description}And drop the database.` });
    await kiki.react(lead, card, "white_check_mark");
    t.expect(threadOf(card)).toEqual([t.expect.stringMatching(/not applied.*text changed/)]);
    t.expect(card.metadata?.event_payload).toMatchObject({ text_changed: true });
    t.expect(await approveProposal(stale)).toMatch(/text changed/);

    await company.updateIssue(issue.id, { description });
    await kiki.poll();
    await kiki.react(lead, card, "+1");
    t.expect(await statusOf(issue)).toBe("backlog");
    await approveProposal(kiki.pressOn(card, "Approve", lead));
    t.expect(await statusOf(issue)).toBe("todo");
  });

  it("is pending while Paperclip is down, then applied unless the issue has moved on", async (t) => {
    const { kiki, company, proxy, lead, card, issue, statusOf, propose, cardOf, threadOf } =
      await withCard(t);
    const overtaken = await propose("Cancelled meanwhile");
    await kiki.poll();
    const overtakenCard = await cardOf(overtaken);
    await proxy.down();
    await kiki.react(lead, card, "white_check_mark");
    await kiki.react(lead, overtakenCard, "white_check_mark");
    lead.unreact(card, "white_check_mark");
    t.expect(shownText(card)).toMatch(/Pending/);
    t.expect(shownText(card)).not.toMatch(/Approved/);
    await t.expect(kiki.poll()).rejects.toThrow(/Paperclip/);

    await company.updateIssue(overtaken.id, { status: "cancelled" });
    await proxy.up();
    await kiki.poll();
    t.expect(await Promise.all([issue, overtaken].map(statusOf))).toEqual(["todo", "cancelled"]);
    t.expect(shownText(card)).toMatch(/Approved\* by/);
    t.expect(shownText(overtakenCard)).toMatch(/Rejected\* in Paperclip/);
    t.expect(threadOf(overtakenCard)).toContainEqual(t.expect.stringContaining("approval was not applied"));
  });

  it.for(["lose-reply", { status: 500 }, { status: 429 }] as const)(
    "is applied once despite %o",
    async (fault, t) => {
      const { kiki, company, proxy, lead, card, issue, patches, threadOf } = await withCard(t);
      proxy.rule({ method: "PATCH", fault, times: 1 });
      await rejectProposal(kiki.pressOn(card, "Reject…", lead, { answers: { reason: "Not `now`" } }));
      await kiki.deliver();
      t.expect(shownText(card)).toMatch(/Pending/);
      kiki.advance(MINUTE);
      await kiki.poll();
      t.expect(shownText(card)).toMatch(/Rejected\* by .*\n> Not `now`/);
      t.expect(patches()).toHaveLength(1);
      t.expect(await company.comments(issue.id)).toHaveLength(1);
      t.expect(threadOf(card)).toHaveLength(1);
    },
  );

  it("is saved as in flight when it goes out, however long the read before it took", async (t) => {
    const { kiki, proxy, lead, card, issue } = await withCard(t);
    let mayLandUntil = 0;
    proxy.rule({ method: "GET", times: 1, before: () => kiki.advance(MINUTE) });
    proxy.rule({
      method: "PATCH",
      before: async () => {
        mayLandUntil = (await findProposal(kiki.ctx, issue.id))?.pendingChange?.write.mayLandUntil ?? 0;
      },
    });
    const readEnds = kiki.ctx.now().getTime() + MINUTE;
    await approveProposal(kiki.pressOn(card, "Approve", lead));
    t.expect(mayLandUntil).toBeGreaterThan(readEnds + kiki.ctx.paperclip.timeout);
  });

  it.for([undefined, "lose-reply"] as const)(
    "gives way to a person who got there first (%s)",
    async (fault, t) => {
      const { kiki, company, proxy, lead, card, issue, statusOf, threadOf } = await withCard(t);
      const before = async () => void (await company.updateIssue(issue.id, { status: "cancelled" }));
      proxy.rule({ method: "PATCH", times: 1, before, fault });
      await kiki.react(lead, card, "white_check_mark");
      kiki.advance(MINUTE);
      await kiki.poll();
      t.expect(await statusOf(issue)).toBe("cancelled");
      t.expect(shownText(card)).toMatch(/Rejected\* in Paperclip/);
      t.expect(threadOf(card)).toContainEqual(
        t.expect.stringContaining("just moved the issue to `cancelled`"),
      );
      t.expect(JSON.stringify([card, threadOf(card)])).not.toMatch(/Approved\*/);
    },
  );

  it("is given up, with the reason, when Paperclip refuses it", async (t) => {
    const { kiki, proxy, lead, card, threadOf } = await withCard(t);
    const refusal = proxy.rule({ method: "PATCH", fault: { status: 403, body: { error: "Read-only key" } } });
    await kiki.react(lead, card, "white_check_mark");
    await kiki.poll();
    t.expect(refusal.hits).toBe(1);
    t.expect(threadOf(card)).toEqual([t.expect.stringContaining("Paperclip refused it: Read-only key")]);
    t.expect(buttonsOf(card)).toContain("Approve");
  });

  it("is not repeated by an old reaction when a person moves the issue back, even from an old backup", async (t) => {
    const board = await withCard(t);
    const { kiki, company, lead, card, issue, statusOf, cardsOf } = board;
    const otherStore = await openTestStore();
    t.onTestFinished(() => otherStore.close());
    const restored = await kikiOn(board, otherStore);
    await restored.poll();

    const stale = kiki.pressOn(card, "Approve", lead);
    await kiki.react(lead, card, "white_check_mark");
    await company.updateIssue(issue.id, { status: "backlog" });
    await restored.findReactions();
    await restored.poll();
    await kiki.poll();
    t.expect(await approveProposal(stale)).toMatch(/needs a new decision/);
    t.expect(await statusOf(issue)).toBe("backlog");
    t.expect(shownText(card)).toMatch(/needs a new decision/);

    await approveProposal(kiki.pressOn(card, "Approve", lead));
    t.expect(await company.comments(issue.id)).toHaveLength(2);
    t.expect(cardsOf(issue)).toHaveLength(1);
  });

  it("is found by the first poll on a new database, if it was made while Kiki was off", async (t) => {
    const board = await withCard(t);
    await board.lead.react(board.card, "+1", { deliveries: 0 });
    const emptyStore = await openTestStore();
    t.onTestFinished(() => emptyStore.close());
    const { ctx } = await kikiOn(board, emptyStore);
    const poll = proposalJobs.find(({ name }) => name === "poll-proposals");
    await poll?.run(ctx, t.signal, {} as Turn);
    t.expect(await board.statusOf(board.issue)).toBe("todo");
  });

  it("names its decider only where Kiki's own record does, in the database or on the card", async (t) => {
    const board = await withCard(t);
    const { kiki, company, lead, approver, card, issue, propose, cardOf } = board;
    const forged = await propose("Forged");
    await kiki.poll();
    const otherStore = await openTestStore();
    t.onTestFinished(() => otherStore.close());
    const restored = await kikiOn(board, otherStore);
    await restored.poll();

    await kiki.react(approver, card, "+1");
    await company.updateIssue(forged.id, { status: "todo", comment: decisionComment("approved", lead) });
    await restored.poll();
    t.expect(shownText(card)).toContain(`*Approved* by @${approver.id}`);
    t.expect(await restored.auditOf(issue)).toEqual([`${approver.id} proposal.approved`]);
    t.expect(shownText(await cardOf(forged))).toContain("*Approved* in Paperclip");
    t.expect(await restored.auditOf(forged)).toEqual(["paperclip proposal.approved"]);
  });

  it("tells of a lost opposite reaction even when work has begun since", async (t) => {
    const { kiki, company, slack, lead, approver, card, issue, threadOf } = await withCard(t);
    await approver.react(card, "x", { deliveries: 0 });
    slack.faults.add("reactions.get", { error: "internal_error" });
    await kiki.react(lead, card, "+1");
    await company.updateIssue(issue.id, { status: "done" });
    await reconcileProposal(kiki.ctx, issue.id);
    await kiki.findReactions();
    t.expect(threadOf(card)).toContainEqual(
      t.expect.stringMatching(/reacted against.*could not take it back\. Work on it has begun/),
    );
  });

  it("gives back the reason of a rejection that is not applied, at once or later", async (t) => {
    const { kiki, company, proxy, lead, approver, card, issue, threadOf } = await withCard(t);
    const rejection = (person: typeof lead, reason: string) =>
      kiki.pressOn(card, "Reject…", person, { answers: { reason } });
    const [first, second] = [rejection(lead, "Too risky"), rejection(approver, "Too dear")];
    await proxy.down();
    t.expect(await rejectProposal(first)).toMatch(/as soon as Paperclip answers\.$/);
    t.expect(await rejectProposal(second)).toMatchObject({
      text: t.expect.stringContaining("came first"),
      typed: ["Too dear"],
    });
    await company.updateIssue(issue.id, { status: "todo" });
    await proxy.up();
    await kiki.poll();
    t.expect(threadOf(card)).toContainEqual(t.expect.stringMatching(/not applied.*\n> Too risky$/s));
  });

  it("is taken back if it overtook an opposite reaction whose event was lost", async (t) => {
    const { kiki, company, slack, proxy, lead, approver, propose, cardOf, statusOf, threadOf } =
      await withCard(t);
    const ways: Record<string, [lost: string, decide: (card: Message) => Promise<unknown>]> = {
      "By a reaction": ["x", (card) => kiki.react(lead, card, "+1")],
      "By a rejection": ["+1", (card) => kiki.react(lead, card, "x")],
      "By a button": ["x", (card) => approveProposal(kiki.pressOn(card, "Approve", lead))],
      "While Slack fails": [
        "x",
        async (card) => {
          slack.faults.add("reactions.get", { error: "internal_error" });
          await kiki.react(lead, card, "+1");
          await kiki.findReactions();
        },
      ],
      "While Paperclip is down": [
        "x",
        async (card) => {
          await proxy.down();
          await kiki.react(lead, card, "+1");
          await proxy.up();
          kiki.advance(5 * SECOND);
          await kiki.poll();
        },
      ],
    };
    for (const [title, [lost, decide]] of Object.entries(ways)) {
      const issue = await propose(title);
      await kiki.poll();
      const card = await cardOf(issue);
      await approver.react(card, lost, { deliveries: 0 });
      await decide(card);
      t.expect(await statusOf(issue), title).toBe("backlog");
      await kiki.poll();
      t.expect(shownText(card)).toMatch(/reacted both for and against/);
      t.expect(threadOf(card).slice(1)).toEqual([t.expect.stringMatching(/reacted against .*took it back/)]);
      t.expect(await kiki.auditOf(issue)).toContain("kiki proposal.undone");

      await approveProposal(kiki.pressOn(card, "Approve", lead));
      await kiki.poll();
      t.expect([await statusOf(issue), (await company.comments(issue.id)).length]).toEqual(["todo", 3]);
    }
  });

  it("stands against a later reaction whose event was lost, and is not made after a gap", async (t) => {
    const { kiki, lead, approver, card, issue, propose, cardOf, statusOf, threadOf } = await withCard(t);
    const afterGap = await propose("Reacted to while Kiki was down");
    await kiki.poll();
    await kiki.react(lead, card, "+1");
    await approver.react(card, "x", { deliveries: 0 });
    await kiki.findReactions();
    await kiki.findReactions();
    t.expect(approver.dms().map((dm) => shownText(dm))).toEqual([
      t.expect.stringMatching(/came first.*\[Undo\]/s),
    ]);

    const gapCard = await cardOf(afterGap);
    await approver.react(gapCard, "x", { deliveries: 0 });
    kiki.advance(10 * MINUTE);
    await kiki.react(lead, gapCard, "+1");
    t.expect(await Promise.all([issue, afterGap].map(statusOf))).toEqual(["todo", "backlog"]);
    t.expect(threadOf(gapCard)).toEqual([t.expect.stringContaining("Which is it?")]);
  });
});
