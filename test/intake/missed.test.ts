import { afterAll, expect, it, onTestFinished, vi } from "vitest";
import { MINUTE } from "../../src/base/time.ts";
import { checkCatchingUp, MissedMessages } from "../../src/intake/missed.ts";
import { slackForTest } from "../sandbox/slack/bolt-harness.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const store = await openTestStore();
afterAll(() => store.close());

it("fails a job once the search for missed messages has kept failing, until it works", async () => {
  const slack = await slackForTest();
  const lead = slack.addUser();
  const channel = slack.addChannel({ members: [lead] });
  const { ctx } = await testContext({ store, slack, settings: { channel: channel.name, leads: lead.id } });
  const missed = new MissedMessages({
    kiki: { companies: [ctx], slack: ctx.slack, log: ctx.log },
    subcommands: [],
  });
  await missed.catchUp();

  const fault = slack.faults.add("users.conversations", "500", { times: Infinity });
  missed.reconnected();
  await missed.catchUp();
  await missed.catchUp();
  await expect(checkCatchingUp(ctx)).resolves.toBeUndefined();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 6 * MINUTE });
  onTestFinished(() => void vi.useRealTimers());
  await missed.catchUp();
  await expect(checkCatchingUp(ctx)).rejects.toThrow("users.conversations");

  fault.clear();
  await missed.catchUp();
  await expect(checkCatchingUp(ctx)).resolves.toBeUndefined();
});
