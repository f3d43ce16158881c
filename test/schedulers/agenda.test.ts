import { setImmediate as nextTurn } from "node:timers/promises";
import { afterAll, expect, it } from "vitest";
import { startScheduler } from "../../schedulers/agenda.ts";
import { DAY, SECOND } from "../../src/clock.ts";
import { withRightOfWay } from "../../src/right-of-way.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack()]);
afterAll(() => Promise.all([store.close(), slack.stop()]));

it("runs a job at each start, and then at the interval of that start", async () => {
  const settings = { channel: slack.addChannel().id, leads: slack.addUser().id };
  const { ctx } = await testContext({ store, slack, settings });
  async function runsOf(every: number, awaited: number) {
    let runs = 0;
    const scheduler = await startScheduler(store, ctx.log);
    await scheduler.add(ctx, [{ name: "count", every: () => every, run: async () => runs++ }]);
    await eventually(() => runs >= awaited, { timeout: 15_000 }).finally(() => scheduler.stop());
    return runs;
  }

  expect(await runsOf(DAY, 1)).toBe(1);
  expect(await runsOf(DAY, 1)).toBe(1);
  expect(await runsOf(SECOND, 2)).toBeGreaterThanOrEqual(2);
});

it("has a job's queries wait for a decision", async () => {
  const settings = { channel: slack.addChannel().id, leads: slack.addUser().id };
  const { ctx } = await testContext({ store, slack, settings });
  const order: string[] = [];
  async function decide() {
    for (let turn = 0; turn < 5; turn++) await nextTurn();
    await ctx.db.execute("select 1");
    order.push("decision");
  }
  async function run({ db }: typeof ctx) {
    await Promise.all([
      withRightOfWay(decide()),
      db.execute("select 1").then(() => order.push("job")),
      db.transaction((tx) => tx.execute("select 1")).then(() => order.push("job")),
    ]);
  }
  const scheduler = await startScheduler(store, ctx.log);
  await scheduler.add(ctx, [{ name: "query", every: () => DAY, run }]);
  await eventually(() => order.length === 3, { timeout: 15_000 }).finally(() => scheduler.stop());

  expect(order).toEqual(["decision", "job", "job"]);
});
