import { afterAll, afterEach, expect, it, vi } from "vitest";
import { z } from "zod";
import { Locks } from "../../db/locks.ts";
import { pressesSavedBefore } from "../../db/presses.ts";
import { Router } from "../../listeners/router.ts";
import { UserError } from "../../src/base/errors.ts";
import { DAY, HOUR, later, MINUTE } from "../../src/base/time.ts";
import { type Block, input, linkButton, option, section } from "../../src/slack/blocks.ts";
import { buttonRow, Control, MAKE_RULE, type Press } from "../../src/slack/controls.ts";
import { postOnce } from "../../src/slack/outbox.ts";
import { readAll } from "../../src/slack/read-all.ts";
import { eventually } from "../sandbox/eventually.ts";
import { connectBolt } from "../sandbox/slack/bolt-harness.ts";
import { buttonsOf, type Message, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";

const [store, slack] = await Promise.all([openTestStore(), startSlack({ triggerMs: 60_000 })]);
afterAll(() => Promise.all([store.close(), slack.stop()]));
afterEach(() => void vi.restoreAllMocks());

const button = new Control("test_button", "change", z.string());
const form = new Control("test_form", "change", z.string());
const reader = new Control("test_reader", "read", z.string());
const note = input("note", "Note", { type: "plain_text_input", multiline: true });

/** A company of its own, served by Kiki's listener with the test's handlers. */
async function setUp(register: (on: Router) => void) {
  const lead = slack.addUser();
  const channel = slack.addChannel({ members: [lead] });
  const kit = await testContext({ store, slack, settings: { channel: channel.name, leads: lead.id } });
  const { ctx } = kit;
  const kiki = { companies: [ctx], slack: ctx.slack, log: ctx.log };
  let router: Router | undefined;
  await connectBolt(slack, (app) => {
    router = new Router(app, kiki);
    register(router);
  });
  async function post(...blocks: Block[]): Promise<Message> {
    await postOnce(ctx, `test:${channel.messages().length}`, { text: "A message", blocks });
    await kit.deliver();
    return channel.messages().at(-1) as Message;
  }
  const row = (noticeKey?: string) => buttonRow([button.button(ctx.company.id, "Go", "v")], { noticeKey });
  const saved = () => pressesSavedBefore(ctx, later(ctx.now(), DAY));
  return { ...kit, kiki, lead, channel, post, row, saved, presses: (router as Router).presses };
}

const opensForm = (on: Router, ...blocks: Block[]) =>
  on.control(button, async ({ ctx, value, openForm }) => {
    await openForm(form.form(ctx.company.id, value, { title: "Form", submit: "Send", blocks }));
  });

it("gives a form's handler every kind of answer, and the notice on which it was opened", async () => {
  const options = ["a", "b", "c"].map((name) => option(name.toUpperCase(), name));
  const got: Press<string>[] = [];
  const { lead, post, row } = await setUp((on) => {
    opensForm(
      on,
      note,
      input("radio", "Radio", { type: "radio_buttons", options }),
      input("boxes", "Boxes", { type: "checkboxes", options }),
      input("multi", "Multi", { type: "multi_static_select", options }, { optional: true }),
      input("who", "Who", { type: "users_select" }),
      input("day", "Day", { type: "datepicker" }),
      input("time", "Time", { type: "timepicker" }),
      input("at", "At", { type: "datetimepicker" }),
      input("sum", "Sum", { type: "number_input", is_decimal_allowed: true }),
    );
    on.control(form, async (press) => void got.push(press));
  });
  const typed = { note: "one\ntwo", who: lead.id, day: "2027-01-04", time: "09:30", sum: "12.5" };
  await lead.click(await post(row("stall:1")), "Go");
  await lead.submit({ ...typed, radio: "B", boxes: ["A", "C"], at: new Date("2027-01-04T09:30Z") });

  expect(await eventually(() => got[0])).toMatchObject({
    value: "v",
    noticeKey: "stall:1",
    answers: { ...typed, radio: "b", at: "2027-01-04T09:30:00.000Z" },
    selections: { boxes: ["a", "c"], multi: [] },
  });
});

it("serves several buttons of one control, on the row and in its ⋯ menu", async () => {
  const { ctx, lead, post } = await setUp((on) =>
    on.control(button, async ({ value, noticeKey }) => `${value} of ${noticeKey}`),
  );
  const buttons = ["one", "two", "three"].map((name) => button.button(ctx.company.id, name, name));
  const link = linkButton("Open", "https://paperclip.test/");
  const message = await post(buttonRow([...buttons, link], { noticeKey: "request:1", shown: 2 }));

  expect(shownText(message)).toBe("[one] [two] [⋯]");
  await (await lead.click(message, "two")).reply("two of request:1");
  await (await lead.click(message, "three")).reply("three of request:1");
  expect((await lead.click(message, "Open")).replies).toEqual([]);
  await (await slack.addUser().click(message, "three")).reply("Only leads and approvers");
});

it("keeps a form open while its check objects, or while it cannot be saved", async () => {
  const got: unknown[] = [];
  const { ctx, lead, post, row } = await setUp((on) => {
    opensForm(on, note);
    on.control(
      form,
      async ({ answers }) => void got.push(answers.note),
      ({ answers }) => (answers.note === "?" ? { note: "Say more." } : undefined),
    );
  });
  await lead.click(await post(row()), "Go");
  expect((await lead.submit({ note: "?" })).errors).toEqual({ note: "Say more." });

  vi.spyOn(ctx.db, "insert").mockImplementationOnce(() => {
    throw new Error("The database is down");
  });
  expect((await lead.submit({ note: "Use blue" })).errors?.note).toContain("Your text is still here");
  expect(lead.openModal).toBeDefined();

  await lead.submit({ note: "Use blue" });
  await eventually(() => expect(got).toEqual(["Use blue"]));
});

it("gives back all the text of a form that failed in a DM, which outlasts an outage and a reload", async () => {
  const more = ["second", "third"].map((name) => input(name, name, { type: "plain_text_input" }));
  const { lead, post, row, deliver, advance } = await setUp((on) => {
    opensForm(on, note, ...more);
    on.control(form, () => Promise.reject(new UserError("That issue is closed.")));
  });
  await lead.click(await post(row()), "Go");
  slack.faults.add("chat.postMessage", { error: "ratelimited" });
  const typed = { note: "Use <blue>", second: "青".repeat(3000), third: "緑".repeat(3000) };
  await lead.submit(typed);
  expect(shownText(await eventually(() => lead.ephemerals()[0]))).toMatch(/is closed.*in your DM/s);
  lead.reload();
  await deliver();
  advance(MINUTE);
  await deliver();
  const dms = lead.dms().map((dm) => shownText(dm));
  expect(dms).toContain("Your form *Form*\nThat issue is closed.\nWhat you wrote:\nUse <blue>");
  expect(dms).toEqual(expect.arrayContaining([typed.second, typed.third]));
});

it("lets a choice that was refused be made again", async () => {
  const handle = vi.fn(async () => "Try again.");
  const { ctx, lead, post, deliver } = await setUp((on) => on.control(button, handle));
  const message = await post(button.selectRow(ctx.company.id, "Pick…", "v", [option("A", "a")]));
  await lead.choose(message, "Pick…", "A");
  await eventually(() => deliver().then(() => message.edits.length > 0));
  await lead.choose(message, "Pick…", "A");
  await eventually(() => handle.mock.calls.length === 2);
});

it("answers in the thread in which a button was pressed or its form opened", async () => {
  const { ctx, lead, post, row, deliver } = await setUp((on) => {
    opensForm(on, note);
    on.control(form, async () => "Sent.");
  });
  const parent = await post(row());
  await postOnce(ctx, "reply", { text: "A reply", blocks: [row()] }, { threadOf: "test:0" });
  await deliver();
  const [reply] = slack.thread(parent) as [Message];
  const stranger = slack.addUser();
  slack.workspace.channels.get(parent.channel)?.members.add(stranger.id);
  await stranger.click(reply, "Go");
  await lead.click(reply, "Go");
  await lead.submit({ note: "Use blue" });
  for (const person of [stranger, lead])
    expect((await eventually(() => person.ephemerals()[0])).thread_ts).toBe(parent.ts);
});

it("gives that text back after a crash on the way to Slack, without handling the form again", async () => {
  const handle = vi.fn(() => Promise.reject(new UserError("That issue is closed.")));
  const { ctx, lead, post, row, presses, advance, deliver, saved } = await setUp((on) => {
    opensForm(on, note);
    on.control(form, handle);
  });
  await lead.click(await post(row()), "Go");
  await lead.modal();
  const call = vi.spyOn(ctx.slack.api, "call").mockReturnValueOnce(new Promise(() => {}));
  await lead.submit({ note: "Use blue" });
  await eventually(() => call.mock.calls.some(([method]) => method === "chat.postEphemeral"));

  // The next process has none of this one's locks.
  ctx.locks = new Locks();
  advance(MINUTE);
  await presses.finishInterrupted();
  await deliver();
  expect(lead.dms().map((dm) => shownText(dm))).toEqual([expect.stringMatching(/is closed.*Use blue/s)]);
  expect(handle).toHaveBeenCalledOnce();
  expect(await saved()).toEqual([]);
});

/** The state that a process leaves when it dies in a handler: the press is saved, and nobody holds its lock. */
async function interrupted() {
  const ids: string[] = [];
  const kit = await setUp((on) => on.control(button, async ({ id }) => void ids.push(id)));
  const message = await kit.post(kit.row());
  vi.spyOn(kit.ctx.db, "delete").mockImplementationOnce(() => {
    throw new Error("The database is down");
  });
  await (await kit.lead.click(message, "Go")).reply("no need to press again");
  return { ...kit, ids };
}

it("finishes an interrupted press once, under the same id, and says so", async () => {
  const { lead, ids, presses, advance, saved, deliver } = await interrupted();
  advance(MINUTE);
  await Promise.all([presses.finishInterrupted(), presses.finishInterrupted()]);
  await deliver();

  expect(ids).toEqual([ids[0], ids[0]]);
  expect(lead.dms().map((dm) => shownText(dm))).toEqual([expect.stringContaining("you pressed *Go*")]);
  expect(await saved()).toEqual([]);
});

it("does not act on a press from hours ago, as a restored backup may hold", async () => {
  const { lead, ids, presses, advance, deliver } = await interrupted();
  advance(2 * HOUR);
  await presses.finishInterrupted();
  await deliver();
  expect(ids).toHaveLength(1);
  expect(shownText(lead.dms()[0] as Message)).toContain("too long ago");
});

it("leaves a press alone that is still being handled", async () => {
  const releases: (() => void)[] = [];
  const { lead, post, row, presses, advance, saved } = await setUp((on) =>
    on.control(button, () => new Promise((resolve) => releases.push(() => resolve("Done.")))),
  );
  const click = await lead.click(await post(row()), "Go");
  await eventually(() => releases[0]);
  advance(MINUTE);
  await presses.finishInterrupted();
  expect([releases.length, (await saved()).length]).toEqual([1, 1]);
  releases[0]?.();
  await click.reply("Done.");
});

it("shows a long text whole, page by page", async () => {
  const steps = Array.from({ length: 600 }, (_, index) => `Step ${index} of the plan is rather long.`);
  const { ctx, lead, post } = await setUp((on) =>
    on.control(reader, (press) =>
      readAll(press, reader, async () => ({ title: "The plan", markdown: steps.join("\n\n") })),
    ),
  );
  await lead.click(await post(buttonRow([reader.button(ctx.company.id, "Read all", "v")])), "Read all");
  let read = "";
  for (let page = 1; ; page++) {
    const modal = await lead.modal();
    await eventually(() => shownText(modal).includes(`Page ${page} of`));
    read += shownText(modal).replace(/^The plan\n> |\nPage \d.*$/gs, "");
    if (!buttonsOf(modal).includes("Next")) break;
    await lead.click(modal, "Next");
  }
  expect(steps.filter((step) => !read.includes(step))).toEqual([]);
});

it("serves a message shortcut, and asks for the company where that is unclear", async () => {
  const { ctx, kiki, lead } = await setUp((on) =>
    on.shortcut(MAKE_RULE, "change", async ({ ctx: { company }, message, openForm }) => {
      const blocks = [section(`${company.name}: ${message.text}`)];
      await openForm(form.form(company.id, "", { title: "Rule", submit: "Save", blocks }));
    }),
  );
  const said = lead.post(slack.addChannel({ kiki: false }), "No deploys on Fridays");
  const shows = (text: string) => eventually(async () => shownText(await lead.modal()).includes(text));
  await (await slack.addUser().shortcut(said, "Make this a rule")).reply("Only leads");
  await lead.shortcut(said, "Make this a rule");
  await shows("Acme: No deploys on Fridays");

  kiki.companies.push({ ...ctx, company: { ...ctx.company, id: "beta", name: "Beta" } });
  await lead.shortcut(said, "Make this a rule");
  await shows("Which company?");
  await lead.click(await lead.modal(), "Beta");
  await shows("Beta: No deploys on Fridays");
});
