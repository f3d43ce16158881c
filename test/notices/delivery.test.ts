import { afterAll, expect, it, vi } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/time.ts";
import { refusalForPress } from "../../src/notices/audience.ts";
import { deliverDueNotices, deliverNotices } from "../../src/notices/deliver.ts";
import { resolveNotice, takeNotice, tellNews } from "../../src/notices/notices.ts";
import { buttonsOf, shownText, startSlack } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { buzzes, lastDm, openDesk, tonight } from "./desk.ts";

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

it("lets the channel stand in for a DM that cannot be sent, with its reminders and its end", async () => {
  const { ben, channel, raise, resolve, deliver, after } = await openDesk(store, slack, { deputies: [] });
  ben.account.dmError = "restricted_action";
  await raise("ACM-1");
  await deliver();
  await after(4 * HOUR);
  expect(buzzes(ben)).toEqual([
    expect.stringMatching("could not send this"),
    expect.stringMatching("Reminder"),
  ]);
  await resolve("ACM-1");
  await deliver();
  expect(channel.messages().map(({ text }) => text)).toEqual([expect.stringMatching("working on it again")]);
});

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
