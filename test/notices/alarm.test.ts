import { afterAll, expect, it } from "vitest";
import { HOUR, later, MINUTE, SECOND } from "../../src/base/time.ts";
import type { CompanyContext } from "../../src/context.ts";
import { Alarm, takeAlarmsDown } from "../../src/notices/alarm.ts";
import { slackForTest } from "../sandbox/slack/bolt-harness.ts";
import type { Person } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { buzzes, openDesk, tonight } from "./desk.ts";

const [store, empty] = await Promise.all([openTestStore(), openTestStore()]);
afterAll(() => Promise.all([store.close(), empty.close()]));

/** A workspace of its own, as a Kiki takes down all alarms that are not for its leads. Its clock is the test's. */
async function setUp(settings?: Record<string, unknown>) {
  const slack = await slackForTest();
  const desk = await openDesk(store, slack, settings);
  let now = new Date(Math.ceil(Date.now() / MINUTE) * MINUTE);
  slack.scheduled.now = () => now;
  return {
    ...desk,
    slack,
    /** A process. The companies that are not named at its turn cannot reach people. */
    start(...companies: CompanyContext[]) {
      const alarm = new Alarm(companies, () => now);
      return async (...healthy: CompanyContext[]) => {
        for (const ctx of companies)
          await alarm.keepAhead(ctx, async () => healthy.length === 0 || healthy.includes(ctx));
      };
    },
    pass(milliseconds: number) {
      now = later(now, milliseconds);
      slack.scheduled.postDue();
    },
    /** The minutes until each of the person's alarms. */
    alarmsOf: ({ account }: Person) =>
      slack.scheduled.pending
        .filter(({ channel }) => channel === slack.workspace.dmWith(account))
        .map(({ postAt }) => (Number(postAt) - Number(now)) / MINUTE),
  };
}

it("keeps one alarm ahead of each lead through replicas, lost replies and restarts", async () => {
  const { slack, ctx, ana, ben, cara, start, pass, alarmsOf, restart } = await setUp();
  const replicas = [start(ctx), start(ctx)];
  await Promise.all(replicas.map((turn) => turn()));
  expect([ana, ben, cara].map(alarmsOf)).toEqual([[30], [30], []]);

  slack.faults.add("chat.scheduleMessage", "lost-reply");
  for (let minutes = 0; minutes < 35; minutes += 5) {
    pass(5 * MINUTE);
    await Promise.allSettled(replicas.map((turn) => turn()));
  }
  expect([ana, ben].map(alarmsOf)).toEqual([[30], [30]]);

  await start((await restart({ leads: ana.id }, empty)).ctx)();
  expect([ana, ben].map(alarmsOf)).toEqual([[30], []]);
  await start((await restart({ notices: { missingAfter: false } })).ctx)();
  expect([slack.scheduled.pending, ana.dms(), ben.dms()]).toEqual([[], [], []]);
});

it("goes off when Kiki is gone, and is followed by one 'back' with what it missed, even on a new database", async () => {
  const { ctx, ana, start, pass, alarmsOf, restart } = await setUp();
  await start(ctx)();
  pass(2 * HOUR);
  expect(buzzes(ana)).toEqual([expect.stringMatching(/Kiki has been missing since .*agents of Acme/s)]);

  const kiki = await restart({}, empty);
  kiki.advance(2 * HOUR);
  const turn = start(kiki.ctx);
  await turn();
  expect(alarmsOf(ana)).toEqual([30]);
  await kiki.raise("ACM-1");
  await kiki.raise("ACM-2", { waitsFor: "outcome" });
  pass(5 * MINUTE);
  await turn();
  await kiki.deliver();
  expect(ana.dms()[1]?.text).toMatch(/Kiki is back after 2 h.*1 thing needs a person.*ACM-1 is stuck/s);

  expect(await takeAlarmsDown(ctx.slack.api)).toEqual({ removed: 2, tooLate: 0 });
  const again = await restart();
  const nextTurn = start(again.ctx);
  await nextTurn();
  pass(5 * MINUTE);
  await nextTurn();
  await again.deliver();
  expect(buzzes(ana).filter((text) => text.includes("Kiki is back after"))).toHaveLength(1);
});

it.each([25.5, 28, 29.5])(
  "follows an alarm that it comes too late to stop, after %d minutes, with one 'back'",
  async (gone) => {
    const { ctx, ana, start, pass, deliver } = await setUp();
    await start(ctx)();
    pass(gone * MINUTE);
    const turn = start(ctx);
    for (let minutes = 0; minutes < 7; minutes++) {
      await turn();
      await deliver();
      pass(MINUTE);
    }
    expect(buzzes(ana)).toEqual([
      expect.stringMatching("missing since"),
      expect.stringMatching("Kiki is back after"),
    ]);
  },
);

it.each(["30s", "5m", "8m"])("raises no false alarm with a `missingAfter` of %s", async (missingAfter) => {
  const { ctx, ana, start, pass, alarmsOf } = await setUp({ notices: { missingAfter } });
  const turn = start(ctx);
  for (let seconds = 0; seconds < 12 * 60; seconds += 40) {
    await turn();
    pass(40 * SECOND);
  }
  expect([ana.dms(), alarmsOf(ana).length]).toEqual([[], 1]);
});

it("has one alarm for a lead of two companies, which goes off if one of them is not served", async () => {
  const { slack, ctx, ana, ben, start, pass, alarmsOf } = await setUp();
  const other = await openDesk(store, slack, { leads: ana.id });
  const turn = start(ctx, other.ctx);
  await turn();
  expect(alarmsOf(ana)).toEqual([30]);
  for (let minutes = 0; minutes < 45; minutes += 5) {
    pass(5 * MINUTE);
    await turn(ctx);
  }
  expect([ana, ben].map((lead) => buzzes(lead).length)).toEqual([1, 0]);
  expect([ana, ben].map(alarmsOf)).toEqual([[], [30]]);
});

it.each([
  [{}, 7],
  [{ wakeFor: "critical" }, 0],
])("with %j, waits some %i hours more in the quiet hours", async (notices, hours) => {
  const { ctx, ana, start, pass, alarmsOf } = await setUp({ quietHours: tonight(), notices });
  pass(1.5 * HOUR);
  await start(ctx)();
  expect(alarmsOf(ana).map((minutes) => Math.floor(minutes / 60))).toEqual([hours]);
});
