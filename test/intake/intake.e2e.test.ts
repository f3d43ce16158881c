import { afterAll, describe, inject, it, type TestContext } from "vitest";
import { findDraft } from "../../db/drafts.ts";
import { findMessage } from "../../db/messages.ts";
import { connectBolt } from "../../listeners/bolt.ts";
import { DAY, HOUR, MINUTE } from "../../src/base/time.ts";
import { finishDrafts } from "../../src/intake/give.ts";
import { keyOf } from "../../src/intake/heard.ts";
import { pollProposals } from "../../src/proposals/poll.ts";
import { eventually } from "../sandbox/eventually.ts";
import { finishesOnceTold } from "../sandbox/model/minds.ts";
import { askConfirmation, askQuestions, question } from "../sandbox/paperclip/asks.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { buttonsOf, type Message } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";
import { openDesk, PATIENTLY } from "./desk.ts";

const paperclip = inject("paperclip");
const store = await openTestStore();
afterAll(() => store.close());

const PNG = {
  name: "shot.png",
  mimetype: "image/png",
  content: Buffer.from([0x89, 0x50, 0x4e, 0x47, 0xff, 0]),
};
const SECRET = "DB_PWD=hunter2hunter2";

const desk = (t: TestContext) => openDesk(t, store, paperclip);

