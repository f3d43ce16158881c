import assert from "node:assert/strict";
import { eventually } from "../sandbox/eventually.ts";
import { askQuestions, question } from "../sandbox/paperclip/asks.ts";
import { delegate } from "../sandbox/paperclip/script.ts";
import { buttonsOf, type Message, shownText } from "../sandbox/slack/index.ts";
import { ask, chapter, say, seen } from "./narrator.ts";
import type { Stage } from "./stage.ts";

const REPORT = "The checkout page crashes when the cart is empty.";
const OPTIONS = ["Show a total of 0", "Go back to the shop"] as const;
const SUBTASK = "Try it on a phone";

/** Returns the messages as they stood when they were shown. */
export async function playWork(stage: Stage, choose = ask) {
  const { company, hire, slack, lead, ops, colleague } = stage;
  chapter("1. Thread → card → question → checked result");
  const frontend = await hire("Frontend", {
    firstRun: askQuestions([question("What should an empty cart do at checkout?", [...OPTIONS])]),
    normally: [
      { do: "document", key: "cause", body: "The total was read from the first line of the cart." },
      delegate(SUBTASK, null),
      { do: "status", status: "done", comment: "An empty cart no longer crashes the checkout." },
    ],
  });
  await hire("Tester", [{ do: "status", status: "done", comment: "It works on a phone too." }]);

  const show = (message: Message): Message => {
    stage.show(message);
    return structuredClone(message);
  };
  const waitFor = (what: string, among: () => Message[], words: RegExp): Promise<Message> =>
    eventually(
      () =>
        among().find((message) => words.test(shownText(message))) ??
        assert.fail(["Slack has:", ...among().map((message) => slack.render(message))].join("\n")),
      { what },
    );

  say("You are the lead. A colleague reports a bug, and you hand the thread to an agent.");
  const report = show(await colleague.say(ops, REPORT));
  const thread = (): Message[] => slack.thread(report);
  const mention = show(
    await lead.say(ops, `<@${slack.botUserId}> Frontend: Fix the empty cart`, { thread: report }),
  );
  const draft = show(await waitFor("the draft", thread, /A draft for/));
  assert.deepEqual([buttonsOf(draft)[0], await company.issues()], ["Start", []]);
  await lead.click(draft, await choose("Nothing is in Paperclip until you press:", ["Start"]));

  const card = show(await waitFor("the card", thread, /Frontend needs an answer/));
  assert.ok((await frontend.prompts())[0]?.includes(REPORT));
  seen("Frontend had your colleague's report in its prompt.");
  say("It has a question, which comes to you as a DM.");
  const asked = show(await waitFor("the question", () => lead.dms(), /has a question/));
  const choice = await choose("Your answer:", [...OPTIONS]);
  await lead.click(asked, choice);

  const doubt = await waitFor("the card to doubt the agent", thread, /Done, but 1 subtask is open/);
  assert.match((await frontend.prompts())[1] ?? "", new RegExp(`in Slack, answered.*${choice}`, "s"));
  seen("Its next run had your answer.");
  say("Frontend says that it is done. Kiki checks that, and does not call it finished yet.");
  show(doubt);

  const subtask = (await company.issues()).find(({ title }) => title === SUBTASK);
  assert.ok(subtask);
  say(`You type /kiki ${subtask.identifier}, press Start… and choose Tester.`);
  await lead.click(await (await lead.command(`/kiki ${subtask.identifier}`, ops)).reply(/Start…/), "Start…");
  await eventually(async () => !shownText(await lead.modal()).includes("Looking up"), { what: "the form" });
  await lead.submit({ agent: /^Tester/ });
  const result = show(await waitFor("the result", thread, /was marked done\./));
  assert.deepEqual(
    (await company.issues()).map(({ status }) => status),
    ["done", "done"],
  );
  seen("Paperclip shows both issues done, and the result came to the thread in which you asked.");
  return { report, mention, card, asked, result };
}
