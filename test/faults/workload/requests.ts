import * as asks from "../../sandbox/paperclip/asks.ts";
import type { Json } from "../../sandbox/paperclip/request.ts";
import type { Step } from "../../sandbox/paperclip/script.ts";
import { buttonsOf, type Message, type Person } from "../../sandbox/slack/index.ts";
import { deck } from "../injection/deck.ts";
import type { Stage, Teammate } from "../stage.ts";
import { clicking, insist, typing } from "./people.ts";
import { firstPayload, repeat, type Shift, until } from "./shift.ts";

/** A button that answers, with what Paperclip then shows, or one that opens a form with that field. */
type Way = { button: string; shows: string } | { button: string; field: string };

interface Plan {
  steps: Step[];
  /** Two approvers answer at the same moment. One way alone is the deputy's. */
  ways: [Way, Way] | [Way];
}

const DEADLINE = "What is the deadline?";
const askDeadline = asks.askQuestions([asks.question(DEADLINE)]);
const typeDeadline = { button: "Answer…", field: DEADLINE };

const PLANS: Plan[] = [
  { steps: askDeadline, ways: [typeDeadline, typeDeadline] },
  { steps: askDeadline, ways: [typeDeadline] },
  {
    steps: asks.askQuestions([asks.question("Which store?", ["Redis", "Postgres"])]),
    ways: [
      { button: "Redis", shows: '"optionIds":["id1"]' },
      { button: "Postgres", shows: '"optionIds":["id2"]' },
    ],
  },
  {
    steps: asks.askConfirmation("Drop the old table?"),
    ways: [
      { button: "Accept", shows: '"status":"accepted"' },
      { button: "Decline…", field: "Why?" },
    ],
  },
  {
    steps: asks.askForApproval({ title: "Buy a domain", summary: "It costs $12 a year." }),
    ways: [
      { button: "Reject…", field: "Why?" },
      { button: "Approve", shows: '"status":"approved"' },
    ],
  },
];

const ASKERS = 2;

export interface Answer {
  userId: string;
  /** What Paperclip shows if this answer stands. For a form, it is the words that were typed. */
  shows: string;
  /** Kiki has acknowledged the form, so the words are in its care. */
  wasTyped: boolean;
}

/** An issue on which an agent asks once, and which it finishes in its next run. */
export interface Asked {
  id: string;
  identifier: string;
  answers: Answer[];
  /** No approver takes it. */
  isLeftToDeputy: boolean;
}

export function requestDmsOf(person: Person, { id }: { id: string }): Message[] {
  return person.dms().filter((dm) => {
    const { kind, issues } = firstPayload(dm);
    return kind === "request" && String(issues).includes(id);
  });
}

/** The issue's interaction or approval, as Paperclip has it. */
export async function requestOn({ company }: Stage, { id }: { id: string }): Promise<Json | undefined> {
  const [interaction] = await company.request("GET", `/issues/${id}/interactions`);
  return interaction ?? (await company.request("GET", `/issues/${id}/approvals`))[0];
}

/** Agents ask one thing after another, and people answer from their DMs. */
export async function ask(shift: Shift, asked: Asked[]): Promise<void> {
  const { company, leads, approvers, deputy } = shift;
  const nextPlan = deck(shift.random, PLANS);

  async function keepAsking(number: number): Promise<void> {
    const agent = await company.createAgent({ name: `Asker ${number}` });
    await repeat(shift, async (inCalm) => {
      if (inCalm && number > 0) return;
      const { steps, ways } = nextPlan();
      await agent.setScript(asks.asksThenFinishes(steps));
      const { id, identifier } = await company.createIssue({
        assigneeAgentId: agent.id,
        // A nudge would wake the agent too, and hide an answer that never reached it.
        labelIds: [shift.ignoreLabelId],
      });
      const request: Asked = { id, identifier, answers: [], isLeftToDeputy: ways.length === 1 };
      asked.push(request);
      const people = request.isLeftToDeputy ? [deputy] : [...approvers];
      const told = [...leads, ...approvers, ...people];
      if (!(await until(shift, () => told.every((person) => requestDmsOf(person, request).length > 0))))
        return;
      await answerTogether(shift, request, people, ways);
      await until(shift, async () => (await company.issue(id)).status === "done");
    });
  }
  await Promise.all(Array.from({ length: ASKERS }, (_, number) => keepAsking(number)));
}

async function answerTogether(shift: Shift, request: Asked, people: Teammate[], ways: Way[]): Promise<void> {
  const ready = new Set<Teammate>();
  async function waitForOthers(person: Teammate): Promise<void> {
    ready.add(person);
    await until(shift, () => ready.size === people.length, 5000);
  }

  async function answer(person: Teammate, way: Way): Promise<void> {
    const [dm] = requestDmsOf(person, request) as [Message];
    const words = `${person.name} has thought about ${request.identifier}.`;
    const given = { userId: person.id, shows: "shows" in way ? way.shows : words, wasTyped: false };
    request.answers.push(given);
    const open = () => person.click(dm, way.button);
    const hesitate = () => waitForOthers(person);
    const onTaken = () => (given.wasTyped = true);
    if ("shows" in way) await hesitate();
    const press =
      "shows" in way
        ? clicking(person, open)
        : typing(shift, person, { open, label: way.field, words, hesitate, onTaken });
    await insist(shift, press, () => !buttonsOf(dm).includes(way.button));
  }
  await Promise.all(people.map((person, index) => answer(person, ways[index] as Way)));
}
