import { afterAll, expect, it } from "vitest";
import { DAY, HOUR, later, MINUTE } from "../../src/base/time.ts";
import { comeBack, goAway } from "../../src/notices/away.ts";
import { standingNotices, takeNotice } from "../../src/notices/notices.ts";
import { pauseReaper, readPause, recoverPause, resumeReaper } from "../../src/reaper/pause.ts";
import { mayDecide } from "../../src/slack/access.ts";
import { section } from "../../src/slack/blocks.ts";
import { showInGroup } from "../../src/slack/outbox.ts";
import { buttonsOf, shownText, startSlack } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { press } from "../support/press.ts";
import { buzzes, lastDm, openDesk } from "./desk.ts";

const [store, empty, slack] = await Promise.all([openTestStore(), openTestStore(), startSlack()]);
afterAll(() => Promise.all([store.close(), empty.close(), slack.stop()]));

it("sends nobody a standing notice again after the database is lost, and still ends it for all", async () => {
  const { ctx, ana, ben, cara, dev, raise, deliver, after, restart } = await openDesk(store, slack);
  const news = [{ id: "B", text: "It holds up B too." }];
  const asked = { audience: { userId: dev.id, only: true }, kind: "request" } as const;
  await raise("first");
  await raise("asked", asked);
  await deliver();
  await raise("moved", { news }, "stall:first");
  await after(HOUR);
  await takeNotice(ctx, "stall:moved", ben.id);
  await deliver();
  const people = [ana, cara, dev];
  const before = people.map(buzzes);

  const kiki = await restart({}, empty);
  expect(await standingNotices(kiki.ctx)).toMatchObject([
    { key: "stall:moved", issueIds: ["moved"], inherited: true, takenBy: ben.id },
  ]);
  await kiki.raise("moved", { news });
  await kiki.raise("asked", asked);
  await kiki.after(10 * MINUTE);
  expect(people.map(buzzes)).toEqual(before);

  await kiki.resolve("moved");
  await kiki.resolve("asked");
  await kiki.deliver();
  for (const person of people)
    expect(person.dms()).toMatchObject([{ text: "Backend is working on it again." }]);
});

it("fills a list again after the database is lost, and sends only what is new", async () => {
  const { ctx, ana, raise, deliver, restart } = await openDesk(store, slack, { deputies: [] });
  const names = ["A", "B", "C", "D", "E", "F", "G"];
  const since = later(ctx.now(), -DAY);
  for (const name of names) await raise(name, { since });
  await deliver();
  const list = lastDm(ana);

  const kiki = await restart({}, empty);
  await kiki.after(10 * MINUTE);
  expect(list.text).toMatch("7 things");
  for (const name of names.slice(1)) await kiki.raise(name, { since });
  await kiki.raise("new");
  await kiki.deliver();
  await kiki.after(HOUR);
  expect(buzzes(ana)).toEqual([expect.stringMatching("6 things"), "🟠 High · new is stuck"]);
});

it("tells of an old stall that was not on the list before the database was lost", async () => {
  const { ctx, ana, raise, deliver, restart } = await openDesk(store, slack, { deputies: [] });
  const names = ["A", "B", "C", "D", "E", "F"];
  const since = later(ctx.now(), -DAY);
  for (const name of names) await raise(name, { since });
  await deliver();

  const kiki = await restart({}, empty);
  for (const name of names) await kiki.raise(name, { since });
  await kiki.raise("older", { since: later(since, -DAY) });
  await kiki.deliver();
  await kiki.after(15 * MINUTE);
  expect(buzzes(ana).slice(1)).toEqual([expect.stringMatching(/^[^\n]*\n?🟠 High · older is stuck$/)]);
});

