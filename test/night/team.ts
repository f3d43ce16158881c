import { eventually } from "../sandbox/eventually.ts";
import { buttonsOf, type Channel, type Message, type Person, type Slack } from "../sandbox/slack/index.ts";
import { LEAD, type Scenario } from "./scenario.ts";
import type { Work } from "./world.ts";

/** The people in Slack, and a channel for each project. */
export class Team {
  /** By name, the lead first. */
  readonly people: Map<string, Person>;
  readonly lead: Person;
  readonly channels: Channel[];
  readonly #mentions = new Map<Work, Message>();

  constructor(
    readonly slack: Slack,
    readonly scenario: Scenario,
  ) {
    const names = [LEAD, ...scenario.projects.flatMap(({ owner }) => owner ?? [])];
    this.people = new Map(names.map((name) => [name, slack.addUser({ name })]));
    this.lead = this.named(LEAD);
    this.channels = scenario.projects.map(({ name, owner = LEAD }) =>
      slack.addChannel({ name: name.toLowerCase(), members: [this.lead, this.named(owner)] }),
    );
  }

  named(name: string): Person {
    return this.people.get(name) as Person;
  }

  /** Mentions the bot in the project's channel, and presses Start on its answer. */
  async give(work: Work): Promise<void> {
    const { slack, scenario } = this;
    const giver = this.named(work.giver ?? LEAD);
    const words = `<@${slack.botUserId}> ${scenario.agents[work.agent]?.name}: ${work.title}`;
    const mention = await giver.say(this.channels[work.project] as Channel, words);
    this.#mentions.set(work, mention);
    const draft = await eventually(() =>
      slack.thread(mention).find((one) => buttonsOf(one).includes("Start")),
    );
    await giver.click(draft, "Start");
  }

  /** The replies to that mention, if it was given here. */
  threadOf(work: Work): Message[] | undefined {
    const mention = this.#mentions.get(work);
    return mention && this.slack.thread(mention);
  }
}
