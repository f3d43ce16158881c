import assert from "node:assert/strict";
import { eventually } from "../sandbox/eventually.ts";
import { askQuestions, asksThenFinishes, question } from "../sandbox/paperclip/asks.ts";
import { buttonsOf, shownText } from "../sandbox/slack/index.ts";
import { ask, chapter, say, seen } from "./narrator.ts";
import type { Stage } from "./stage.ts";

const OPTIONS = ["Refund them all", "Ask each customer"] as const;

export async function playRequests({ company, hire, lead, show }: Stage): Promise<void> {
  chapter("2. Question → your answer → the agent goes on");
  const asked = question("41 customers were charged twice. What shall I do about them?", [...OPTIONS]);
  const backend = await hire("Backend", asksThenFinishes(askQuestions([asked])));
  const { id, identifier } = await company.createIssue({
    title: "Customers are charged twice",
    priority: "critical",
    assigneeAgentId: backend.id,
  });
  say(`Backend takes ${identifier}, and has to ask. Its question comes to you as a DM.`);
  const dm = await eventually(() => lead.dms().find((message) => buttonsOf(message).includes(OPTIONS[0])), {
    what: "the question",
  });
  show(dm);

  const choice = await ask("Your answer:", [...OPTIONS]);
  await lead.click(dm, choice);
  await eventually(() => shownText(dm).includes("Backend has it"), {
    what: "the DM to say that Backend has it",
  });
  show(dm);
  await eventually(async () => (await company.issue(id)).status === "done", { what: "Backend to finish" });
  const [, next] = await backend.prompts();
  assert.match(next ?? "", new RegExp(`in Slack, answered.*${choice}`, "s"));
  seen(`Backend's next run had your answer in its prompt, and Paperclip shows ${identifier} done.`);
}
