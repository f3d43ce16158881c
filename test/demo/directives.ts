import assert from "node:assert/strict";
import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, shownText } from "../sandbox/slack/index.ts";
import { OWN_INSTRUCTIONS } from "./cast.ts";
import { ask, chapter, quote, say, seen } from "./narrator.ts";
import type { Stage } from "./stage.ts";

const [ADOPT, DISMISS] = ["Adopt for all agents", "Dismiss"] as const;
const BLOCK = /<!-- kiki:directives -->.*?<!-- \/kiki:directives -->/s;

export async function playDirectives({ company, hire, lead, ops, show }: Stage): Promise<void> {
  chapter("4. Signals → directives");
  say("Kiki has read #eng. A sentence that states a rule reaches agents only if you adopt it.");
  const card = await eventually(
    () =>
      ops
        .messages()
        .find((message) => shownText(message).includes("Fridays") && buttonsOf(message).includes(ADOPT)),
    { what: "the rule's card" },
  );
  show(card);
  const choice = await ask("Your decision:", [ADOPT, DISMISS]);
  await lead.click(card, choice);
  await eventually(() => !buttonsOf(card).includes(ADOPT), { what: "the decision on the card" });

  say("You hire a new engineer, and give it an issue.");
  const newcomer = await hire("Newcomer", "finish");
  const file = `/agents/${newcomer.id}/instructions-bundle/file?path=AGENTS.md`;
  await eventually(async () => BLOCK.test((await company.request("GET", file)).content), {
    what: "the newcomer's directives",
  });
  await company.createIssue({ title: "Say hello", assigneeAgentId: newcomer.id });
  const prompt = await eventually(async () => (await newcomer.prompts())[0], {
    what: "the newcomer's run",
  });
  const [block = ""] = BLOCK.exec(prompt) ?? [];
  quote(block);
  assert.match(block, /GitHub/);
  assert.equal(block.includes("never deploy on Fridays"), choice === ADOPT);
  assert.ok(prompt.includes(OWN_INSTRUCTIONS));
  seen("Its first run got these directives, beside its own instructions.");
}
