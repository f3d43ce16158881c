import { afterAll, expect, it, vi } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/time.ts";
import { refusalForPress } from "../../src/notices/audience.ts";
import { deliverDueNotices, deliverNotices } from "../../src/notices/deliver.ts";
import { giveNoticeBack, resolveNotice, takeNotice, tellNews } from "../../src/notices/notices.ts";
import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, type Message, type Person, shownText, startSlack } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { buzzes, lastDm, listenAtDesk, openDesk, tonight } from "./desk.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack()]);
afterAll(() => Promise.all([store.close(), slack.stop()]));

const joins = (name: string) => ({ id: name, text: `It now holds up ${name} too.` });

it("keeps one DM for each lead through a change and a handover, says how it ended, and then starts anew", async () => {
  const { ana, ben, raise, resolve, deliver } = await openDesk(store, slack);
  await raise("ACM-1", { priority: "critical" });
  await deliver();
  expect(buzzes(ben)).toEqual(["🔴 Critical · ACM-1 is stuck"]);
  expect(buttonsOf(lastDm(ben))).toEqual(["Retry", "I'm on it"]);

  await raise("handed-over", { headline: "CTO has ACM-1 now" }, "stall:ACM-1");
  await deliver();
  expect(ana.dms()).toMatchObject([{ text: "🟠 High · CTO has ACM-1 now" }]);

  await resolve("handed-over");
  await raise("handed-over");
  await deliver();
  expect(ana.dms().map(({ text }) => text)).toEqual([
    "Backend is working on it again.",
    "🟠 High · handed-over is stuck",
  ]);
  expect(ana.dms().map(buttonsOf)[0]).toEqual([]);
});

it("reminds by mention after 4, 12 and 28 hours, and not once it is over", async () => {
  const { ana, raise, resolve, deliver, after } = await openDesk(store, slack, { deputies: [] });
  await raise("ACM-1");
  await deliver();
  const hours: number[] = [];
  for (let hour = 2; hour <= 30; hour += 2) {
    await after(2 * HOUR);
    if (buzzes(ana).length > hours.length + 1) hours.push(hour);
  }
  expect(hours).toEqual([4, 12, 28]);
  expect(buzzes(ana)[1]).toMatch(`<@${ana.id}> Reminder: 🟠 High · ACM-1 is stuck\nKiki told you 4 h ago`);
  await resolve("ACM-1");
  await after(10 * DAY);
  expect(buzzes(ana)).toHaveLength(4);
});

it("goes to the deputies when nobody has taken it, and holds them and the reminders back when someone has", async () => {
  const { ctx, ana, ben, cara, raise, deliver, after } = await openDesk(store, slack);
  await raise("untaken");
  await raise("taken");
  await deliver();
  await after(50 * MINUTE);
  expect(cara.dms()).toEqual([]);
  await takeNotice(ctx, "stall:taken", ana.id);
  await after(10 * MINUTE);
  expect(buzzes(cara)).toEqual(["🟠 High · untaken is stuck"]);
  expect(shownText(lastDm(cara))).toMatch("the deputies get it too");
  expect(ben.dms().map((dm) => slack.render(dm))).toContainEqual(expect.stringMatching("@Ana is on it"));

  await after(3 * HOUR + 40 * MINUTE);
  expect([...buzzes(ben), ...buzzes(cara)].filter((text) => text.includes("· taken"))).toHaveLength(1);
  await after(10 * MINUTE);
  expect(buzzes(ana).at(-1)).toMatch("You took it 4 h ago, and it is still open.");
  expect(cara.dms()).toHaveLength(2);
});

it("announces each issue that joins, once, however soon", async () => {
  const { ana, raise, deliver } = await openDesk(store, slack);
  for (const names of [["A"], ["A", "B"], ["A", "B", "C"], ["A"], ["A", "B"]]) {
    await raise("login", { news: names.map(joins) });
    await deliver();
  }
  expect(buzzes(ana).slice(1)).toEqual(
    ["B", "C"].map((name) => `<@${ana.id}> ${joins(name).text}\n🟠 High · login is stuck`),
  );
});

it("decides in the morning what the quiet hours held back, and wakes for what is urgent enough", async () => {
  const settings = { quietHours: tonight(), notices: { wakeFor: "critical" }, deputies: [] };
  const { ctx, ana, raise, resolve, deliver, after } = await openDesk(store, slack, settings);
  await raise("ends");
  await raise("grows");
  await deliver();
  await after(5 * HOUR);
  await raise("passes");
  await raise("waits");
  await raise("grows", { news: [joins("B")] });
  await raise("urgent", { priority: "critical" });
  await tellNews(ctx, "news", "Some news");
  await deliver();
  expect(buzzes(ana).slice(2)).toEqual(["🔴 Critical · urgent is stuck"]);

  for (const name of ["ends", "passes", "urgent"]) await resolve(name);
  await after(4 * HOUR);
  expect(buzzes(ana).slice(3).sort()).toEqual([
    `<@${ana.id}> It now holds up B too.\n🟠 High · grows is stuck`,
    "Some news",
    "🟠 High · waits is stuck",
  ]);
  await tellNews(ctx, "news", "Some news");
  await deliver();
  expect(buzzes(ana)).toHaveLength(6);
});

