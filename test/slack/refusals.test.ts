import { afterAll, describe, it, type TestContext, vi } from "vitest";
import { dropOldBlocks, dueMessages, findMessage } from "../../db/messages.ts";
import { DAY, later, MINUTE } from "../../src/base/time.ts";
import { standingNotices } from "../../src/notices/notices.ts";
import { watchDelivery } from "../../src/operations/watch-delivery.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { actions, bytesOf, linkButton, plainSection, section } from "../../src/slack/blocks.ts";
import { createCourier } from "../../src/slack/courier.ts";
import { postOnce, repost, show } from "../../src/slack/outbox.ts";
import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, type Message, referencesOf, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const [store, emptyStore] = await Promise.all([openTestStore(), openTestStore()]);
afterAll(() => Promise.all([store.close(), emptyStore.close()]));

const ALWAYS = { times: Number.POSITIVE_INFINITY };
const texts = (messages: Message[]) => messages.map((message) => shownText(message));
const buttons = actions(linkButton("Open", "https://paperclip.test/"));

async function setUp({ onTestFinished }: TestContext) {
  const slack = await startSlack();
  onTestFinished(() => slack.stop());
  const lead = slack.addUser();
  const channel = slack.addChannel({ members: [lead] });
  const settings = { channel: channel.id, leads: lead.id };
  const kiki = await testContext({ store, slack, settings });
  /** Turns of the delivery job, a minute apart. */
  async function run(minutes: number) {
    for (let minute = 0; minute < minutes; minute++) {
      await kiki.deliver();
      await watchDelivery(kiki.ctx);
      kiki.advance(MINUTE);
    }
  }
  const first = () => channel.messages()[0] as Message;
  return { ...kiki, slack, lead, channel, settings, run, first };
}

