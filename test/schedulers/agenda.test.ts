import { afterAll, expect, it } from "vitest";
import { createScheduler } from "../../schedulers/agenda.ts";
import { DAY, SECOND } from "../../src/base/time.ts";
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
    const scheduler = await createScheduler(store, ctx.log);
    await scheduler.add(ctx, [{ name: "count", task: "count", every: () => every, run: async () => runs++ }]);
    await scheduler.start();
    await eventually(() => runs >= awaited, { timeout: 15_000 }).finally(() => scheduler.stop());
    return runs;
  }

  expect(await runsOf(DAY, 1)).toBe(1);
  expect(await runsOf(DAY, 1)).toBe(1);
  expect(await runsOf(SECOND, 2)).toBeGreaterThanOrEqual(2);
});
