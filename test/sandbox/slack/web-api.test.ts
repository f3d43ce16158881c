import { WebClient } from "@slack/web-api";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { startSlack } from "./index.ts";

let slack: Awaited<ReturnType<typeof startSlack>>;
let web: WebClient;

const clientWith = (token: string, timeout = 30_000) =>
  new WebClient(token, {
    slackApiUrl: slack.env.SLACK_API_URL,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout,
  });
const refusedWith = (error: string) => ({ data: { error } });
const texts = (page: { messages?: { text?: string }[] }) => page.messages?.map(({ text }) => text);
const metadata = { event_type: "kiki_card", event_payload: { key: "one" } };

beforeEach(async () => {
  slack = await startSlack();
  web = clientWith(slack.env.SLACK_BOT_TOKEN);
});
afterEach(() => slack.stop());

describe("access", () => {
  it("identifies the bot and its scopes", async () => {
    const auth = await web.auth.test();
    expect(auth).toMatchObject({ team_id: slack.teamId, user_id: slack.botUserId, bot_id: slack.botId });
    expect(auth.response_metadata?.scopes).toContain("chat:write");
  });

  it("refuses wrong tokens and missing scopes, and logs that", async () => {
    await expect(clientWith("xoxb-wrong").auth.test()).rejects.toThrow();
    await expect(web.apps.connections.open()).rejects.toThrow();
    slack.scopes.delete("users:read");
    await expect(web.users.list({})).rejects.toMatchObject({ data: { needed: "users:read" } });
    expect(slack.refusals.map(({ error }) => error)).toEqual([
      "invalid_auth",
      "not_allowed_token_type",
      "missing_scope",
    ]);
  });

  it.each([
    ["channel_not_found", () => "C404"],
    ["channel_not_found", () => slack.addChannel({ private: true, kiki: false }).id],
    ["not_in_channel", () => slack.addChannel({ kiki: false }).id],
    ["is_archived", () => slack.addChannel({ archived: true }).id],
    ["user_disabled", () => slack.addUser({ deactivated: true }).id],
    ["cannot_dm_bot", () => slack.addUser({ kind: "bot" }).id],
    ["restricted_action", () => slack.addUser({ dmError: "restricted_action" }).id],
  ])("refuses a post with %s", async (error, address) => {
    await expect(web.chat.postMessage({ channel: address(), text: "hi" })).rejects.toMatchObject(
      refusedWith(error),
    );
  });
});

describe("messages", () => {
  it("keeps metadata that an update leaves out, but not blocks", async () => {
    const ops = slack.addChannel();
    const { ts = "" } = await web.chat.postMessage({
      channel: ops.id,
      text: "1",
      blocks: [{ type: "divider" }],
      metadata,
    });
    await web.chat.update({ channel: ops.id, ts, text: "2" });
    expect(ops.find(ts)).toMatchObject({ text: "2", blocks: undefined, metadata, edits: [{ text: "1" }] });
    await web.apiCall("chat.update", { channel: ops.id, ts, text: "3", metadata: {} });
    expect(ops.find(ts)?.metadata).toBeUndefined();
  });

  it("shows a metadata payload only on request", async () => {
    const lead = slack.addUser();
    const channel = (await web.conversations.open({ users: lead.id })).channel?.id ?? "";
    await web.chat.postMessage({ channel, text: "hi", metadata });
    const read = async (include_all_metadata: boolean) =>
      (await web.conversations.history({ channel, include_all_metadata })).messages?.[0]?.metadata;
    expect(await read(false)).toEqual({ event_type: "kiki_card" });
    expect(await read(true)).toEqual(metadata);
    expect(lead.dms()).toHaveLength(1);
  });

  it("pages history within bounds", async () => {
    const eng = slack.addChannel();
    const person = slack.addUser();
    for (const n of [3, 1, 2, 5, 4]) person.post(eng, String(n), { ts: `170000000${n}.000000` });
    const pages = async (range: object) => {
      const all = [];
      for await (const page of web.paginate("conversations.history", { channel: eng.id, limit: 2, ...range }))
        all.push(texts(page as object)?.join(""));
      return all;
    };
    expect(await pages({})).toEqual(["54", "32", "1"]);
    expect(await pages({ oldest: "1700000001" })).toEqual(["32", "54"]);
    expect(await pages({ oldest: "1700000002", latest: "1700000004" })).toEqual(["3"]);
    expect(await pages({ oldest: "1700000002", latest: "1700000004", inclusive: true })).toEqual(["43", "2"]);
  });

  it("leaves replies out of history, except broadcasts", async () => {
    const eng = slack.addChannel();
    const person = slack.addUser();
    const thread = person.post(eng, "parent");
    const quiet = person.post(eng, "quiet", { thread });
    const loud = person.post(eng, "loud", { thread, broadcast: true });
    const history = await web.conversations.history({ channel: eng.id });
    expect(history.messages).toMatchObject([{ text: "loud" }, { reply_count: 2, latest_reply: loud.ts }]);
    expect(
      texts(await web.conversations.replies({ channel: eng.id, ts: thread.ts, oldest: quiet.ts })),
    ).toEqual(["parent", "loud"]);
    const { permalink } = await web.chat.getPermalink({ channel: eng.id, message_ts: quiet.ts });
    expect(permalink).toContain(`?thread_ts=${thread.ts}`);
  });

  it("shortens the list of reactors unless asked for all", async () => {
    const eng = slack.addChannel();
    const message = slack.addUser().post(eng, "hi");
    for (let n = 0; n < 5; n++) await slack.addUser().react(message, "+1", { deliveries: 0 });
    const read = async (full: boolean) =>
      (await web.reactions.get({ channel: eng.id, timestamp: message.ts, full })).message?.reactions?.[0];
    expect(await read(false)).toMatchObject({ count: 5, users: { length: 3 } });
    expect(await read(true)).toMatchObject({ count: 5, users: { length: 5 } });
  });
});

