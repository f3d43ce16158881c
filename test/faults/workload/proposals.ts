import { setTimeout as sleep } from "node:timers/promises";
import { buttonsOf, type Message, textOf } from "../../sandbox/slack/index.ts";
import { Random } from "../../signals/synthetic/random.ts";
import { deck } from "../injection/deck.ts";
import type { Deliver } from "../injection/events.ts";
import type { Stage } from "../stage.ts";
import { clicking, insist, typing } from "./people.ts";
import { repeat, type Shift, until } from "./shift.ts";

const PLANS = [
  { choice: "approved", by: "reaction" },
  { choice: "approved", by: "reaction", assign: true },
  { choice: "rejected", by: "reaction" },
  { choice: "rejected", by: "reaction" },
  { choice: "approved", by: "button", assign: true },
  { choice: "approved", by: "button" },
  { choice: "rejected", by: "button" },
  { by: "reaction" },
] as const;

type Plan = { choice?: "approved" | "rejected"; by: "reaction" | "button"; assign?: boolean };

/** A proposal, and what people set out to do with it. Without a `choice`, only a non-approver reacts. */
export interface Proposed extends Plan {
  id: string;
  identifier: string;
  deciderId: string;
}

/** On a slow machine the PO slows down too, and leaves no pile that takes long to settle. */
const MOST_UNDER_WAY = 16;
const EMOJI = { approved: "white_check_mark", rejected: "x" };

export function cardsOf({ channel }: Stage, { identifier }: { identifier: string }): Message[] {
  return channel.messages().filter(({ text }) => text.startsWith(`Proposal ${identifier}:`));
}

export function reasonAgainst({ identifier }: { identifier: string }): string {
  return `${identifier} can wait.`;
}

/** The PO files a proposal every few seconds, and people take each as far as its plan says. */
export async function propose(shift: Shift, deliver: Deliver, proposed: Proposed[]): Promise<void> {
  const nextPlan = deck<Plan>(shift.random, PLANS);
  const underWay = new Set<Promise<unknown>>();
  await repeat(shift, async (isLast) => {
    const fields = {
      title: `Tidy module ${proposed.length + 1}`,
      description: "See src/cart.ts.",
      projectId: shift.project.id,
    };
    const { id, identifier } = await shift.po.propose(fields);
    const plan = isLast ? PLANS[0] : nextPlan();
    const proposal = { id, identifier, ...plan, deciderId: shift.random.pick(shift.approvers).id };
    proposed.push(proposal);
    const random = new Random(shift.random.whole(0, 2 ** 31));
    const deciding: Promise<unknown> = decide({ ...shift, random }, deliver, proposal).then(() =>
      underWay.delete(deciding),
    );
    underWay.add(deciding);
    if (underWay.size >= MOST_UNDER_WAY) await Promise.race(underWay);
    if (!isLast) await sleep(shift.random.between(1500, 3500));
  });
  await Promise.all(underWay);
}

async function decide(shift: Shift, deliver: Deliver, proposal: Proposed): Promise<void> {
  const { identifier, choice, by, assign, deciderId } = proposal;
  const decider = shift.approvers.find(({ id }) => id === deciderId);
  const card = await until(shift, () => cardsOf(shift, proposal)[0]);
  if (!card || !decider) return;
  const undecided = structuredClone(card);
  const opposite = EMOJI[choice === "approved" ? "rejected" : "approved"];
  const meddle = () => shift.member.react(card, opposite);
  const lacks = (button: string) => () => !buttonsOf(card).includes(button);
  await sleep(shift.random.between(0, 1500));

  if (!choice) return deliver([meddle, () => shift.member.react(card, "+1")]);
  const approve = clicking(decider, () => decider.click(card, "Approve"));
  const open = () => decider.click(card, "Reject…");
  const reject = typing(shift, decider, { open, label: "Reason", words: reasonAgainst({ identifier }) });
  if (by === "reaction") await deliver([meddle, () => decider.react(card, EMOJI[choice])]);
  else await insist(shift, choice === "approved" ? approve : reject, lacks("Approve"));

  // A lead who comes second, with an old view of the card, changes nothing.
  if (!(await until(shift, () => /\*(Pending:|Approved|Rejected)\*/.test(textOf(card))))) return;
  const [lead] = shift.leads;
  await lead.click(undecided, "Approve").catch(() => {});

  if (!assign || !(await until(shift, () => buttonsOf(card).includes("Assign to…")))) return;
  const chooseBuilder = clicking(decider, () => decider.choose(card, "Assign to…", /^Builder/));
  await insist(shift, chooseBuilder, lacks("Assign to…"));
  // Before work has begun, a reaction whose event is lost could rightly take the decision back.
  if (await until(shift, () => /\*(Working:|Done)/.test(textOf(card)))) await lead.react(card, opposite);
}
