import { afterAll, describe, it, type TestContext } from "vitest";
import { addVersion, latestVersions } from "../../db/directives/profiles.ts";
import { DAY, MINUTE } from "../../src/base/time.ts";
import type { CompanyContext } from "../../src/context.ts";
import { composeDirectives } from "../../src/directives/compose.ts";
import { learnCommand, learnFrom, learnIfDue, learningLock } from "../../src/directives/learn.ts";
import { diffMessage } from "../../src/directives/profile/diff-message.ts";
import type { Profile } from "../../src/directives/profile/profile.ts";
import { currentProfile } from "../../src/directives/profile/versions.ts";
import { profileView, setEntryState } from "../../src/directives/profile/view.ts";
import { adopt, dismiss, editOrRemove, saveRuleForm } from "../../src/directives/rules/decide.ts";
import { listRules, rulesWaitingFor } from "../../src/directives/rules/rule.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { postOnce } from "../../src/slack/outbox.ts";
import { upgradeCompany } from "../../src/upgrade/upgrade.ts";
import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, referencesOf, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";
import { press } from "../support/press.ts";
import { candidate, findings, language, office } from "./patterns.ts";

const [store, otherStore] = [await openTestStore(), await openTestStore()];
afterAll(() => Promise.all([store.close(), otherStore.close()]));

const fridays = candidate("We never deploy on Fridays.");
const reviews = candidate("Every change needs a review.");

async function setUp({ onTestFinished }: TestContext) {
  const slack = await startSlack();
  onTestFinished(() => slack.stop());
  const [ann, bob] = [slack.addUser(), slack.addUser()];
  const ops = slack.addChannel({ name: "agent-ops", members: [ann, bob] });
  const board = slack.addChannel({ name: "board", private: true, members: [ann] });
  const settings = { channel: ops.id, leads: [ann.id, bob.id] };
  const kiki = await testContext({ store, slack, settings });
  const secret = candidate("We never mention the merger.", {
    channelId: board.id,
    channel: "board",
    private: true,
  });
  const cards = () => ops.messages().filter((message) => /rule\?|for the agents/.test(message.text ?? ""));

  /** The same company, started on the other database. */
  async function elsewhere() {
    const other = await testContext({
      store: otherStore,
      slack,
      settings,
      directory: { id: kiki.ctx.company.id },
    });
    await adoptMessages(other.ctx);
    await upgradeCompany(other.ctx);
    return other;
  }
  return { ...kiki, slack, ann, bob, ops, board, secret, cards, elsewhere };
}

const adoptedTexts = async (ctx: CompanyContext) =>
  (await listRules(ctx, "adopted")).map(({ text }) => text).sort();