describe("the directory", () => {
  it("tells guests and outsiders apart, and finds people by email and group", async () => {
    const guest = slack.addUser({ kind: "guest", email: "guest@example.test" });
    const outsider = slack.addUser({ kind: "outsider" });
    const group = slack.addGroup("@leads", [guest]);
    expect((await web.users.lookupByEmail({ email: "Guest@example.test" })).user).toMatchObject({
      id: guest.id,
      is_restricted: true,
    });
    expect((await web.users.info({ user: outsider.id })).user).toMatchObject({ team_id: "T0OUTSIDE" });
    expect((await web.users.list({})).members?.map(({ id }) => id)).toEqual([
      slack.botUserId,
      "USLACKBOT",
      guest.id,
    ]);
    expect((await web.usergroups.list()).usergroups).toMatchObject([{ handle: "leads" }]);
    expect((await web.usergroups.users.list({ usergroup: group.id })).users).toEqual([guest.id]);
  });

  it("lists private channels only where Kiki is a member", async () => {
    const person = slack.addUser();
    slack.addChannel({ name: "open", kiki: false });
    slack.addChannel({ name: "hidden", private: true, kiki: false });
    const joined = slack.addChannel({ name: "joined", private: true, shared: true, members: [person] });
    const types = "public_channel,private_channel";
    expect((await web.conversations.list({ types })).channels).toMatchObject([
      { name: "open" },
      { name: "joined" },
    ]);
    expect((await web.users.conversations({ types })).channels).toMatchObject([{ name: "joined" }]);
    expect((await web.conversations.info({ channel: joined.id })).channel).toMatchObject({
      is_private: true,
      is_ext_shared: true,
    });
    expect((await web.conversations.members({ channel: joined.id })).members).toEqual([
      person.id,
      slack.botUserId,
    ]);
  });
});

describe("faults", () => {
  it.each([
    ["500", 0],
    ["429", 0],
    ["reset", 0],
    [{ error: "fatal_error" }, 0],
    ["lost-reply", 1],
    ["500-after-write", 1],
  ] as const)("%o fails one call and leaves %i messages", async (kind, written) => {
    const ops = slack.addChannel();
    slack.faults.add("chat.postMessage", kind);
    await expect(web.chat.postMessage({ channel: ops.id, text: "first" })).rejects.toThrow();
    expect(ops.messages()).toHaveLength(written);
    await web.chat.postMessage({ channel: ops.id, text: "second" });
    expect(slack.refusals).toEqual([]);
  });

  it("hangs until the client gives up", async () => {
    slack.faults.add("*", "hang");
    await expect(clientWith(slack.env.SLACK_BOT_TOKEN, 300).auth.test()).rejects.toThrow(/timeout|abort/i);
  });

  it("allows a burst of posts, then answers 429 for that channel only", async () => {
    slack.rateLimits.enforced = true;
    const ops = slack.addChannel();
    const results = await Promise.allSettled(
      Array.from({ length: 80 }, () => web.chat.postMessage({ channel: ops.id, text: "hi" })),
    );
    expect(ops.messages().length).toBeGreaterThanOrEqual(10);
    expect(results.find(({ status }) => status === "rejected")).toMatchObject({ reason: { retryAfter: 1 } });
    expect(slack.rateLimits.exceeded).toBe(80 - ops.messages().length);
    await web.chat.postMessage({ channel: slack.addChannel().id, text: "hi" });
  });
});

