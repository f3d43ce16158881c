import { afterAll, expect, it, vi } from "vitest";
import { z } from "zod";
import { saveAbsence } from "../../db/absences.ts";
import { listenForHome } from "../../listeners/home.ts";
import { listenForNotices } from "../../listeners/notices.ts";
import { Router } from "../../listeners/router.ts";
import { DAY, HOUR, later } from "../../src/base/time.ts";
import { resolveNotice } from "../../src/notices/notices.ts";
import { publishHome } from "../../src/overview/home.ts";
import { PaperclipError } from "../../src/paperclip/error.ts";
import { pauseReaper, savePausedAgent } from "../../src/reaper/pause.ts";
import { input } from "../../src/slack/blocks.ts";
import { Control } from "../../src/slack/controls.ts";
import { answerButton, fixButton, openDesk } from "../notices/desk.ts";
import { eventuallyPasses } from "../sandbox/eventually.ts";
import { connectBolt, slackForTest } from "../sandbox/slack/bolt-harness.ts";
import { buttonsOf, type Person, shownText, type View } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";

const store = await openTestStore();
afterAll(() => store.close());

const answerForm = new Control("test_answer_form", "answer", z.null());
const homeOf = (person: Person) => shownText(person.home as View);
const shows = (person: Person, words: RegExp) =>
  eventuallyPasses(() => expect(homeOf(person)).toMatch(words));

/** Paperclip is down throughout. Retry ends its notice, and so does the form behind Answer…. */
async function openHomes(settings = {}) {
  const slack = await slackForTest();
  const desk = await openDesk(store, slack, settings);
  const { ctx } = desk;
  vi.spyOn(ctx.paperclip, "getCached").mockRejectedValue(new PaperclipError("GET", "no answer", "not_sent"));
  const kiki = { companies: [ctx], slack: ctx.slack, log: ctx.log };
  await connectBolt(slack, (app) => {
    const on = new Router(app, kiki);
    listenForNotices(on);
    listenForHome(on);
    for (const control of [fixButton, answerForm])
      on.control(control, async ({ noticeKey = "" }) => {
        await resolveNotice(ctx, noticeKey, "It runs again.");
        return control === fixButton ? `Retried ${noticeKey}.` : undefined;
      });
    on.control(answerButton, async ({ openForm }) => {
      const blocks = [input("words", "Answer", { type: "plain_text_input" })];
      await openForm(answerForm.form(ctx.company.id, null, { title: "Answer", submit: "Send", blocks }));
      return undefined;
    });
  });
  const question = {
    kind: "request" as const,
    buttons: [answerButton.button(ctx.company.id, "Answer…", null)],
  };
  return { ...desk, slack, kiki, question };
}

it("holds 200 notices on pages, most urgent first, for as many queries as one", async () => {
  const { ctx, kiki, slack, ana, raise, question } = await openHomes();
  async function queries() {
    const select = vi.spyOn(ctx.db, "select");
    await publishHome(kiki, ana.id);
    const { length } = select.mock.calls;
    select.mockRestore();
    return length;
  }
  await raise("N0", question);
  await queries();
  const forOne = await queries();
  for (let n = 1; n < 199; n++) await raise(`N${n}`, question);
  await raise("N199", { priority: "critical" });
  expect(await queries()).toBe(forOne);
  expect(homeOf(ana)).toMatch(/200 things to act on.*N199 is stuck.*N0 is stuck/s);

  const seen: string[] = [];
  for (let page = 1; ; page++) {
    await shows(ana, new RegExp(`Page ${page} of`));
    seen.push(...(homeOf(ana).match(/N\d+ is stuck/g) ?? []));
    if (!buttonsOf(ana.home as View).includes("Next")) break;
    await ana.click(ana.home as View, "Next");
  }
  expect([seen.length, new Set(seen).size]).toEqual([200, 200]);

  await ana.click(ana.home as View, "Previous");
  await eventuallyPasses(() => expect(buttonsOf(ana.home as View)).toContain("Next"));
  const [place] = homeOf(ana).match(/Page \d+ of/) ?? [];
  await ana.click(ana.home as View, "Answer…");
  await ana.modal();
  await ana.submit({ Answer: "Blue" });
  await shows(ana, new RegExp(`It runs again.*199 things.*${place}`, "s"));
  await ana.choose(ana.home as View, "Go to…", /^Needs you/);
  await shows(ana, /Page 1 of/);
  expect(slack.refusals).toEqual([]);
});

