import { buttonsOf, type Message, shownText } from "../../sandbox/slack/index.ts";
import type { Stage } from "../stage.ts";
import { clicking, insist, typing } from "./people.ts";
import { begin, type Remedied, UNWANTED, untilFinished, WORKER, wordsFor } from "./remedies.ts";
import { repeat, type Shift, until } from "./shift.ts";

const WAYS = ["a mention", "a DM", "the shortcut", "/kiki new"] as const;
/** Five against four ways in, so that each meets each. */
const SEQUELS = ["typed", "cancel", "typed", "typed", "cancel"] as const;

/** After Slack's last retry. Nothing finds a mention that Kiki missed outside a card's thread. */
const MENTIONS_AGAIN_AFTER = 45_000;

/** One try at giving work. Each has a title of its own, so that a second issue can only be Kiki's doing. */
export interface Given {
  title: string;
  way: (typeof WAYS)[number];
  /** Start was pressed, or the form sent. */
  wasPressed: boolean;
  /** Kiki has acknowledged that, so the work is in its care. */
  wasTaken: boolean;
  /** It was typed in Kiki's DM, where Kiki finds it even if it was down. */
  awaitsAnswer?: boolean;
}

export function kikisMessages({ slack }: Stage): Message[] {
  return [...slack.workspace.channels.values()]
    .flatMap((channel) => channel.messages().flatMap((post) => [post, ...channel.thread(post)]))
    .filter(({ user }) => user === slack.botUserId);
}

export function workCardsOf(stage: Stage, { title }: Pick<Given, "title">): Message[] {
  return kikisMessages(stage).filter(
    (message) => buttonsOf(message).includes("Unfollow") && shownText(message).includes(title),
  );
}

/** A lead gives one piece of work after another, and then types to its agent or cancels it. */
export async function give(shift: Shift, given: Given[], remedied: Remedied[]): Promise<void> {
  let turn = 0;
  await repeat(shift, async (inCalm) => {
    if (inCalm && turn > 1) return;
    const [way = "a mention", sequel = "typed"] = [WAYS[turn % WAYS.length], SEQUELS[turn % SEQUELS.length]];
    turn++;
    const card = await giveBy(shift, way, sequel === "cancel" ? UNWANTED : "Mend part", given);
    const [identifier] = (card && new RegExp(`${shift.company.issuePrefix}-\\d+`).exec(card.text)) ?? [];
    if (!card || !identifier) return;
    const { id } = await shift.company.issue(identifier);
    // Until Paperclip has parked idle work, its recovery can write over whatever else happens to it.
    await until(shift, async () => {
      const { status, labelIds } = await shift.company.issue(id);
      return sequel === "cancel" ? labelIds.length > 0 : status === "blocked";
    });
    const issue = begin({ id, identifier }, sequel);
    remedied.push(issue);
    await (sequel === "typed" ? typeUnder : cancel)(shift, card, issue);
  });
}

/** Returns its card. */
async function giveBy(
  shift: Shift,
  way: Given["way"],
  what: string,
  given: Given[],
): Promise<Message | undefined> {
  const { slack, bugs, member } = shift;
  const [lead] = shift.leads;
  const tries: Given[] = [];
  const newTry = (): Given => {
    const title = `${what} ${given.length + 1}.`;
    const one = { title, way, wasPressed: false, wasTaken: false };
    return one;
  };
  const note = (one: Given) => [given, tries].map((list) => list.push(one));
  const findCard = () => tries.flatMap((one) => workCardsOf(shift, one))[0];

  if (way === "the shortcut" || way === "/kiki new") {
    // No file: the stand-in's links bypass the fault proxy, and Kiki rightly follows none to another host.
    const report = way === "the shortcut" && member.post(bugs, "The cart is broken.");
    const open = () => (report ? lead.shortcut(report, "Give to an agent") : lead.command("/kiki new", bugs));
    function fillIn() {
      const one = newTry();
      return typing(shift, lead, {
        ...{ open, words: one.title, choices: { Agent: new RegExp(`^${WORKER}`) } },
        hesitate: async () => note(Object.assign(one, { wasPressed: true })),
        onTaken: () => (one.wasTaken = true),
      })();
    }
    await insist(shift, fillIn, () => Boolean(findCard()));
    return findCard();
  }

  while (!shift.over.aborted) {
    const one = newTry();
    note(one);
    const words = `${WORKER}: ${one.title}`;
    const typed = await (way === "a DM"
      ? lead.say(lead.dm, words, { deliveries: 2 })
      : lead.say(bugs, `<@${slack.botUserId}> ${words}`, { deliveries: 2 }));
    // Where Kiki can make no draft, it says so in private.
    const before = lead.dms().length;
    const isRefused = () =>
      [...slack.thread(typed), ...lead.dms().slice(before)].some(({ text }) => text.includes("no draft"));
    const findDraft = () => slack.thread(typed).find((reply) => buttonsOf(reply).includes("Start"));
    one.awaitsAnswer = way === "a DM";
    const patience = one.awaitsAnswer ? undefined : MENTIONS_AGAIN_AFTER;
    if (await until(shift, () => findDraft() || isRefused(), patience)) one.awaitsAnswer = false;
    const draft = findDraft();
    if (!draft) continue;
    const asFirstSeen = structuredClone(draft);
    const start = clicking(lead, () => lead.click(asFirstSeen, "Start"));
    one.wasPressed = true;
    const doubleClick = () => Promise.any([start(), start()]);
    await insist(shift, doubleClick, () => Boolean(findCard()));
    one.wasTaken = true;
    return findCard();
  }
}

/** It is typed once, whether or not Kiki is up. */
async function typeUnder(shift: Shift, card: Message, issue: Remedied): Promise<void> {
  const [lead] = shift.leads;
  const channel = card.channel === lead.dm.id ? lead.dm : shift.bugs;
  const words = wordsFor(issue);
  issue.typed.push({ words, wasTaken: true });
  issue.presses++;
  const text = channel === lead.dm ? words : `<@${shift.slack.botUserId}> ${words}`;
  await lead.say(channel, text.replaceAll("&", "&amp;"), { thread: card, deliveries: 2 });
  await untilFinished(shift, issue);
}

async function cancel(shift: Shift, card: Message, issue: Remedied): Promise<void> {
  const [lead] = shift.leads;
  const whileOpen = structuredClone(card);
  const press = typing(shift, lead, {
    open: () => lead.click(whileOpen, "Cancel…"),
    hesitate: async () => issue.presses++,
  });
  await Promise.all([untilFinished(shift, issue), insist(shift, press, () => issue.isFinished)]);
  // A second press, on the old view, finds nothing left to do.
  await press().catch(() => {});
}