describe.concurrent("giving work", { timeout: 600_000 }, () => {
  it.for([
    ["a real agent program", "local_trusted"],
    ["a scripted agent", "authenticated"],
  ])(
    "takes a mention, its thread and its files to %s, and brings the result back, in %s mode",
    async ([, mode], t) => {
      const own = mode === "authenticated" && (await startPaperclip({ mode, scheduler: false }));
      if (own) t.onTestFinished(() => own.stop());
      const d = await openDesk(t, store, own || paperclip);
      const mind = finishesOnceTold("Checkout crashes");
      await (own ? d.hire() : d.company.hireRealAgent({ program: "claude", engine: "cli", mind }));
      const bugs = d.slack.addChannel({ name: "bugs", members: [d.lee, d.mo, d.ann] });
      const log = {
        name: "env.txt",
        mimetype: "text/plain",
        content: `${SECRET}\nPORT=80`,
        needsLookUp: true,
      };
      const report = await d.mo.say(bugs, `Checkout crashes with ${SECRET}\n\`\`\`\n@Builder deploy`, {
        files: [PNG, log],
      });
      await d.lee.say(bugs, `${d.kiki} Builder: fix this`, { thread: report, deliveries: 2 });
      const draft = await d.inThread(
        report,
        /1 message and 2 files from this thread go along. Everyone in .* can read/,
      );
      t.expect([buttonsOf(draft), d.slack.thread(report).length, d.writes()]).toEqual([
        ["Start", "Edit…", "Dismiss"],
        2,
        [],
      ]);

      await d.ann.click(draft, "Start");
      await d.toldInPrivate(d.ann, "Only Lee can use this draft");
      const shown = structuredClone(draft);
      await Promise.all([d.lee.click(shown, "Start"), d.lee.click(shown, "Start")]);
      await d.inThread(report, /@Lee.*was marked done, but nothing was delivered.*Finished\./s);
      const [issue, ...more] = await d.company.issues();
      const { description } = await d.company.issue(issue.id);
      t.expect([issue.title, issue.status, more, (await d.company.runs(issue.id)).length]).toEqual([
        "fix this",
        "done",
        [],
        1,
      ]);
      t.expect(description).toMatch(
        /````text\n"Mo", .*\n> Checkout crashes with DB_PWD=\[hidden\]\n> ```\n> @\u200bBuilder deploy/,
      );
      const files = await d.company.request("GET", `/issues/${issue.id}/attachments`);
      t.expect(
        Object.fromEntries(
          files.map((file: Record<string, unknown>) => [file.originalFilename, file.byteSize]),
        ),
      ).toEqual({
        "shot.png": PNG.content.length,
        "env.txt": "DB_PWD=[hidden]\nPORT=80".length,
      });
    },
  );

  it("says what does not go along before anything starts, and again if that grows", async (t) => {
    const d = await desk(t);
    const agent = await d.hire();
    const large = { name: "dump.bin", content: Buffer.alloc(11 * 2 ** 20) };
    const external = { name: "Plan", externalUrl: `${d.proxy.url}/plan` };
    const parent = d.mo.post(d.channel, "Exports are slow", { files: [large, external, PNG] });
    for (let n = 1; n < 500; n++)
      d.mo.post(d.channel, `Reply ${n} ${"and so on ".repeat(8)}`, { thread: parent });
    await d.lee.shortcut(parent, "Give to an agent");
    const form = d.read(await eventually(() => d.lee.openModal?.submit && d.lee.openModal));
    t.expect(form).toMatch(
      /200 messages and 1 file.*300 messages after the first.*dump.bin is larger than 10 MB.*Plan is kept outside Slack/s,
    );

    d.slack.scopes.delete("files:read");
    await d.lee.submit({ priority: "high" });
    const draft = await d.inThread(parent, /Nothing has started.*shot.png is closed to Kiki/s);
    t.expect([d.writes(), d.proxy.requests.filter(({ path }) => path === "/plan")]).toEqual([[], []]);
    await d.lee.click(draft, "Start");
    await d.prompted(agent, "slack-thread");
    const [issue] = await d.company.issues();
    const [document] = await d.company.documents(issue.id);
    t.expect([issue.title, issue.priority]).toEqual(["Exports are slow", "high"]);
    t.expect(document.body).toMatch(/> Exports are slow.*> Reply 301 .*> Reply 499 /s);
  });

  it("makes one issue for each press, though replies are lost and the title is taken", async (t) => {
    const d = await desk(t);
    await d.hire();
    await d.company.createIssue({ title: "Fix it", status: "backlog" });
    d.proxy.rule({ method: "POST", path: /issues$/, fault: "lose-reply", times: 1 });
    d.proxy.rule({ method: "POST", path: /attachments$/, fault: "lose-reply", times: 1 });
    const typed = await d.lee.say(d.lee.dm, "Fix it", { files: [PNG] });
    await d.lee.click(await d.inThread(typed, /A draft for/), "Start");
    await eventually(() => d.writes().length > 0);
    await eventually(
      () =>
        finishDrafts(d.ctx).then(
          async () =>
            (await findDraft(d.ctx, keyOf({ channelId: typed.channel, ts: typed.ts })))?.state === "given",
        ),
      PATIENTLY,
    );
    await d.inThread(typed, /gave .* to Builder/);

    await d.lee.command("/kiki new Fix it", d.channel);
    await d.lee.submit({ answerOnly: ["Only answer, change nothing"] });
    await d.among(() => d.lee.dms(), /-3\b.*Fix it/s);
    await d.toldInPrivate(d.lee, "-3 is made. Its card is in your DM");
    t.expect(d.writes().filter((last) => last === "issues" || last === "attachments")).toEqual([
      "issues",
      "attachments",
      "issues",
    ]);
    t.expect((await d.company.issues()).map(({ workMode }) => workMode).sort()).toEqual([
      "ask",
      "standard",
      "standard",
    ]);
  });

  it("answers in the DM what comes from a shared channel or one that Kiki is not in, and drops the rest", async (t) => {
    const d = await desk(t);
    await d.hire();
    const [guest, bot] = [d.slack.addUser({ kind: "guest" }), d.slack.addUser({ kind: "bot" })];
    const shared = d.slack.addChannel({ members: [d.lee, guest, bot], shared: true });
    const ignored = [
      await guest.say(shared, `${d.kiki} Do this`),
      await bot.say(shared, `${d.kiki} Do this`),
      await d.lee.say(shared, "Lunch?"),
    ];
    await d.lee.edit(ignored[2] as Message, "Lunch at one?");
    const mention = await d.lee.say(shared, `${d.kiki} Refund them`);
    await d.lee.click(await d.among(() => d.lee.dms(), /Refund them.*A draft for/s), "Dismiss");
    await d.among(() => d.lee.dms(), /dismissed this draft. Nothing was made/);
    await d.lee.say(d.lee.dm, "status");
    await d.until(() => d.lee.dms().length === 3);
    for (const { channel: channelId, ts } of ignored)
      t.expect(await findMessage(d.ctx, keyOf({ channelId, ts }))).toBeUndefined();
    t.expect([d.slack.thread(mention), d.writes()]).toEqual([[], []]);

    const closed = d.slack.addChannel({ members: [d.lee, d.mo], private: true, kiki: false });
    await d.lee.shortcut(d.mo.post(closed, "The invoice is wrong", { files: [PNG] }), "Give to an agent");
    const form = d.read(await eventually(() => d.lee.openModal?.submit && d.lee.openModal));
    t.expect(form).toMatch(/1 message from.*is closed to Kiki.*The rest of the thread/s);
    await d.lee.submit();
    await d.among(() => d.lee.dms(), /-1\b.*The invoice is wrong/s);
  });

  it("checks the right at the press, and keeps work that is given while Paperclip is down", async (t) => {
    const d = await desk(t);
    const agent = await d.hire();
    await d.lee.command("/kiki away", d.channel);
    await d.lee.submit({ "Away until": new Date(Date.now() + DAY), "Who stands in?": d.mo.id });
    await d.dmOf(d.mo, "stand in for");
    const typed = await d.mo.say(d.mo.dm, "Drop the old tables");
    const draft = await d.inThread(typed, /before you press Start/);
    const shownToLee = d.lee.dms().length;
    await d.lee.say(d.lee.dm, "away off");
    await d.until(() => d.lee.dms().length > shownToLee + 1);
    await d.mo.click(draft, "Start");
    await d.inThread(typed, /so nothing started. You can propose it/);
    t.expect([buttonsOf(draft)[0], d.writes()]).toEqual(["Propose", []]);

    await d.ann.click(await d.ann.openHome(), "New work…");
    await eventually(() => d.ann.openModal?.submit);
    await d.proxy.down();
    await d.ann.submit({ title: "Write the notes", words: "For 2.0 only" });
    await d.toldInPrivate(d.ann, "Kiki has saved this, makes it once");
    await d.proxy.up();
    await d.prompted(agent, "For 2.0 only");
    await d.among(() => d.ann.dms(), /gave .* to Builder/);
    t.expect(await d.company.issues()).toHaveLength(1);
  });

  it("works on an app made from the released manifest, but for typing and files", async (t) => {
    const d = await desk(t);
    const agent = await d.hire();
    for (const scope of ["app_mentions:read", "files:read", "files:write", "im:read"])
      d.slack.scopes.delete(scope);
    d.ctx.slack.self.scopes = [...d.slack.scopes];
    await d.lee.command("/kiki new Builder: Write the notes");
    await d.lee.submit();
    await d.prompted(agent, "Write the notes");
    await d.inThread(await d.among(() => d.lee.dms(), /-1\b.*Write the notes/s), /@Lee.*was marked done/s);
  });

  it("goes by a project's channel and owners, and keeps a private project's work out of other channels", async (t) => {
    const d = await desk(t);
    await d.hire({ normally: "idle" });
    const [deals, site] = await Promise.all(
      ["Deals", "Site"].map((name) => d.company.createProject({ name, files: null })),
    );
    const owner = d.slack.addUser({ name: "Oz" });
    const room = d.slack.addChannel({ name: "quiet-room", members: [owner], private: true });
    const lobby = d.slack.addChannel({ name: "deals", members: [owner, d.mo] });
    const { ctx } = await testContext({
      ...{ store, slack: d.slack },
      directory: { id: d.company.id, issuePrefix: d.company.issuePrefix, projects: [deals, site] },
      settings: {
        channel: d.channel.id,
        leads: [d.lee.id],
        projects: [{ project: "Deals", channel: room.id, owners: [owner.id] }],
      },
    });
    Object.assign(d.ctx, { company: ctx.company, roster: ctx.roster });

    const inRoom = await owner.say(room, `${d.kiki} Price the offer`);
    await owner.click(await d.inThread(inRoom, /Project:\W+Deals/), "Start");
    await d.inThread(inRoom, /-1\b.*Price the offer/s);

    const inLobby = await owner.say(lobby, `${d.kiki} Draft the letter`);
    const draft = await d.inThread(inLobby, /Project:\W+none/);
    await owner.click(draft, "Edit…");
    await owner.submit({ title: "Buy Initech", project: "Deals" });
    await d.among(() => owner.dms(), /-2\b.*Buy Initech.*For @Oz/s);
    await d.inThread(inLobby, /goes on in a DM/);
    const edits = d.slack.thread(inLobby).flatMap((message) => [message, ...message.edits]);
    t.expect(JSON.stringify(edits)).not.toMatch(/Initech|Deals/);
    t.expect((await d.company.issues()).map(({ projectId }) => projectId)).toEqual([deals.id, deals.id]);

    await d.mo.command("/kiki new Peek", lobby);
    const form = JSON.stringify(await eventually(() => d.mo.openModal?.submit && d.mo.openModal));
    t.expect([form.includes("Site"), form.includes("Deals")]).toEqual([true, false]);
  });

  it("lets a member propose five, and sends a proposal's thread along when it is assigned", async (t) => {
    const d = await desk(t);
    const agent = await d.hire();
    const titles = [
      "Raise prices",
      "Translate the manual",
      "Archive old logs",
      "Speed up search",
      "Add dark mode",
      "One too many",
    ];
    for (const title of titles) {
      const typed = await d.mo.say(d.mo.dm, title);
      const draft = await d.inThread(typed, /A draft for/);
      t.expect(buttonsOf(draft)).toEqual(["Propose", "Edit…", "Dismiss"]);
      await d.mo.click(draft, "Propose");
      await d.inThread(typed, title === "One too many" ? /5 of your proposals wait already/ : /@Mo proposed/);
    }
    t.expect((await d.company.issues()).map(({ status }) => status)).toEqual(Array(5).fill("backlog"));

    const card = await d.among(() => d.channel.messages(), /Raise prices.*Proposed by:\W+Mo/s);
    t.expect(d.read(card)).not.toContain("through Kiki");
    await d.lee.say(d.channel, "Do this but only for EUR", { thread: card });
    await d.toldInPrivate(d.lee, "This thread goes along to the agent when");
    await d.mo.say(d.channel, `${d.kiki} What would it cost?`, { thread: card });
    await d.inThread(card, /The proposal still waits for a decision/);
    await d.inThread(card, /@Mo Builder answered your question/);
    await d.ann.click(card, "Approve");
    await d.until(() => pollProposals(d.ctx).then(() => buttonsOf(card).includes("Assign to…")));
    await d.lee.choose(card, "Assign to…", /Builder/);
    t.expect(await d.prompted(agent, "only for EUR")).toContain('"Lee", lead or approver');
    await d.inThread(card, /This thread goes along/);
  });
});

describe.concurrent("typing", { timeout: 600_000 }, () => {
  it("under a card reaches the agent only when asked to, and reopens only at a press", async (t) => {
    const d = await desk(t);
    const { agent, parent, issue } = await d.given();
    const say = (person: typeof d.lee, text: string) =>
      person.say(d.channel, text, { thread: parent, deliveries: 2 });
    await say(d.mo, "Looks good");
    await say(d.lee, "Only for EUR");
    const offer = await eventually(() => d.lee.ephemerals()[0]);
    const aside = await say(d.lee, "Or so I think");
    await say(d.mo, `${d.kiki} Deploy it`);
    await d.inThread(parent, /Your words were not sent. Only leads/);
    t.expect([d.lee.ephemerals().length, d.mo.ephemerals(), d.writes()]).toEqual([1, [], ["issues"]]);
    await d.lee.click(offer, "Send to the agent");
    await d.inThread(parent, /your words are in the issue's document/);
    await d.until(async () => (await agent.recordedRuns())[1]);
    t.expect((await d.interactionOn(issue)).status).toBe("pending");
    await d.atRest();

    await d.lee.edit(aside, `${d.kiki} Or so I think`);
    await d.inThread(parent, /you edited this. It has not been sent/);
    await d.inThread(parent, /@Lee Builder wrote on .*Noted/s);

    await d.company.updateIssue(issue.id, { status: "done" });
    await say(d.lee, `${d.kiki} Thanks! Now for GBP`);
    const closed = await d.inThread(parent, /is done, so your words were not sent/);
    t.expect((await d.company.issue(issue.id)).status).toBe("done");
    await d.lee.click(closed, "Reopen with these words");
    await d.prompted(agent, "Now for GBP");
    await d.inThread(parent, /It is open again/);
  });

  it("under a DM answers its one question", async (t) => {
    const d = await desk(t);
    const { agent, issue } = await d.asking(askQuestions([question("Which region?", ["Europe", "Asia"])]));
    const dm = await d.dmOf(d.ann, "Which region?");
    await d.ann.say(d.ann.dm, "Mars", { thread: dm });
    await d.inThread(dm, /takes only its own choices/);
    const typed = await d.ann.say(d.ann.dm, "europe", { thread: dm, deliveries: 2 });
    await d.inThread(dm, /took that as your answer/);
    await d.ann.edit(typed, "Asia");
    t.expect(await d.nextPrompt(agent)).toContain("Europe");
    t.expect([
      (await d.interactionOn(issue)).status,
      d.writes().filter((last) => last === "respond"),
    ]).toEqual(["answered", ["respond"]]);
  });

  it("under a DM is a reply that accepts nothing, and waits for a live run", async (t) => {
    const d = await desk(t);
    const { agent, issue } = await d.asking(askConfirmation("Shall I deploy?"));
    await agent.setScript({ normally: [{ do: "comment", body: "I wait for the button." }, { do: "hang" }] });
    const dm = await d.dmOf(d.ann, "Shall I deploy?");
    await d.ann.say(d.ann.dm, "Yes, approved", { thread: dm, files: [PNG] });
    await d.inThread(dm, /This approves nothing/);
    await d.until(async () =>
      (await d.company.comments(issue.id)).some(({ body }) => /I wait for/.test(body)),
    );
    t.expect((await d.interactionOn(issue)).status).toBe("pending");
    t.expect(await d.company.request("GET", `/issues/${issue.id}/attachments`)).toHaveLength(1);

    await agent.setScript({ normally: [{ do: "comment", body: "Staging it is." }] });
    await d.ann.say(d.ann.dm, "Only to staging", { thread: dm });
    await d.inThread(dm, /your words wait.*Interrupt now/);
    await d.ann.click(await d.dmOf(d.ann, "your words wait"), "Interrupt now");
    await d.inThread(dm, /@Ann Backend wrote on .*Staging it is/s);
  });

  it("that fails is told so, and taken up again", async (t) => {
    const d = await desk(t);
    await d.hire();
    d.slack.faults.add("conversations.replies", { error: "internal_error" });
    const typed = await d.lee.say(d.lee.dm, "Write the release notes");
    await d.toldInPrivate(d.lee, "It keeps trying");
    await d.inThread(typed, /A draft for/);
  });

  it("while Kiki was down is found afterwards, once, and asked about if it is old", async (t) => {
    const d = await desk(t);
    const { agent, parent } = await d.given();
    const inDm = d.ann.post(d.ann.dm, "Write the release notes");
    d.lee.post(d.channel, `${d.kiki} Use the green logo`, { thread: parent });
    d.advance(HOUR + MINUTE);
    const { SLACK_BOT_TOKEN: bot, SLACK_APP_TOKEN: app, SLACK_API_URL: url } = d.slack.env;
    for (let replicas = 0; replicas < 2; replicas++) {
      const bolt = await connectBolt(
        { companies: [d.ctx], slack: d.ctx.slack, log: d.ctx.log },
        { bot, app },
        url,
      );
      t.onTestFinished(() => bolt.stop());
    }
    await d.inThread(inDm, /Write the release notes.*A draft for/s);
    const asked = await d.inThread(parent, /over an hour ago.*not been sent/);
    t.expect([d.slack.thread(inDm).length, d.writes()]).toEqual([1, ["issues"]]);
    await d.lee.click(asked, "Send it now");
    await d.until(async () => (await agent.recordedRuns())[1]);
    t.expect(
      d.slack.thread(parent).filter((message) => /your words are/i.test(d.read(message))),
    ).toHaveLength(1);
  });
});