it("tells of an ending anew only if someone had heard of the notice", async () => {
  const { ctx, ana, raise, deliver } = await openDesk(store, slack);
  await raise("heard");
  await deliver();
  await raise("unheard");
  for (const name of ["heard", "unheard"])
    await resolveNotice(ctx, `stall:${name}`, `${name} is over`, { announce: true });
  await deliver();
  expect(ana.dms().map(({ text }) => text)).toEqual(["heard is over", "heard is over"]);
});

it("leaves a removed lead in peace, and tells a new one", async () => {
  const { ana, ben, dev, raise, deliver, restart } = await openDesk(store, slack, { deputies: [] });
  await raise("ACM-1");
  await deliver();
  const { after } = await restart({ leads: [ana.id, dev.id] });
  await after(4 * HOUR);
  expect([ana, ben, dev].map((lead) => buzzes(lead).length)).toEqual([2, 1, 2]);
  expect(shownText(lastDm(ben))).toMatch("Others look after this now.");
  expect(buttonsOf(lastDm(ben))).toEqual([]);
});

it("goes to its addressee, or to the approvers if that person has left", async () => {
  const { ctx, ana, dev, raise, deliver } = await openDesk(store, slack);
  await raise("mine", { audience: { userId: dev.id } });
  await raise("orphan", { audience: { userId: slack.addUser({ deactivated: true }).id } });
  await deliver();
  expect([buzzes(dev), buzzes(ana)]).toEqual([["🟠 High · mine is stuck"], ["🟠 High · orphan is stuck"]]);
  expect(await refusalForPress(ctx, dev.id, "answer", "stall:mine")).toBeUndefined();
});

it.each([10, 1])(
  "keeps the channel out of it while one lead is reached, with a limit of %i",
  async (maxPerHour) => {
    const settings = { deputies: [], notices: { maxPerHour } };
    const { ana, ben, channel, raise, deliver, after } = await openDesk(store, slack, settings);
    ben.account.dmError = "restricted_action";
    for (const name of ["ACM-1", "ACM-2"]) await raise(name);
    await deliver();
    await after(MINUTE);
    expect([ana.dms().length, channel.messages()]).toEqual([2, []]);
  },
);

it("turns to the deputies at once when no lead is reached", async () => {
  const { ana, ben, cara, channel, raise, deliver, after } = await openDesk(store, slack);
  for (const lead of [ana, ben]) lead.account.dmError = "restricted_action";
  await raise("ACM-1");
  await deliver();
  await after(MINUTE);
  expect([buzzes(cara), channel.messages()]).toEqual([["🟠 High · ACM-1 is stuck"], []]);
});

it("gives the channel only a pointer to what reached nobody, which shows it to those whom it is for", async () => {
  const settings = { deputies: [], notices: { maxPerHour: 1 } };
  const { ctx, ana, ben, dev, channel, raise, resolve, deliver, after } = await openDesk(
    store,
    slack,
    settings,
  );
  await listenAtDesk(slack, ctx);
  for (const lead of [ana, ben]) lead.account.dmError = "restricted_action";
  const names = ["secret-1", "secret-2", "secret-3"];
  for (const name of names) await raise(name);
  await deliver();
  await after(MINUTE);
  const [pointer, list] = channel.messages() as [Message, Message];
  expect(slack.render(pointer)).toMatch(
    "🟠 High · Kiki has a message for @Ana @Ben, and Slack would not take it",
  );
  expect(list.text).toMatch("Kiki has 2 messages");

  async function shownTo(person: Person, message: Message, button: string) {
    const before = person.ephemerals().length;
    await person.click(message, button, { nth: 0 });
    return eventually(() => person.ephemerals()[before]);
  }
  expect(buttonsOf(await shownTo(ben, pointer, "Show me"))).toEqual(["Retry", "I'm on it"]);
  expect(shownText(await shownTo(ben, await shownTo(ben, list, "Show me"), "Open"))).toMatch(
    "secret-2 is stuck",
  );
  for (const message of [pointer, list])
    expect(shownText(await shownTo(dev, message, "Show me"))).not.toMatch("secret");

  await raise("secret-1", { news: [joins("secret-4")] });
  await after(4 * HOUR);
  expect(buzzes(ben).filter((text) => text.startsWith("Still waiting"))).toHaveLength(2);
  expect(buzzes(ben).join()).not.toMatch("secret");
  for (const name of names) await resolve(name);
  await deliver();
  for (const message of [pointer, list])
    expect(shownText(message)).toMatch(/^Kiki could not reach anyone.*waits\.$/);
});

