import { afterAll, describe, it, type TestContext } from "vitest";
import { z } from "zod";
import { Locks } from "../../db/locks.ts";
import { updateDelivery } from "../../db/messages.ts";
import { DAY, later, MINUTE, SECOND } from "../../src/base/time.ts";
import { inTransaction } from "../../src/context.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { createCourier } from "../../src/slack/courier.ts";
import { postOnce, show, showInGroup } from "../../src/slack/outbox.ts";
import { type Message, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const [store, emptyStore] = await Promise.all([openTestStore(), openTestStore()]);
afterAll(() => Promise.all([store.close(), emptyStore.close()]));

const texts = (messages: Message[]) => messages.map(({ text }) => text);

async function setUp({ onTestFinished }: TestContext, more = {}) {
  const slack = await startSlack();
  onTestFinished(() => slack.stop());
  const [lead, other] = [slack.addUser(), slack.addUser()];
  const channel = slack.addChannel({ members: [lead] });
  const settings = { channel: channel.id, leads: [lead.id, other.id], ...more };
  const kiki = await testContext({ store, slack, settings, timeout: 5000 });
  async function deliverFor(minutes: number) {
    for (let minute = 0; minute < minutes; minute++) {
      await kiki.deliver();
      kiki.advance(MINUTE);
    }
  }
  return { ...kiki, slack, lead, other, channel, settings, deliverFor };
}

describe.concurrent("the outbox", () => {
  it("posts once, and updates only when the content differs", async (t) => {
    const { ctx, deliver, channel, slack } = await setUp(t);
    for (const text of ["first", "first", "second", "second"]) {
      await show(ctx, "card", text);
      await postOnce(ctx, "reply", `about ${text}`, { threadOf: "card" });
      await deliver();
    }
    t.expect(texts(channel.messages())).toEqual(["second"]);
    t.expect(texts(slack.thread(channel.messages()[0] as Message))).toEqual(["about first"]);
    t.expect(slack.callsTo("chat.update")).toHaveLength(1);
    t.expect(slack.refusals).toEqual([]);
  });

  it.for(["500", "429", "hang", "reset", "lost-reply", "500-after-write"] as const)(
    "posts exactly once through a %s",
    async (fault, t) => {
      const { ctx, deliverFor, channel, slack } = await setUp(t);
      const injected = slack.faults.add("chat.postMessage", fault);
      await show(ctx, "card", "the card");
      await deliverFor(4);
      t.expect(injected.hits).toBe(1);
      t.expect(texts(channel.messages())).toEqual(["the card"]);
    },
  );

  it("waits out the time-out of a post whose sender was killed", async (t) => {
    const { ctx, deliver, advance, channel } = await setUp(t);
    await show(ctx, "card", "the card");
    await updateDelivery(ctx, "card", { mayLandUntil: later(ctx.now(), 18 * SECOND) });
    const posted = [];
    for (const seconds of [0, 11, 8]) {
      advance(seconds * 1000);
      await deliver();
      posted.push(channel.messages().length);
    }
    t.expect(posted).toEqual([0, 0, 1]);
  });

  it("does not post again while it cannot look, and then shows the newest content", async (t) => {
    const { ctx, deliverFor, channel, slack } = await setUp(t);
    slack.faults.add("chat.postMessage", "lost-reply");
    const blind = slack.faults.add("conversations.history", "500", { times: Number.POSITIVE_INFINITY });
    await show(ctx, "card", "old");
    await deliverFor(4);
    await show(ctx, "card", "new");
    blind.clear();
    await deliverFor(2);
    t.expect(texts(channel.messages())).toEqual(["new"]);
  });

  it("mends a message when an edit that got no reply lands on top of a newer one", async (t) => {
    const { ctx, deliver, deliverFor, advance, channel, slack } = await setUp(t);
    await show(ctx, "card", "undecided");
    await deliver();
    slack.faults.add("chat.update", "reset");
    for (const text of ["pending", "approved", "done"]) {
      await show(ctx, "card", text);
      await deliver();
      advance(2 * SECOND);
    }
    t.expect(texts(channel.messages())).toEqual(["done"]);

    await ctx.slack.api.call("chat.update", slack.callsTo("chat.update")[0]?.args ?? {}, z.unknown());
    t.expect(texts(channel.messages())).toEqual(["pending"]);
    await deliverFor(4);
    t.expect(texts(channel.messages())).toEqual(["done"]);
    t.expect(slack.callsTo("chat.update")).toHaveLength(5);
  });

  it("is not fooled by another app's message with its metadata", async (t) => {
    const { ctx, deliverFor, channel, slack, lead } = await setUp(t);
    const event_payload = { kiki_company: ctx.company.id, kiki_key: "card", kiki_hash: "x" };
    lead.post(channel, "forged", {
      bot_id: "B0OTHER",
      metadata: { event_type: "kiki_message", event_payload },
    });
    slack.faults.add("chat.postMessage", "500");
    await show(ctx, "card", "the card");
    await deliverFor(4);
    t.expect(texts(channel.messages())).toEqual(["forged", "the card"]);
  });

  it("posts nothing for a transaction that failed", async (t) => {
    const { ctx, deliver, channel } = await setUp(t);
    const failing = inTransaction(ctx, async (tx) => {
      await show(tx, "lost", "never");
      throw new Error("no");
    });
    await t.expect(failing).rejects.toThrow("no");
    await show(ctx, "kept", "kept");
    await deliver();
    t.expect(texts(channel.messages())).toEqual(["kept"]);
  });

  it("posts once when two couriers race without a shared lock", async (t) => {
    const { ctx, channel } = await setUp(t);
    await show(ctx, "card", "the card");
    const couriers = [1, 2].map(() => createCourier({ ...ctx, locks: new Locks() }));
    for (const courier of couriers) courier.wake();
    await Promise.all(couriers.map((courier) => courier.idle()));
    t.expect(texts(channel.messages())).toEqual(["the card"]);
  });

  it("keeps trying until someone was told", async (t) => {
    const { ctx, deliverFor, channel, lead } = await setUp(t);
    lead.account.dmError = "user_disabled";
    channel.hasKiki = false;
    await showInGroup(ctx, "notice", `notice@${lead.id}`, "stalled", { userId: lead.id });
    await deliverFor(3);
    t.expect(channel.messages()).toEqual([]);
    lead.account.dmError = undefined;
    await deliverFor(2);
    t.expect(texts(lead.dms())).toEqual(["stalled"]);
  });

  it("holds a DM through quiet hours", async (t) => {
    const hour = (offset: number) => `${(new Date().getUTCHours() + offset + 24) % 24}:00`;
    const { ctx, deliver, advance, lead } = await setUp(t, {
      timezone: "UTC",
      quietHours: { from: hour(-1), to: hour(3) },
    });
    await show(ctx, "rule", "a rule", { userId: lead.id });
    await deliver();
    t.expect(lead.dms()).toEqual([]);
    advance(DAY / 4);
    await deliver();
    t.expect(texts(lead.dms())).toEqual(["a rule"]);
  });

  it("gets through its search at start while Slack fails every other call", async (t) => {
    const { ctx, slack } = await setUp(t);
    let calls = 0;
    const flaky = slack.faults.add("*", "500", { times: 99, when: () => calls++ % 2 === 0 });
    await adoptMessages(ctx);
    t.expect(flaky.hits).toBe(5);
  });

  it("knows its own cards, replies and DMs on an empty database", async (t) => {
    const { ctx, deliver, channel, slack, lead, settings } = await setUp(t);
    async function say(kiki: typeof ctx, state: string) {
      await show(kiki, "card", state);
      await postOnce(kiki, "reply", "decided", { threadOf: "card" });
      await show(kiki, "dm", state, { userId: lead.id });
    }
    await say(ctx, "before");
    await deliver();

    const reborn = await testContext({
      store: emptyStore,
      slack,
      settings,
      directory: { id: ctx.company.id },
    });
    await adoptMessages(reborn.ctx);
    await say(reborn.ctx, "after");
    await reborn.deliver();

    t.expect(texts(channel.messages())).toEqual(["after"]);
    t.expect(texts(slack.thread(channel.messages()[0] as Message))).toEqual(["decided"]);
    t.expect(texts(lead.dms())).toEqual(["after"]);
  });
});
