import { afterAll, expect, it } from "vitest";
import { DAY, HOUR, later, MINUTE, SECOND } from "../../src/base/time.ts";
import { deliverDueNotices } from "../../src/notices/deliver.ts";
import { resolveNotice, tellNews } from "../../src/notices/notices.ts";
import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, type Message, shownText, startSlack } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { buzzes, lastDm, listenAtDesk, openDesk } from "./desk.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack({ triggerMs: 60_000 })]);
afterAll(() => Promise.all([store.close(), slack.stop()]));

it("puts what is past maxPerHour on one list, which speaks up seldom and ends when it is empty", async () => {
  const settings = { notices: { maxPerHour: 1 }, deputies: [] };
  const { ana, raise, resolve, deliver, after } = await openDesk(store, slack, settings);
  await raise("low", { priority: "low" });
  await raise("medium", { priority: "medium" });
  await raise("first");
  await deliver();
  expect(buzzes(ana)).toEqual([
    "🟠 High · first is stuck",
    "2 things need you in Acme. First: 🟡 Medium · medium is stuck",
  ]);
  const list = lastDm(ana);

  await resolve("first");
  await raise("later");
  await after(5 * MINUTE);
  expect(shownText(list)).toMatch(/3 things.*later.*medium.*low/s);
  expect(buzzes(ana)).toHaveLength(2);
  await after(10 * MINUTE);
  expect(buzzes(ana).at(-1)).toBe(`<@${ana.id}> New on this list:\n🟠 High · later is stuck`);
  await after(4 * HOUR);
  expect(buzzes(ana).slice(3)).toEqual([expect.stringMatching("Reminder: 3 things still need you")]);

  for (const name of ["low", "medium", "later"]) await resolve(name);
  await raise("next hour");
  await deliver();
  expect(list.text).toBe("Nothing is left on this list.");
  for (const name of ["low", "medium", "later"])
    expect(shownText(list)).toContain(`Backend is working on it again.\nWas: ${name} is stuck`);
  expect(shownText(list)).not.toContain("first");
  expect(lastDm(ana).text).toBe("🟠 High · next hour is stuck");
});

it("makes one list of a backlog of fifty, from which each can be opened with its buttons", async () => {
  const { ctx, ana, ben, raise, resolve, deliver, advance } = await openDesk(store, slack);
  await listenAtDesk(slack, ctx);
  for (let number = 1; number <= 50; number++) {
    const headline = `ACM-${number} ${"長い題名".repeat(100)}`;
    await raise(`ACM-${number}`, {
      kind: "request",
      headline,
      since: later(ctx.now(), -DAY + number * MINUTE),
    });
    // As in the running bot, where each one wakes the delivery.
    if (number < 10) await deliverDueNotices(ctx);
  }
  advance(3 * SECOND);
  await deliver();
  expect(buzzes(ana)).toEqual([
    expect.stringMatching(/^50 things need you in Acme. First: 🟠 High · ACM-1 /),
  ]);
  const list = lastDm(ana);
  expect(buttonsOf(list)).toEqual([...Array(10).fill("Open"), "Show 10 of the other 40"]);

  let page: Message = list;
  for (let turned = 0; turned < 4; turned++) {
    await ana.click(page, /^Show/);
    page = await eventually(() => ana.ephemerals()[turned]);
  }
  await ana.click(page, "Open", { nth: 9 });
  await eventually(() => deliver().then(() => ana.dms().length === 2));
  expect(lastDm(ana).text).toMatch("ACM-50 ");
  expect(buttonsOf(lastDm(ana))).toEqual(["Retry", "I'm on it"]);
  expect([list.text, lastDm(ben).text].map((text) => text.slice(0, 9))).toEqual(["49 things", "50 things"]);
  await resolve("ACM-50");
  await deliver();
  expect(lastDm(ana).text).toBe("Backend is working on it again.");
  for (let number = 1; number < 50; number++)
    await resolveNotice(ctx, `stall:ACM-${number}`, "済み".repeat(500));
  await deliver();
  expect(shownText(list)).toMatch(/Nothing is left.*39 more ended before these\.$/s);
  expect(slack.refusals).toEqual([]);
});

it("gives critical notices DMs within a bound of their own, also one that turns critical on the list", async () => {
  const { ana, raise, deliver, after } = await openDesk(store, slack, {
    notices: { maxPerHour: 2 },
    deputies: [],
  });
  for (const name of ["A", "B", "C", "D"]) await raise(name, { priority: "medium" });
  await deliver();
  const list = lastDm(ana);
  for (const name of ["E", "C", "F", "A"]) {
    await raise(name, { priority: "critical" });
    await after(2 * MINUTE);
  }
  expect(buzzes(ana).slice(3)).toEqual([
    "🔴 Critical · E is stuck",
    "🔴 Critical · C is stuck",
    `<@${ana.id}> New on this list:\n🔴 Critical · F is stuck`,
    `<@${ana.id}> This is now critical.\n🔴 Critical · A is stuck`,
  ]);
  expect(shownText(list)).toMatch(/^\*2 things.*F is stuck.*D is stuck/s);
});

it("keeps a critical notice out of the list of a first start's backlog", async () => {
  const { ctx, ana, raise, deliver } = await openDesk(store, slack);
  const since = later(ctx.now(), -DAY);
  for (const name of "ABCDEFG") await raise(name, { since, priority: name === "G" ? "critical" : "medium" });
  await deliver();
  expect(buzzes(ana)).toEqual(["🔴 Critical · G is stuck", expect.stringMatching(/^6 things need you/)]);
});

it("holds a person's limit over news and over companies, and says which company is meant", async () => {
  const settings = { notices: { maxPerHour: 3 }, deputies: [] };
  const acme = await openDesk(store, slack, settings);
  const { ana } = acme;
  const beta = await openDesk(store, slack, { ...settings, leads: ana.id });
  acme.ctx.company.isOnlyOne = false;
  Object.assign(beta.ctx.company, { name: "Beta", isOnlyOne: false });
  await beta.raise("BET-1");
  await beta.deliver();
  for (let number = 1; number <= 20; number++) await tellNews(acme.ctx, `news:${number}`, "It went ahead.");
  await acme.raise("ACM-1");
  await acme.deliver();
  expect(buzzes(ana)).toEqual([
    "🟠 High · Beta · BET-1 is stuck",
    "Acme · It went ahead.",
    "🟠 High · Acme · ACM-1 is stuck",
    expect.stringMatching(/^19 pieces of news from Acme/),
  ]);
  const list = lastDm(ana);
  await acme.resolve("ACM-1");
  await acme.after(DAY + MINUTE);
  expect([buzzes(ana).length, list.text]).toEqual([4, "Nothing is left on this list."]);
});