describe.concurrent("rule cards", () => {
  it("offers the best five once, with a link to the source, and the next when one is decided", async (t) => {
    const { ctx, deliver, cards, ann, slack } = await setUp(t);
    const first = candidate("Always tell <!channel> & <https://example.test|me>.", {
      threadTs: "1767500000.000100",
    });
    const found = findings([], [first, ...[1, 2, 3, 4, 5].map((n) => candidate(`Never touch server ${n}.`))]);
    t.expect(await learnFrom(ctx, found, "slack")).toMatchObject({ offered: 5, heldBack: 1 });
    t.expect(await learnFrom(ctx, found, "slack")).toMatchObject({ offered: 0, heldBack: 1, version: 0 });
    await dismiss(press(ctx, ann, candidate("Never touch server 1.").key));
    t.expect(await learnFrom(ctx, found, "slack")).toMatchObject({ offered: 1, heldBack: 0 });
    await deliver();

    const [card] = cards();
    t.expect(cards()).toHaveLength(6);
    t.expect(card && shownText(card)).toContain(first.text);
    t.expect(card && referencesOf(card)).toEqual([
      t.expect.stringContaining("/archives/C0ENG/p1767600000000100?thread_ts=1767500000.000100"),
    ]);
    t.expect(await adoptedTexts(ctx)).toEqual([]);
    t.expect(slack.refusals).toEqual([]);
  });

  it("lets the first decision stand, and never offers a dismissed, removed or reworded rule again", async (t) => {
    const { ctx, ann, bob } = await setUp(t);
    await learnFrom(ctx, findings([], [fridays, reviews]), "slack");
    const answers = await Promise.all([
      dismiss(press(ctx, ann, fridays.key)),
      dismiss(press(ctx, bob, fridays.key)),
    ]);
    t.expect(answers.filter(Boolean)).toEqual([t.expect.stringContaining("decided already")]);
    t.expect(await adopt(press(ctx, bob, fridays.key))).toContain("Dismissed by");
    t.expect(
      await saveRuleForm(press(ctx, bob, { key: fridays.key }, { answers: { text: "Late edit." } })),
    ).toMatchObject({ text: t.expect.stringContaining("Dismissed by"), typed: ["Late edit."] });

    const answersOfForm = { text: "Every change needs two reviews.", role: "qa" };
    await saveRuleForm(press(ctx, ann, { key: reviews.key }, { answers: answersOfForm }));
    t.expect(await listRules(ctx, "adopted")).toMatchObject([answersOfForm]);
    await editOrRemove(press(ctx, bob, reviews.key, { choice: "remove" }));

    const again = [candidate("we NEVER deploy on fridays!"), reviews, candidate(answersOfForm.text)];
    t.expect(await learnFrom(ctx, findings([], again), "slack")).toMatchObject({ offered: 0 });
    t.expect(await adoptedTexts(ctx)).toEqual([]);
  });

  it("shows a private channel's rule only to approvers who are in it, also once adopted", async (t) => {
    const { ctx, deliver, ann, bob, ops, secret } = await setUp(t);
    const unknownChannel = candidate("Never say why.", { channelId: "C0GONE", private: true });
    t.expect(await learnFrom(ctx, findings([], [secret, unknownChannel]), "export")).toMatchObject({
      offered: 1,
      unseen: 1,
    });
    t.expect(await rulesWaitingFor(ctx, ann.id)).toMatchObject([{ text: secret.text }]);
    t.expect(await rulesWaitingFor(ctx, bob.id)).toEqual([]);
    await t.expect(adopt(press(ctx, bob, secret.key))).rejects.toThrow("private channel");
    await deliver();
    await adopt(press(ctx, ann, secret.key));
    await deliver();

    t.expect(ann.dms().map((message) => shownText(message))).toEqual([
      t.expect.stringMatching(/merger.*Adopted for all agents/s),
    ]);
    t.expect(JSON.stringify(await profileView(ctx, ann.id))).toContain("merger");
    t.expect(ops.messages().map((message) => shownText(message))).toEqual([
      t.expect.stringContaining("a rule from a private channel"),
    ]);
    t.expect(JSON.stringify([ops.messages(), bob.dms(), await profileView(ctx, bob.id)])).not.toMatch(
      /merger|board/,
    );
  });

  it("offers the channels' purposes as one card, and later only those of new channels", async (t) => {
    const { ctx, deliver, ops, ann } = await setUp(t);
    const about = (...names: string[]) => ({
      ...findings([]),
      purposes: names.map((channel) => ({
        channel,
        text: `Anything about ${channel}, ${"and more ".repeat(12)}`,
      })),
    });
    const decideOpen = async (decide: typeof adopt) =>
      decide(press(ctx, ann, (await listRules(ctx, "offered"))[0]?.key ?? ""));
    t.expect(await learnFrom(ctx, about("billing", "search"), "slack")).toMatchObject({ offered: 1 });
    t.expect(await learnFrom(ctx, about("billing", "search", "mail"), "slack")).toMatchObject({ offered: 0 });
    await deliver();
    t.expect(ops.messages().map((message) => shownText(message))).toEqual([
      t.expect.stringMatching(/#billing: Anything about billing.*#search: Anything/),
    ]);
    await decideOpen(adopt);
    t.expect(
      composeDirectives([], await listRules(ctx, "adopted"), { role: "qa", hasReports: false }).text,
    ).toMatch(/#search: [^…]*”$/);
    await learnFrom(ctx, about("billing", "search", "mail"), "slack");
    t.expect(await listRules(ctx, "offered")).toMatchObject([{ channels: ["mail"] }]);
    await decideOpen(dismiss);
    t.expect(await learnFrom(ctx, about("mail", "maps"), "slack")).toMatchObject({ offered: 0 });
  });

  it("cleans what a person types, and refuses a rule for which there is no room", async (t) => {
    const { ctx, ann } = await setUp(t);
    const add = (text: string) => saveRuleForm(press(ctx, ann, null, { answers: { text, role: "all" } }));
    await add("  Log in with\n password: hunter2!x\u200b ");
    t.expect(await adoptedTexts(ctx)).toEqual(["Log in with password: [redacted]"]);
    await t.expect(add(" \u200b ")).rejects.toThrow("needs some words");
    await t.expect(add("Too long. ".repeat(30))).rejects.toThrow("Shorten it to 240 characters. It has 299.");
    for (let n = 1; n <= 7; n++) await add(`Rule ${n} ${"is long ".repeat(28)}`);
    await t.expect(add(`Rule 8 ${"is long ".repeat(28)}`)).rejects.toThrow("no room");
    t.expect(await adoptedTexts(ctx)).toHaveLength(8);
  });
});

describe.concurrent("the profile", () => {
  it("gets a version and a diff for each change, and neither for the same findings", async (t) => {
    const { ctx, deliver, ops } = await setUp(t);
    for (const patterns of [office, office, [language("nl")]])
      await learnFrom(ctx, findings(patterns), "slack");
    await deliver();
    t.expect((await latestVersions(ctx, 9)).map(({ version }) => version)).toEqual([2, 1]);
    t.expect(ops.messages().map((message) => shownText(message))).toEqual([
      t.expect.stringContaining("New: The team writes in German."),
      t.expect.stringMatching(/version 2\)\n• Changed: The team writes in Dutch\.\nAgents/),
    ]);
  });

  it("comes back from Slack on an empty database, with every decision", async (t) => {
    const { ctx, deliver, ann, ops, secret, elsewhere } = await setUp(t);
    const open = candidate("Always write tests.");
    const found = findings(office, [fridays, reviews, secret, open]);
    await learnFrom(ctx, found, "export");
    await adopt(press(ctx, ann, fridays.key, { choice: "engineer" }));
    await adopt(press(ctx, ann, secret.key));
    await dismiss(press(ctx, ann, reviews.key));
    await setEntryState(press(ctx, ann, "tools", { choice: "removed tools:linear" }));
    await deliver();
    const posted = ops.messages().length;

    const other = await elsewhere();
    t.expect(await currentProfile(other.ctx)).toEqual(await currentProfile(ctx));
    t.expect(await listRules(other.ctx)).toEqual(await listRules(ctx));
    t.expect(await learnFrom(other.ctx, found, "export")).toMatchObject({ offered: 0, changes: [] });
    await other.deliver();
    t.expect([ops.messages().length, ann.dms().length]).toEqual([posted, 1]);

    await dismiss(press(other.ctx, ann, open.key));
    await other.deliver();
    t.expect(ops.messages().flatMap(buttonsOf)).toEqual([]);
  });

  it("catches up on an old backup that still holds cards as open", async (t) => {
    const { ctx, deliver, ann, elsewhere } = await setUp(t);
    await learnFrom(ctx, findings(office, [fridays, reviews]), "slack");
    await deliver();
    await currentProfile((await elsewhere()).ctx);
    await dismiss(press(ctx, ann, reviews.key));
    await deliver();
    const afterDismissal = await elsewhere();
    await currentProfile(afterDismissal.ctx);
    t.expect(await rulesWaitingFor(afterDismissal.ctx, ann.id)).toMatchObject([{ text: fridays.text }]);

    await adopt(press(ctx, ann, fridays.key));
    await deliver();

    const restored = await elsewhere();
    t.expect(await currentProfile(restored.ctx)).toMatchObject({ version: 2 });
    t.expect(await adoptedTexts(restored.ctx)).toEqual([fridays.text]);
  });

  it("of format 1 loses its glossary and topics, and keeps what was pinned as rules, also from Slack", async (t) => {
    const { ctx, deliver, ops, elsewhere } = await setUp(t);
    const { support, period } = language("de");
    const entry = (state: string, kind: string, item: object) => ({
      state,
      source: "slack",
      pattern: { kind, value: [{ ...item, support }], support, period },
    });
    const entries = [
      entry("pinned", "glossary", { term: "Skyhook", channel: "eng" }),
      entry("learned", "glossary", { term: "Group" }),
      entry("removed", "channel_topics", { channel: "random", terms: ["archive"] }),
      entry("pinned", "channel_topics", { channel: "pay", terms: ["invoice", "refund"] }),
      { state: "learned", source: "slack", pattern: language("de") },
    ];
    const first = {
      version: 1,
      at: ctx.now(),
      actor: "kiki",
      changes: [],
      profile: { entries, withdrawn: false } as Profile,
    };
    await addVersion(ctx, first);
    await postOnce(ctx, "profile:1", diffMessage(first));
    await deliver();
    await upgradeCompany(ctx);

    const rules = [
      "In Slack, #pay is about invoice and refund.",
      "Skyhook is one of the team's own terms, used in #eng.",
    ];
    t.expect((await currentProfile(ctx)).profile.entries).toEqual(entries.slice(-1));
    t.expect(JSON.stringify(await latestVersions(ctx, 1))).not.toContain("Group");
    await deliver();
    t.expect([await adoptedTexts(ctx), ops.messages().length]).toEqual([rules, 1]);

    await learnFrom(ctx, findings([language("nl")]), "slack");
    await deliver();
    const other = await elsewhere();
    t.expect(await currentProfile(other.ctx)).toEqual(await currentProfile(ctx));
    t.expect(await adoptedTexts(other.ctx)).toEqual(rules);
  });

  it("tells a team once that Kiki finds no rules in its language", async (t) => {
    const { ctx, deliver, advance, ann, ops } = await setUp(t);
    ann.post(ops, "Nunca desplegamos los viernes, porque no queremos trabajar el fin de semana.");
    for (const _ of [1, 2]) {
      await learnIfDue(ctx);
      advance(DAY);
    }
    await deliver();
    t.expect(
      ops
        .messages()
        .filter(({ bot_id }) => bot_id)
        .map((message) => shownText(message)),
    ).toEqual([
      t.expect.stringMatching(
        /in Spanish, but .* only in English, German and Dutch.*Make this a rule.*signals\.reader/,
      ),
    ]);
  });

  it("is learned once a day, and again soon after a failure", async (t) => {
    const { ctx, slack, advance, logs } = await setUp(t);
    const runs = () => logs.filter(({ msg }) => msg === "Learned from Slack").length;
    const fault = slack.faults.add("users.list", { error: "fatal_error" }, { times: 9 });
    await t.expect(learnIfDue(ctx)).rejects.toThrow("fatal_error");
    fault.clear();
    for (const [wait, expected] of [
      [0, 0],
      [5 * MINUTE, 1],
      [DAY / 2, 1],
      [DAY / 2, 2],
    ] as const) {
      advance(wait);
      await learnIfDue(ctx);
      t.expect(runs()).toBe(expected);
    }
  });

  it("sends the result of a long /kiki learn as a DM", async (t) => {
    const { ctx, deliver, ann } = await setUp(t);
    const answer = await ctx.locks.exclusive(learningLock(ctx), () =>
      learnCommand({ ctx, userId: ann.id, args: "" }),
    );
    t.expect(answer).toContain("still reading");
    const dm = await eventually(() => deliver().then(() => ann.dms()[0]));
    t.expect(shownText(dm)).toContain("Learned from 0 messages");
  });
});
