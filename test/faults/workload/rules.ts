import { setTimeout as sleep } from "node:timers/promises";
import { hire, OWN_WORDS } from "../../directives/files.ts";
import { type Message, textOf } from "../../sandbox/slack/index.ts";
import { LATENESS } from "../injection/requests.ts";
import { insist, typing } from "./people.ts";
import { repeat, type Shift, until } from "./shift.ts";

export interface Instructed {
  name: string;
  read(): string;
  /** What people wrote above and below Kiki's block, which comes with line breaks of its own. */
  above: string;
  below: string;
}

export interface Directives {
  agents: Instructed[];
  /** The wording that the lead gave the rule last. */
  rule: string;
}

/** A lead keeps rewording a rule. Between two wordings, someone adds to the agents' own instructions. */
export async function reword(shift: Shift, directives: Directives): Promise<void> {
  const [, lead] = shift.leads;
  const hired = await Promise.all(["Writer", "Tester", "Designer"].map((name) => hire(shift.company, name)));
  const agents = hired.map((agent) => ({ ...agent, above: OWN_WORDS, below: "" }));
  directives.agents = agents;
  let profile: Message | undefined;
  let wordings = 0;

  async function openForm(): Promise<unknown> {
    if (!profile || !textOf(profile).includes("Releases need"))
      profile = await (await lead.command("/kiki profile", shift.channel)).reply("Team profile", {
        timeout: 5000,
      });
    return textOf(profile).includes("Releases need")
      ? lead.click(profile, "Edit…")
      : lead.click(profile, "Add a rule…");
  }

  await repeat(shift, async (isLast) => {
    const rule = `Releases need check number ${++wordings}.`;
    directives.rule = rule;
    const wasAnnounced = () => shift.channel.messages().some((message) => textOf(message).includes(rule));
    await insist(shift, typing(shift, lead, { open: openForm, label: "Rule", words: rule }), wasAnnounced);
    if (!(await until(shift, () => agents.every((agent) => agent.read().includes(rule)))) || isLast) return;

    // Paperclip has no compare-and-swap, so an edit that crosses a write of Kiki's is lost whatever Kiki does.
    await sleep(LATENESS + 1000);
    const agent = shift.random.pick(agents);
    const line = `Note ${wordings}: mind the ümlauts, $& and \`<b>\`.\r\n`;
    await agent.overwrite(line + agent.read() + line);
    Object.assign(agent, { above: line + agent.above, below: agent.below + line });
  });
}