describe.concurrent("a message's size and content", () => {
  it("is fitted by bytes, keeps its buttons, says that it is cut, and can be edited", async (t) => {
    const { ctx, deliver, slack, first } = await setUp(t);
    for (const letter of ["語", "話"]) {
      const blocks = [...Array.from({ length: 60 }, () => section(letter.repeat(1000))), buttons];
      await show(ctx, "card", { text: letter.repeat(3000), blocks });
      await deliver();
    }
    t.expect(slack.refusals).toEqual([]);
    t.expect(shownText(first())).toMatch(/^話+\n.*too long for Slack.*\n\[Open\]$/s);
    t.expect(bytesOf(first().blocks)).toBeLessThan(10_500);
  });

  it("falls back to plain text, which still cannot ping", async (t) => {
    const { ctx, deliver, slack, first } = await setUp(t);
    slack.faults.add("chat.postMessage", { error: "invalid_blocks" });
    await show(ctx, "card", {
      text: "Card",
      blocks: [section("*Fix it*"), plainSection("<!channel>"), buttons],
    });
    await deliver();
    t.expect(shownText(first())).toMatch(/^\*Fix it\*\n<!channel>\n_Slack refused this message's layout/);
    t.expect([referencesOf(first()), buttonsOf(first())]).toEqual([[], []]);
  });

  it("has no marks that reverse the reading order", async (t) => {
    const { ctx, deliver, first } = await setUp(t);
    await show(ctx, "card", { text: "a\u202eb", blocks: [section("c\u202ed"), plainSection("e\u2067f")] });
    await deliver();
    t.expect([first().text, shownText(first())]).toEqual(["ab", "cd\nef"]);
  });
});

describe.concurrent("metadata", () => {
  it("that Slack drops is reported once, and nothing is posted twice", async (t) => {
    const { ctx, run, slack, channel, lead, settings } = await setUp(t);
    slack.workspace.dropsMetadata = true;
    slack.faults.add("chat.postMessage", "lost-reply");
    await show(ctx, "card", "the card");
    await postOnce(ctx, "reply", "decided", { threadOf: "card" });
    await run(5);
    t.expect(texts(lead.dms())).toEqual([t.expect.stringContaining("dropping the hidden data")]);

    const reborn = await testContext({
      store: emptyStore,
      slack,
      settings,
      directory: { id: ctx.company.id },
    });
    await adoptMessages(reborn.ctx);
    await show(reborn.ctx, "card", "the card, later");
    await postOnce(reborn.ctx, "reply", "decided", { threadOf: "card" });
    await reborn.deliver();
    t.expect(texts(channel.messages())).toEqual(["the card, later"]);
    t.expect(texts(slack.thread(channel.messages()[0] as Message))).toEqual(["decided"]);
  });

  it("that is too large is left out", async (t) => {
    const { ctx, deliver, channel } = await setUp(t);
    await show(ctx, "card", { text: "the card", payload: { rule: "x".repeat(5000) } });
    await deliver();
    t.expect(texts(channel.messages())).toEqual(["the card"]);
    t.expect(await findMessage(ctx, "card")).toMatchObject({ trouble: "metadata_dropped", dueAt: null });
  });
});

describe.concurrent("the channel", () => {
  it.for([
    [{ hasKiki: false }, /removed from its channel.*\/invite @Kiki/s],
    [{ archived: true }, /is archived.*Unarchive/s],
    [{ postError: "restricted_action" }, /may not post.*Posting permissions/s],
  ] as const)("with %j is one DM that says how to fix it", async ([trouble, words], t) => {
    const { ctx, run, channel, lead } = await setUp(t);
    Object.assign(channel, trouble);
    await adoptMessages(ctx);
    await show(ctx, "card", "the card");
    await run(8);
    t.expect(texts(lead.dms())).toEqual([t.expect.stringMatching(words)]);

    Object.assign(channel, { hasKiki: true, archived: false, postError: undefined });
    await run(7);
    t.expect(texts(channel.messages())).toEqual(["the card"]);
    t.expect(texts(lead.dms())).toEqual([t.expect.stringContaining("Kiki has a channel again")]);
  });

  it("that is archived gets one try of an edit, and the edit once it is back", async (t) => {
    const { ctx, run, slack, channel, lead } = await setUp(t);
    await show(ctx, "card", "one");
    await run(1);
    channel.archived = true;
    await show(ctx, "card", "two");
    await run(20);
    t.expect(slack.refusals.map(({ error }) => error)).toEqual(["is_inactive"]);
    t.expect(texts(lead.dms())).toEqual([t.expect.stringContaining("is archived")]);
    channel.archived = false;
    await run(2);
    t.expect(texts(channel.messages())).toEqual(["two"]);
  });

  it("gets a card anew, at most once an hour, where Slack allows no more edits", async (t) => {
    const { ctx, run, advance, slack, channel, lead } = await setUp(t);
    slack.workspace.editWindowIsClosed = true;
    for (const text of ["one", "two", "three"]) {
      await show(ctx, "card", text);
      await show(ctx, "dm", text, { userId: lead.id });
      await run(3);
    }
    t.expect([texts(channel.messages()), slack.refusals.length]).toEqual([["one"], 4]);
    advance(60 * MINUTE);
    await run(2);
    t.expect([texts(channel.messages()), texts(lead.dms())]).toEqual([["one", "three"], ["one"]]);
    t.expect(await dueMessages(ctx)).toEqual([]);
  });

  it("stops editing a message in a thread where Slack allows no more edits", async (t) => {
    const { ctx, run, advance, slack, channel, first } = await setUp(t);
    await show(ctx, "card", "card");
    await run(1);
    slack.workspace.editWindowIsClosed = true;
    for (const text of ["one", "two"]) {
      await show(ctx, "draft", text, { channelId: channel.id, threadTs: first().ts });
      await run(3);
    }
    advance(60 * MINUTE);
    await run(3);
    t.expect([slack.refusals.length, await dueMessages(ctx)]).toEqual([1, []]);
  });

  it("takes an edit that is full of emoji with its buttons", async (t) => {
    const { ctx, deliver, slack, first } = await setUp(t);
    for (const emoji of ["🔴", "👍🏽"]) {
      await show(ctx, "card", { text: emoji.repeat(900), blocks: [buttons] });
      await deliver();
    }
    t.expect([first().edits.length, buttonsOf(first()), slack.refusals]).toEqual([1, ["Open"], []]);
  });

  it("gets a deleted card again, with or without replies, and once after a restore", async (t) => {
    const { ctx, deliver, advance, channel, slack, settings, first } = await setUp(t);
    await show(ctx, "card", "one");
    await deliver();
    const backup = await testContext({
      store: emptyStore,
      slack,
      settings,
      directory: { id: ctx.company.id },
    });
    await adoptMessages(backup.ctx);

    channel.delete(first());
    await postOnce(ctx, "reply", "a reply", { threadOf: "card" });
    await deliver();
    advance(MINUTE);
    await deliver();
    t.expect(texts(slack.thread(first()))).toEqual(["a reply"]);
    channel.delete(first());
    await show(ctx, "card", "two");
    await deliver();

    await adoptMessages(backup.ctx);
    await show(backup.ctx, "card", "three");
    await backup.deliver();
    t.expect(texts(channel.messages())).toEqual(["This message was deleted.", "three"]);
  });

  it("is read once Kiki is back in it, if the database was lost meanwhile", async (t) => {
    const { ctx, channel, slack, settings, deliver, first } = await setUp(t);
    await show(ctx, "card", "the card");
    await deliver();
    const old = { ...first(), ts: (Date.now() / 1000 - 86_400).toFixed(6) };
    channel.delete(first());
    channel.add(old);
    const reborn = await testContext({
      store: emptyStore,
      slack,
      settings,
      directory: { id: ctx.company.id },
    });
    channel.hasKiki = false;
    await adoptMessages(reborn.ctx);
    await show(reborn.ctx, "card", "the card");
    await watchDelivery(reborn.ctx);
    await reborn.deliver();

    channel.hasKiki = true;
    await watchDelivery(reborn.ctx);
    await reborn.deliver();
    t.expect(texts(channel.messages())).toEqual(["the card"]);
  });

  it("that was replaced gets no more tries, and a card can move to the new one", async (t) => {
    const { ctx, run, channel, slack, lead } = await setUp(t);
    for (const key of ["done", "open"]) await show(ctx, key, key);
    await run(1);
    channel.archived = true;
    const next = slack.addChannel();
    ctx.company.channelId = next.id;
    await show(ctx, "done", "edited");
    await postOnce(ctx, "reply", "late", { threadOf: "done" });
    await repost(ctx, "open");
    await run(7);
    t.expect([texts(next.messages()), lead.dms(), await dueMessages(ctx)]).toEqual([["open"], [], []]);
  });
});

describe.concurrent("a message that keeps failing", () => {
  it("becomes a notice with Slack's reason, until it gets through", async (t) => {
    const { ctx, run, slack, channel, lead } = await setUp(t);
    const fault = slack.faults.add(
      "chat.postMessage",
      { error: "ekm_access_denied" },
      { ...ALWAYS, when: (args) => args.channel === channel.id },
    );
    await show(ctx, "card", "the card");
    await run(4);
    t.expect(lead.dms()).toEqual([]);
    await run(3);
    t.expect(texts(lead.dms())).toEqual([
      t.expect.stringMatching(/cannot get 1 message.*ekm_access_denied/s),
    ]);
    fault.clear();
    await run(3);
    t.expect([texts(channel.messages()), await standingNotices(ctx)]).toEqual([["the card"], []]);
  });

  it("fails the job when not even that notice gets through", async (t) => {
    const { ctx, run, slack } = await setUp(t);
    slack.faults.add("chat.postMessage", { error: "ekm_access_denied" }, ALWAYS);
    await show(ctx, "card", "the card");
    await t.expect(run(13)).rejects.toThrow("ekm_access_denied");
  });
});

it("the courier wakes itself for a retry, and then rests", async (t) => {
  const { ctx, slack, channel } = await setUp(t);
  const courier = createCourier(ctx);
  t.onTestFinished(() => courier.stop());
  ctx.wakeCourier = () => courier.wake();
  slack.faults.add("chat.postMessage", { error: "ratelimited" });
  await show(ctx, "card", "the card");
  await eventually(() => channel.messages()[0]);
  await courier.idle();

  const timers = vi.spyOn(globalThis, "setTimeout");
  t.onTestFinished(() => timers.mockRestore());
  courier.wake();
  await courier.idle();
  t.expect(timers.mock.calls.filter(([ring]) => ring.name === "ring")).toEqual([]);
});

it("old messages lose their blocks, and are not posted or edited for it", async (t) => {
  const { ctx, deliver, slack } = await setUp(t);
  const card = { text: "card", blocks: [buttons], payload: { round: 1 } };
  await show(ctx, "card", card);
  await show(ctx, "digest", "A digest");
  await deliver();
  const kept = async (days: number) => {
    await dropOldBlocks(ctx, later(ctx.now(), days * DAY));
    const rows = await Promise.all(["card", "digest"].map((key) => findMessage(ctx, key)));
    return rows.flatMap((row) => (row?.content.blocks ? row.key : []));
  };
  t.expect([await kept(29), await kept(31), await kept(366)]).toEqual([["card", "digest"], ["card"], []]);
  t.expect((await findMessage(ctx, "card"))?.content).toEqual({ text: "card", payload: { round: 1 } });
  await show(ctx, "card", card);
  await deliver();
  t.expect([slack.callsTo("chat.postMessage").length, slack.callsTo("chat.update").length]).toEqual([2, 0]);
});