it("knows who is away after the database is lost, and that they are back after an old backup", async () => {
  const { ctx, ana, dev, channel, deliver, advance, restart } = await openDesk(store, slack);
  const answers = { until: later(ctx.now(), DAY).toISOString(), stand_in: dev.id };
  await goAway([ctx], press(ctx, ana, null, { answers }));
  await deliver();
  expect(await mayDecide((await restart({}, empty)).ctx, dev.id)).toBe(true);

  advance(MINUTE);
  await comeBack([ctx], ana.id);
  await deliver();
  for (const database of [empty, store])
    expect(await mayDecide((await restart({}, database)).ctx, dev.id)).toBe(false);
  expect(channel.messages().map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Ana is away until .*Dev stands in/),
    expect.stringMatching(/^Ana is back early/),
  ]);
});

it("stays paused after the database is lost, and does not after an old backup from within the pause", async () => {
  const { ctx, ana, deliver, restart } = await openDesk(store, slack);
  async function pauseOn(database: typeof store) {
    await deliver();
    const kiki = await restart({}, database);
    await recoverPause(kiki.ctx);
    return readPause(kiki.ctx);
  }
  await pauseReaper(ctx, ana.id, "2h");
  const pause = await readPause(ctx);
  expect(pause?.by).toBe(ana.id);
  expect([await pauseOn(empty), await pauseOn(store)]).toEqual([pause, pause]);
  await resumeReaper(ctx, ana.id);
  expect([await pauseOn(empty), await pauseOn(store)]).toEqual([undefined, undefined]);
});

it("repeats no DM, announcement or entry of a list that an old backup lacks", async () => {
  const settings = { notices: { maxPerHour: 1 }, deputies: [] };
  const { ctx, ana, raise, deliver, after, restart } = await openDesk(store, slack, settings);
  const start = ctx.now();
  const since = (name: string) => ({ since: later(start, name.charCodeAt(0)) });
  const news = [{ id: "X", text: "It holds up X too." }];
  for (const name of ["A", "B"]) await raise(name, since(name));
  await deliver();
  // The other database learns what is known now, and nothing later.
  const backup = await restart({}, empty);
  for (const name of ["A", "B"]) await backup.raise(name, since(name));
  await backup.deliver();
  await backup.after(HOUR);

  await raise("A", { ...since("A"), news });
  await raise("C", since("C"));
  await deliver();
  await after(HOUR);
  const before = buzzes(ana);
  expect(buzzes(ana).join()).toMatch(/holds up X too.*New on this list/s);

  const kiki = await restart({}, empty);
  await kiki.raise("A", { ...since("A"), news });
  await kiki.raise("C", since("C"));
  await kiki.after(20 * MINUTE);
  expect(buzzes(ana)).toEqual(before);
  expect(shownText(lastDm(ana))).toMatch(/B is stuck.*C is stuck/s);
});

it("makes a list of a format-1 DM whose issues now have notices of their own", async () => {
  const { ctx, ana, deliver, restart } = await openDesk(store, slack, { deputies: [] });
  const group = "stall:agent:unanswered:1700000000000";
  const retry = (issueId: string) =>
    section(issueId, {
      type: "button",
      action_id: "stall_retry",
      text: { type: "plain_text", text: "Retry" },
      value: JSON.stringify({ company: ctx.company.id, value: { issueId } }),
    });
  const content = {
    text: "Backend is stuck on 2 issues",
    blocks: ["A", "B"].map(retry),
    payload: { open: true },
  };
  await showInGroup(ctx, group, `${group}@${ana.id}`, content, { userId: ana.id });
  await deliver();

  const kiki = await restart({ leads: ana.id }, empty);
  expect(await standingNotices(kiki.ctx)).toMatchObject([{ key: group, issueIds: ["A", "B"] }]);
  for (const name of ["A", "B"]) {
    await kiki.raise(name, {}, group);
    await kiki.deliver();
  }
  expect(buzzes(ana)).toHaveLength(1);
  expect(shownText(lastDm(ana))).toMatch(/2 things need you.*A is stuck.*B is stuck/s);
  expect(buttonsOf(lastDm(ana))).toEqual(["Open", "Open"]);
});