it("shows the result of a press, moves what is taken out of the way, and gives no all-clear unseen", async () => {
  const { ana, raise, advance } = await openHomes();
  await raise("A", { priority: "critical" });
  await raise("B");
  await ana.click(await ana.openHome(), "I'm on it");
  await shows(ana, /is on it: A is stuck.*Needs you \(1\).*B is stuck.*Being handled \(1\).*A is stuck/s);
  await ana.click(ana.home as View, "Retry");
  await shows(ana, /Retried stall:B.*1 thing is being handled/s);
  advance(5 * HOUR);
  expect(shownText(await ana.openHome())).toMatch(/Needs you \(1\).*A is stuck/s);
  await ana.click(ana.home as View, "Retry");
  await shows(ana, /may be missing something.*has not read all the issues/s);
  expect(homeOf(ana)).not.toMatch(/Nothing needs you|none stalled/);
});

it("shows what only waits for its outcome as being handled", async () => {
  const { ana, raise, question } = await openHomes();
  await raise("Open", question);
  await raise("Answered", { ...question, waitsFor: "outcome" });
  expect(shownText(await ana.openHome())).toMatch(
    /Needs you \(1\).*Open is.*Being handled \(1\).*Answered is/s,
  );
});

it("gives deputies, stand-ins and addressees what is theirs, and tells others whom to ask", async () => {
  const { ctx, slack, ana, cara, dev, raise, after, question } = await openHomes();
  const asked = slack.addUser({ name: "Outside the channel" });
  await raise("A");
  await raise("Q", { ...question, audience: { userId: asked.id, only: true } });
  await after(0);
  for (const person of [cara, dev]) {
    expect(buttonsOf(await person.openHome())).toEqual(["New work…", "Refresh"]);
    expect(homeOf(person)).toContain(`A is stuck · ask @${ana.id}`);
  }
  expect(buttonsOf(await asked.openHome())).toEqual(["Refresh", "Answer…"]);
  expect(homeOf(asked)).not.toMatch(/A is stuck|Being worked on/);

  await after(2 * HOUR);
  await saveAbsence(ctx, {
    userId: ana.id,
    userName: "Ana",
    standInId: dev.id,
    until: later(ctx.now(), DAY),
  });
  for (const person of [cara, dev]) expect(buttonsOf(await person.openHome())).toContain("Retry");
  expect(homeOf(dev)).toContain("you stand in for");
  expect(shownText(await slack.addUser().openHome())).toMatch(/^Kiki's dashboard is for full members[^\n]*$/);
});

it("keeps a paused Kiki, a paused agent and Kiki's own trouble in sight", async () => {
  const { ctx, ana, dev, raise } = await openHomes();
  await pauseReaper(ctx, ana.id);
  await savePausedAgent(ctx, "agent-1");
  await raise("T", { kind: "trouble", headline: "Kiki cannot post in its channel", buttons: [] });
  expect(buttonsOf(await dev.openHome())).toEqual(["New work…", "Refresh"]);
  expect(homeOf(dev)).toMatch(/paused Kiki's work.*cannot post in its channel.*To resume it, ask/s);
  expect(buttonsOf(await ana.openHome())).toContain("Resume agent");
  await ana.click(ana.home as View, "Resume Kiki");
  await shows(ana, /The pause is over/);
  expect(homeOf(ana)).not.toContain("paused Kiki's work");
});

it("replaces the last drawing when the database cannot be read", async () => {
  const { ctx, kiki, ana } = await openHomes();
  const select = vi.spyOn(ctx.db, "select").mockImplementation(() => {
    throw new Error("The database is gone");
  });
  await publishHome(kiki, ana.id);
  select.mockRestore();
  expect(homeOf(ana)).toContain("cannot tell what needs you");
});