it("sends no DM, reminder or deputy for what asks nothing, until it asks again", async () => {
  const { ana, cara, raise, deliver, after } = await openDesk(store, slack);
  await raise("told");
  await deliver();
  for (const name of ["told", "untold"]) await raise(name, { waitsFor: "outcome", headline: "Being tried" });
  await after(5 * HOUR);
  expect([ana.dms().map(({ text }) => text), buzzes(ana).length, cara.dms()]).toEqual([
    ["🟠 High · Being tried"],
    1,
    [],
  ]);
  await raise("untold");
  await deliver();
  expect(lastDm(ana).text).toBe("🟠 High · untold is stuck");
});

it("lets the deputies come in time when a remedy has failed and gives the notice back", async () => {
  const { ctx, ana, ben, cara, raise, deliver, after } = await openDesk(store, slack);
  await raise("ACM-1");
  await deliver();
  await takeNotice(ctx, "stall:ACM-1", ana.id);
  await giveNoticeBack(ctx, "stall:ACM-1", ben.id);
  await after(HOUR);
  expect(cara.dms()).toEqual([]);
  await giveNoticeBack(ctx, "stall:ACM-1", ana.id);
  await deliver();
  expect(cara.dms()).toHaveLength(1);

  await raise("ACM-2");
  await deliver();
  await takeNotice(ctx, "stall:ACM-2", ana.id);
  await raise("ACM-2", { waitsFor: "outcome" });
  await raise("ACM-2");
  await after(HOUR);
  expect(cara.dms()).toHaveLength(2);
});

it.each(["500", { error: "missing_scope" }] as const)(
  "sends and reminds though a DM cannot be searched: %j",
  async (kind) => {
    const { dev, raise, deliver, after } = await openDesk(store, slack, { deputies: [] });
    const channel = slack.workspace.dmWith(dev.account).id;
    for (const method of ["conversations.history", "conversations.replies"])
      slack.faults.add(method, kind, { times: Infinity, when: (args) => args.channel === channel });
    await raise("ACM-1", { audience: { userId: dev.id } });
    await deliver();
    expect(buzzes(dev)).toEqual(["🟠 High · ACM-1 is stuck"]);
    await after(4 * HOUR);
    for (let tries = 0; tries < 4; tries++) await after(MINUTE);
    expect(buzzes(dev).slice(1)).toEqual([expect.stringMatching("Reminder")]);
  },
);

it("serves the others when a group among the leads is deleted, and tells them once", async () => {
  const [named, grouped] = [slack.addUser(), slack.addUser()];
  const group = slack.addGroup("night-shift", [grouped]);
  const { ctx, raise, deliver, after } = await openDesk(store, slack, {
    leads: [named.id, "@night-shift"],
    deputies: [],
  });
  await raise("before");
  await deliver();
  slack.workspace.groups.splice(slack.workspace.groups.indexOf(group), 1);
  // Past what Kiki remembers of Slack's people.
  const [date, ticks] = [Date.now, performance.now.bind(performance)];
  vi.spyOn(Date, "now").mockImplementation(() => date() + 10 * MINUTE);
  vi.spyOn(performance, "now").mockImplementation(() => ticks() + 10 * MINUTE);
  await raise("ACM-1");
  await deliver();
  expect(await ctx.roster.approvers()).toEqual([named.id]);
  vi.restoreAllMocks();
  await after(3 * HOUR);
  expect(named.dms().map(({ text }) => text)).toEqual([
    "🟠 High · before is stuck",
    expect.stringMatching(
      /@night-shift has been deleted.* leads and approvers of Acme. Kiki goes on with the others./,
    ),
    "🟠 High · ACM-1 is stuck",
  ]);
  expect(grouped.dms()).toHaveLength(1);
});

it("sends once from two processes, and then rests until the next thing is due", async () => {
  const { ctx, ana, raise, deliver, restart } = await openDesk(store, slack);
  const other = await restart();
  await raise("ACM-1");
  await Promise.all([deliver(), other.deliver()]);
  expect(ana.dms()).toHaveLength(1);
  await deliverNotices(ctx);

  const writes = [vi.spyOn(ctx.db, "insert"), vi.spyOn(ctx.db, "update"), vi.spyOn(ctx.db, "transaction")];
  await raise("ACM-1");
  const dueAt = await deliverDueNotices(ctx);
  expect(Math.round((Number(dueAt) - Number(ctx.now())) / MINUTE)).toBe(60);
  for (const write of writes) expect(write).not.toHaveBeenCalled();
  vi.restoreAllMocks();
});
