import nock from "nock";
import { afterAll, afterEach, expect, it, vi } from "vitest";
import { saveAbsence } from "../../db/absences.ts";
import { saveBoardEntries } from "../../db/board.ts";
import { saveNote } from "../../db/reaper/notes.ts";
import { KnownNames, readKnownIds } from "../../src/app/known-names.ts";
import { resolveCompany } from "../../src/app/resolve-company.ts";
import { readWaiting } from "../../src/app/socket/waiting-operation.ts";
import { DAY, HOUR, later, MINUTE } from "../../src/base/time.ts";
import { parseSettings } from "../../src/config/load-settings.ts";
import type { CompanySettings } from "../../src/config/settings.ts";
import { refusalForPress } from "../../src/notices/audience.ts";
import { rehomeNotices } from "../../src/notices/belonging.ts";
import { type Notice, raiseNotice } from "../../src/notices/notices.ts";
import { watchDelivery } from "../../src/operations/watch-delivery.ts";
import { pauseAgentButton, retryButton } from "../../src/reaper/controls.ts";
import { postWarnings } from "../../src/reaper/escalation.ts";
import { refusalFor } from "../../src/slack/access.ts";
import { postOnce, relocate, show } from "../../src/slack/outbox.ts";
import { tonight } from "../notices/desk.ts";
import { slackForTest } from "../sandbox/slack/bolt-harness.ts";
import { buttonsOf, type Channel, type Message, type Person, shownText } from "../sandbox/slack/index.ts";
import { NOCK_PAPERCLIP, testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const store = await openTestStore();
afterAll(() => store.close());
afterEach(() => {
  nock.cleanAll();
  vi.restoreAllMocks();
});

const PROJECTS = ["Billing", "Mobile", "Docs"].map((name) => ({ id: name.toLowerCase(), name }));
/** By id: the project, and the agent that has it. */
const ISSUES = {
  refund: ["billing", "Shared"],
  vat: ["billing", "Clerk"],
  crash: ["mobile", "Shared"],
  typo: ["docs"],
};

/** Lee leads, Ann approves and Dee is the deputy. Bill owns Billing, whose channel is private, and Mia owns Mobile. */
async function openCompany(settings = {}) {
  nock(NOCK_PAPERCLIP)
    .persist()
    .get(/routines$/)
    .reply(200, []);
  const slack = await slackForTest();
  const add = (name: string) => slack.addUser({ name });
  const people = {
    lee: add("Lee"),
    ann: add("Ann"),
    dee: add("Dee"),
    bill: add("Bill"),
    mia: add("Mia"),
    mo: add("Mo"),
    bea: add("Bea"),
  };
  const { lee, ann, dee, bill, mia, mo, bea } = people;
  const channel = slack.addChannel({ members: [lee, ann, mia, mo] });
  const billing = slack.addChannel({ name: "billing", private: true, members: [bill, bea] });
  const mobile = slack.addChannel({ name: "mobile", members: [mia] });
  const kiki = await testContext({
    ...{ store, slack, directory: { projects: PROJECTS } },
    settings: {
      ...{ channel: channel.id, leads: [lee.id], approvers: [ann.id], deputies: [dee.id], timezone: "UTC" },
      projects: [
        { project: "Billing", channel: "#billing", owners: [bill.id] },
        { project: "Mobile", channel: "#mobile", owners: mia.id },
      ],
      ...settings,
    },
  });
  const { ctx, deliver } = kiki;
  let [position, ahead] = [0, 0];
  for (const clock of [Date, performance]) {
    const real = clock.now.bind(clock);
    vi.spyOn(clock, "now").mockImplementation(() => real() + ahead);
  }
  function put(id: string, projectId?: string, assigneeAgentId?: string) {
    const identifier = `ACM-${1 + Object.keys(ISSUES).indexOf(id)}`;
    const issue = { id, identifier, title: `The ${id}`, projectId, assigneeAgentId };
    return saveBoardEntries(ctx, [
      { issueId: id, position: ++position, issue, unreadable: null, leftAt: null },
    ]);
  }
  for (const [id, [projectId, agentId]] of Object.entries(ISSUES)) await put(id, projectId, agentId);
  await deliver();
  const read = (message?: Message) => (message ? shownText(message, (id) => slack.nameOf(id)) : "");
  return {
    ...{ ...kiki, ...people, slack, channel, billing, mobile, put, read },
    async raise(issueIds: string[], differences: Partial<Notice> = {}) {
      const [key, headline] = [`stall:${issueIds}`, `${issueIds} is stuck`];
      const buttons = issueIds.map((issueId) => retryButton.button(ctx.company.id, "Retry", { issueId }));
      await raiseNotice(ctx, {
        key,
        kind: "stall",
        audience: "leads",
        priority: "high",
        since: ctx.now(),
        issueIds,
        headline,
        buttons,
        ...differences,
      });
      await deliver();
    },
    told: (words: string) =>
      Object.values(people)
        .filter((person: Person) => person.dms().some((dm) => read(dm).includes(words)))
        .map(({ name }) => name),
    async after(milliseconds: number) {
      kiki.advance(milliseconds);
      await deliver();
    },
    /** Kiki keeps what Slack has said of people and channels for some minutes. */
    async slackIsAskedAgain() {
      ahead += 11 * MINUTE;
      await watchDelivery(ctx);
      await deliver();
    },
  };
}

const texts = (channel: Channel) => channel.messages().map(({ text }) => text);

it("tells the owners, then the leads, then the deputies, and keeps what spans projects with the leads", async () => {
  const { raise, told, after, ctx } = await openCompany();
  await raise(["refund"]);
  await raise(["vat", "crash"]);
  await raise(["typo"]);
  await raise([], { headline: "Nameless" });
  await raise(["crash"], { kind: "request", audience: "approvers", headline: "A question" });
  await raise(["vat"], {
    kind: "request",
    audience: "approvers",
    headline: "A hire",
    about: { projectId: null },
  });
  const all = () => ["refund is", "vat,crash is", "typo is", "Nameless", "A question", "A hire"].map(told);
  expect(all()).toEqual([["Bill"], ["Lee"], ["Lee"], ["Lee"], ["Mia"], ["Ann"]]);

  await after(ctx.company.notices.deputiesAfter);
  expect([told("refund is"), told("A question"), told("typo is")]).toEqual([
    ["Lee", "Bill"],
    ["Lee", "Ann", "Mia"],
    ["Lee", "Dee"],
  ]);
  await after(ctx.company.notices.deputiesAfter);
  expect(told("refund is")).toEqual(["Lee", "Dee", "Bill"]);
});

it("gives each person their rights, and names who can in a refusal", async () => {
  const { ctx, slack, lee, ann, dee, bill, mia, mo, bea } = await openCompany();
  const able = async (
    ...question: Parameters<typeof refusalFor> extends [unknown, unknown, ...infer Rest] ? Rest : never
  ) => {
    const people = [lee, ann, dee, bill, mia, mo, bea];
    const refusals = await Promise.all(people.map(({ id }) => refusalFor(ctx, id, ...question)));
    return people.flatMap(({ name }, index) => (refusals[index] ? [] : name)).join(" ");
  };
  expect(await able("read", { issueId: "refund" })).toBe("Lee Ann Bill Bea");
  expect(await able("read", { issueId: "crash" })).toBe("Lee Ann Dee Mia Mo");
  expect(await able("read", { issueId: "typo" })).toBe("Lee Ann Dee Mia Mo");
  expect(await able("change", { issueId: "refund" })).toBe("Lee Ann Bill");
  expect(await able("decide", { projectId: "mobile" })).toBe("Ann Mia");
  expect(await able("change", { agentId: "Clerk" })).toBe("Lee Ann Bill");
  for (const about of [
    undefined,
    { agentId: "Shared" },
    { agentId: "Idle" },
    { issueIds: ["vat", "crash"] },
    { issueId: "typo" },
  ])
    expect([await able("change", about), await able("decide", about)]).toEqual(["Lee Ann", "Ann"]);
  expect(await refusalFor(ctx, mia.id, "decide", { issueId: "refund" })).toBe(
    `Only <@${bill.id}> or <@${ann.id}> can decide this, so nothing was changed.`,
  );
  const guest = slack.addUser({ kind: "guest" });
  slack.workspace.channels.get(ctx.company.projects[0]?.channelId ?? "")?.members.add(guest.id);
  expect(await refusalFor(ctx, guest.id, "read", { issueId: "refund" })).toMatch(/^Only full members/);
});

it("withholds a button that reaches beyond the project, and refuses its press", async () => {
  const { ctx, raise, bill, lee, read } = await openCompany();
  const pause = (agentId: string) => ({
    buttons: [pauseAgentButton.button(ctx.company.id, "Pause agent", { agentId })],
  });
  await raise(["refund"], pause("Shared"));
  await raise(["vat"], pause("Clerk"));
  expect(bill.dms().map(buttonsOf)).toEqual([["I'm on it"], ["Pause agent", "I'm on it"]]);
  expect(read(bill.dms()[0])).toContain("For *Pause agent*, ask @Ann");
  const press = ({ id }: Person, key: string, agentId: string) =>
    refusalForPress(ctx, id, "change", key, { agentId });
  expect(await press(bill, "stall:refund", "Shared")).toContain(`Only <@${lee.id}> or`);
  expect([await press(bill, "stall:vat", "Clerk"), await press(lee, "stall:refund", "Shared")]).toEqual([
    undefined,
    undefined,
  ]);
  expect(await refusalForPress(ctx, bill.id, "change", "stall:vat", {})).toContain("Only");
});

it("takes a notice, its rights and its card along when the issue moves", async () => {
  const { ctx, raise, put, deliver, told, mia, bill, mobile, billing, read } = await openCompany();
  const about = { issueId: "crash" };
  await show(ctx, "card", "The card", { about });
  await raise(["crash"]);
  await put("crash", "billing");
  expect(await refusalForPress(ctx, mia.id, "change", "stall:crash", about)).toContain(`<@${bill.id}>`);
  await rehomeNotices(ctx);
  await postOnce(ctx, "words", "Its agent's words", { threadOf: "card" });
  await deliver();
  await raise(["crash"], { headline: "Now secret" });
  expect([told("Now secret"), mia.dms().map(read)]).toEqual([
    ["Bill"],
    ["Others look after this now. Kiki will not remind you of it."],
  ]);
  expect([texts(mobile), texts(billing)]).toEqual([[expect.stringContaining("has moved")], ["The card"]]);
  expect(mobile.thread(mobile.messages()[0] as Message)).toEqual([]);
});

it("holds an owner's DM in quiet hours, and gives it and their rights to whoever stands in", async () => {
  const { ctx, raise, told, after, bill, mo } = await openCompany({ quietHours: tonight() });
  await after(2 * HOUR);
  await raise(["refund"]);
  expect(told("refund is")).toEqual([]);
  await saveAbsence(ctx, {
    userId: bill.id,
    userName: "Bill",
    standInId: mo.id,
    until: later(ctx.now(), DAY),
  });
  await after(8 * HOUR);
  expect(told("refund is")).toEqual(["Mo"]);
  expect(await refusalFor(ctx, mo.id, "decide", { issueId: "refund" })).toBeUndefined();
  expect(await refusalFor(ctx, mo.id, "change", { issueId: "crash" })).toBeDefined();
});

it("gives the leads what was an owner's who has left, or an archived channel's, and nothing private to a channel", async () => {
  const { ctx, raise, told, deliver, slackIsAskedAgain, bill, lee, channel, mobile, billing, read } =
    await openCompany();
  const cards = { refund: "Refund card", crash: "Crash card" };
  async function placeCards() {
    for (const [issueId, text] of Object.entries(cards)) {
      await show(ctx, issueId, text, { about: { issueId } });
      await relocate(ctx, issueId, { issueId });
    }
    await deliver();
  }
  await raise(["refund"]);
  await placeCards();
  bill.account.deactivated = true;
  mobile.archived = true;
  billing.hasKiki = false;
  await slackIsAskedAgain();
  await placeCards();
  expect(told("refund is")).toContain("Lee");
  expect(lee.dms().map(read)).toEqual(
    expect.arrayContaining([
      expect.stringMatching(
        /Bill is no longer a full member.*owners of Billing\. The leads and approvers now get/,
      ),
      expect.stringMatching(/The channel of Mobile is archived.*Unarchive/s),
      expect.stringMatching(/no longer in the channel of Billing.*first lead's DM/s),
      "Refund card",
    ]),
  );
  expect(texts(channel)).toEqual(["Crash card"]);

  billing.hasKiki = true;
  await slackIsAskedAgain();
  await placeCards();
  expect(texts(billing).at(-1)).toBe("Refund card");
  expect(lee.dms().map(read).join()).toMatch(/Its cards now go to #billing.*has moved/s);
});

it("moves a card for a private project out of a public thread before it is shown there", async () => {
  const { ctx, deliver, mobile, bill, slack } = await openCompany();
  const root = bill.post(mobile, "Look at this");
  const thread = { channelId: mobile.id, threadTs: root.ts };
  await show(ctx, "card", "Refund card", { ...thread, orDm: bill.id, about: { issueId: "refund" } });
  await postOnce(ctx, "other", "It waits for ACM-1 The refund.", thread);
  await deliver();
  expect([slack.thread(root).map(({ text }) => text), bill.dms().map(({ text }) => text)]).toEqual([
    ["It waits for an issue of a private project."],
    ["Refund card"],
  ]);
});

it("carries on after a project and its channel are renamed, and refuses a project that is listed twice", async () => {
  const { ctx, lee, channel, mobile } = await openCompany();
  const resolve = (projects: object[], directory = PROJECTS, names = new KnownNames()) => {
    const company = { company: "Acme", channel: channel.id, leads: lee.id, projects };
    const [settings] = parseSettings("kiki.yaml", JSON.stringify({ companies: [company] })).companies;
    const entry = { file: "kiki.yaml", index: 0, isOnlyCompany: true, settings: settings as CompanySettings };
    return resolveCompany(entry, { ...ctx.company, agents: [], projects: directory }, ctx.slack, names);
  };
  const entries = [{ project: "Mobile", channel: "#mobile" }];
  const names = new KnownNames();
  await resolve(entries, PROJECTS, names);
  await names.save(ctx);
  await expect(resolve([...entries, { project: "mobile" }])).rejects.toThrow(
    /projects.*project.*listed twice/,
  );
  mobile.name = "apps";
  const { company } = await resolve(
    entries,
    [{ id: "mobile", name: "Apps" }],
    new KnownNames(await readKnownIds(ctx)),
  );
  expect(company.projects).toEqual([{ id: "mobile", name: "Apps", channelId: mobile.id }]);
});

it("gathers an hour's warnings in one message for each project's channel", async () => {
  const { ctx, deliver, channel, billing, mobile } = await openCompany();
  for (const issueId of Object.keys(ISSUES)) {
    await saveNote(ctx, { issueId, kind: "warned", ref: "1", at: ctx.now(), line: `Slow: ${issueId}` });
    await postWarnings(ctx);
  }
  await deliver();
  expect(
    [billing, mobile, channel].map((one) => texts(one).map((text) => text.match(/(?<=Slow: )\w+/g))),
  ).toEqual([[["refund", "vat"]], [["crash"]], [["typo"]]]);
});

it("says in list_waiting what waits for a project's owners, and leaves out what asks nothing", async () => {
  const { ctx, raise } = await openCompany();
  await raise(["refund"]);
  await raise(["typo"]);
  await raise(["crash"], { waitsFor: "outcome" });
  const kiki = { companies: [ctx], slack: ctx.slack, log: ctx.log };
  const { items } = await readWaiting.run({ store: ctx, log: ctx.log, kiki: async () => kiki }, {});
  expect(items.map(({ untrustedSummary, waitsFor }) => [untrustedSummary, waitsFor]).sort()).toEqual([
    ["refund is stuck", "owners"],
    ["typo is stuck", "leads"],
  ]);
});