describe("what Slack is reported to refuse", () => {
  it("counts bytes, in blocks and in the text of an edit", async () => {
    const { id: channel } = slack.addChannel();
    const block = { type: "section", text: { type: "mrkdwn", text: "語".repeat(2000) } };
    await expect(web.chat.postMessage({ channel, text: "x", blocks: [block, block] })).rejects.toMatchObject(
      refusedWith("msg_blocks_too_long"),
    );
    const { ts = "" } = await web.chat.postMessage({ channel, text: "語".repeat(2000) });
    await expect(web.chat.update({ channel, ts, text: "語".repeat(2000) })).rejects.toMatchObject(
      refusedWith("msg_too_long"),
    );
  });

  it("posts a scheduled message unless it has metadata, and keeps one in its last minute", async () => {
    const lead = slack.addUser();
    const schedule = (text: string, seconds: number, more = {}) =>
      web.chat.scheduleMessage({
        channel: lead.id,
        text,
        post_at: Math.floor(Date.now() / 1000) + seconds,
        ...more,
      });
    const { channel = "", scheduled_message_id = "" } = await schedule("soon", 50);
    await expect(web.chat.deleteScheduledMessage({ channel, scheduled_message_id })).rejects.toMatchObject(
      refusedWith("invalid_scheduled_message_id"),
    );
    for (let count = 1; count < 30; count++) await schedule("doomed", 100, { metadata });
    await expect(schedule("one too many", 100)).rejects.toMatchObject(refusedWith("restricted_too_many"));
    slack.scheduled.postDue(new Date(Date.now() + 200_000));
    expect(lead.dms().map(({ text }) => text)).toEqual(["soon"]);
  });

  it("posts a scheduled message that was deleted in its last 5 minutes", async () => {
    const lead = slack.addUser();
    for (const seconds of [280, 320]) {
      const post_at = Math.floor(Date.now() / 1000) + seconds;
      const set = await web.chat.scheduleMessage({ channel: lead.id, text: `${seconds}`, post_at });
      const { channel = "", scheduled_message_id = "" } = set;
      await web.chat.deleteScheduledMessage({ channel, scheduled_message_id });
    }
    expect((await web.chat.scheduledMessages.list()).scheduled_messages).toEqual([]);
    slack.scheduled.postDue(new Date(Date.now() + 400_000));
    expect(lead.dms().map(({ text }) => text)).toEqual(["280"]);
  });

  it("refuses an edit whose emoji grow too long, or whose channel is archived", async () => {
    const ops = slack.addChannel();
    const { ts = "" } = await web.chat.postMessage({ channel: ops.id, text: "1" });
    const edit = (text: string) => web.chat.update({ channel: ops.id, ts, text });
    await expect(edit("🔴".repeat(400))).rejects.toMatchObject(refusedWith("msg_too_long"));
    ops.archived = true;
    await expect(edit("2")).rejects.toMatchObject(refusedWith("is_inactive"));
  });

  it("answers ok to an ephemeral message that nobody sees, and forgets one on a reload", async () => {
    const [here, away] = [slack.addUser(), slack.addUser({ isAway: true })];
    const ops = slack.addChannel({ members: [here, away] });
    for (const { id } of [here, away])
      await web.chat.postEphemeral({ channel: ops.id, user: id, text: "hi" });
    expect([here.ephemerals().length, away.ephemerals().length]).toEqual([1, 0]);
    here.reload();
    expect(here.ephemerals()).toEqual([]);
  });

  it("notifies nobody of a reply who is neither named nor in its thread", async () => {
    const lead = slack.addUser();
    const { ts: thread_ts, channel = "" } = await web.chat.postMessage({ channel: lead.id, text: "DM" });
    for (const text of ["unheard", `<@${lead.id}>`]) await web.chat.postMessage({ channel, thread_ts, text });
    expect(lead.notifications().map(({ text }) => text)).toEqual(["DM", `<@${lead.id}>`]);
  });
});
