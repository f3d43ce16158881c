import { eventually } from "../sandbox/eventually.ts";
import { labelOf, optionsOf } from "../sandbox/slack/block-kit.ts";
import type { Entry } from "../sandbox/slack/controls.ts";
import { buttonsOf, type Message, type Person, shownText, type View } from "../sandbox/slack/index.ts";
import type { Interaction } from "../sandbox/slack/interactions.ts";
import { MERGE_IT, NEEDS, names, SAYS } from "./causes.ts";
import { type Item, isNoCard, isUnderWay, itemsOf } from "./items.ts";
import type { Press } from "./judge.ts";
import { REPAIRABLE, type Repairable } from "./scenario.ts";

/** What repairs nothing, or is pressed only for a reason. */
const NO_REMEDY =
  /^(?:I'm on it|Snooze|Open|Read|Keep paused|Show|Take back|Interrupt now|Follow|Pause|Reopen|That is|Let it|⋯)/;
const AGENT = /\b(?:Agent|Clerk) [A-Z]\b/;
const OPENS = /^(?:Open|Show .*)$/;
/** For a form to open or a reply to come. */
const PATIENCE = { timeout: 20_000, interval: 200 };

export interface Intent {
  repairs: Repairable[];
  /** What the lead has to tell the agent. */
  note?: string;
  /** The buttons that would do it, best first. Without any, the first remedy on offer. */
  buttons: RegExp[];
  /** Pressed afterwards, if it is on offer. */
  next?: RegExp;
}

export interface Duties {
  /** Whether these words are for this person to act on. */
  isTheirs(words: string): boolean;
  /** Repairs that for whatever the words name. */
  repair(fault: Repairable, words: string): void;
  progress(line: string): void;
}

/** What a person who knows the company would make of these words. */
export function intentOf(words: string): Intent {
  const repairs = REPAIRABLE.filter((fault) => SAYS[fault].test(words));
  if (SAYS.runaway.test(words)) return { repairs, buttons: [/^Pause/] };
  if (SAYS["idle timer"].test(words)) return { repairs, buttons: [/^Skip/] };
  if (SAYS["missed routine"].test(words))
    return { repairs, buttons: [/^Resume/, /^Run now/], next: /^Run now/ };
  if (SAYS["closed pull request"].test(words) || SAYS["open pull request"].test(words))
    return { repairs, note: MERGE_IT, buttons: [/^Reopen…/] };
  const needs = Object.values(NEEDS).filter(({ says }) => words.includes(says));
  const cures = new Set([...needs, ...(SAYS.loop.test(words) ? [NEEDS.loop] : [])].map(({ cure }) => cure));
  if (cures.size > 0) return { repairs, note: [...cures].join("\n"), buttons: [/^Reply/, /^Reassign/] };
  if (repairs.length > 0) return { repairs, buttons: [/^Retry|^Try/] };
  return { repairs, buttons: SAYS.idle.test(words) ? [/^Reassign/] : [] };
}

/** A lead or a project's owner, who has only Slack and knows nothing of the night. */
export class Lead {
  readonly presses: Press[] = [];
  /** The agents that they paused, and so do not resume. */
  readonly #paused: string[] = [];
  readonly #opened = new Set<string>();
  readonly #handled = new Set<Message>();
  readonly #tries = new Map<Message, number>();

  constructor(
    readonly person: Person,
    readonly duties: Duties,
  ) {}

  /** Opens each entry of each list. */
  async openLists(): Promise<void> {
    for (;;) {
      const [next] = this.#inbox().flatMap((message) =>
        itemsOf(message).flatMap((item) => {
          const label = labelsOf(item).find((one) => OPENS.test(one));
          const name = `${label} ${label === "Open" ? item.words.split("\n").at(-1) : message.ts}`;
          const isTheirs = label !== "Open" || this.duties.isTheirs(item.words.split("\n").at(-1) ?? "");
          return label && isTheirs && !this.#opened.has(name) ? [{ message, item, label, name }] : [];
        }),
      );
      if (!next) return;
      this.#opened.add(next.name);
      const before = this.#inbox().length;
      await this.#press(next.message, next.item, next.label);
      await eventually(() => this.#inbox().length > before, PATIENCE).catch(() => {});
    }
  }

  /** Acts once on each DM that offers a remedy, other than a card or what is being tried. Returns whether there was one. */
  async clearInbox(): Promise<boolean> {
    const before = this.presses.length;
    await this.openLists();
    for (const dm of this.person.dms()) {
      const item = itemsOf(dm).find((one) => remediesOf(one).length > 0);
      if (!item || this.#handled.has(dm) || !this.duties.isTheirs(item.words)) continue;
      if (!isNoCard(dm) || isUnderWay(dm)) continue;
      if (names(item.words, this.#paused) && !SAYS.runaway.test(item.words)) continue;
      this.#handled.add(dm);
      await this.#remedy(dm, item);
    }
    return this.presses.length > before;
  }

  /** Later on: words that still wait are pushed through, and what still stands is worth another try. */
  async comeBack(): Promise<void> {
    const waiting = this.#inbox().filter(
      (one) => !this.#handled.has(one) && buttonsOf(one).includes("Interrupt now"),
    );
    this.#handled.clear();
    for (const message of waiting) {
      this.#handled.add(message);
      for (const item of itemsOf(message)) await this.#press(message, item, "Interrupt now");
    }
  }

  #inbox(): Message[] {
    return [...this.person.dms(), ...this.person.ephemerals()];
  }

  async #remedy(dm: Message, item: Item): Promise<void> {
    const { repairs, note, next } = intentOf(item.words);
    for (const fault of repairs) this.duties.repair(fault, item.words);
    const remedies = remediesOf(item);
    const tries = this.#tries.get(dm) ?? 0;
    this.#tries.set(dm, tries + 1);
    const label = remedies[tries % remedies.length] as string;
    if (label.startsWith("Pause")) this.#paused.push(...(AGENT.exec(item.words) ?? []));
    await this.#seeThrough(dm, item, label, note);
    for (const now of itemsOf(dm)) {
      const second = labelsOf(now).find((one) => one !== label && next?.test(one));
      if (second) await this.#seeThrough(dm, now, second);
    }
  }

  /** Presses, waits for an answer, and fills in any form. */
  async #seeThrough(dm: Message, item: Item, label: string, note?: string): Promise<void> {
    const { person } = this;
    const edits = dm.edits.length;
    const { replies } = await this.#press(dm, item, label);
    // A form may open at once, and get its fields later.
    const isAnswered = () =>
      person.openModal
        ? hasFields(person.openModal)
        : replies.length > 0 || (!label.endsWith("…") && dm.edits.length > edits);
    await eventually(isAnswered, PATIENCE).catch(() => this.duties.progress(`${label} had no answer`));
    if (person.openModal?.submit) await person.submit(filledIn(person.openModal, item.words, note));
    if (person.openModal) await person.closeModal();
  }

  #press(message: Message, { words, controls }: Item, label: string): Promise<Interaction> {
    if (!label.startsWith("Show ")) this.presses.push({ label, words });
    this.duties.progress(`${this.person.name} presses ${label} under: ${words.split("\n")[0]}`);
    const shown = { ...message, blocks: [...new Set(controls.map(({ block }) => block))] };
    const menu = controls.find(({ control }) => labelOf(control) === label)?.control;
    const [first] = menu ? optionsOf(menu) : [];
    return first ? this.person.choose(shown, label, first.value) : this.person.click(shown, label);
  }
}

function labelsOf({ controls }: Item): string[] {
  return controls.flatMap(({ control }) => buttonsOf({ blocks: [{ type: "actions", elements: [control] }] }));
}

/** The buttons that fit its words, or else the first remedy on offer. */
function remediesOf(item: Item): string[] {
  const offered = labelsOf(item);
  const fitting = intentOf(item.words).buttons.flatMap(
    (button) => offered.find((one) => button.test(one)) ?? [],
  );
  return fitting.length > 0 ? fitting : offered.filter((label) => !NO_REMEDY.test(label)).slice(0, 1);
}

function hasFields(form: View): boolean {
  return form.blocks.some(({ element }) => element);
}

/** The first choice that is no clerk and that the message does not complain of, the note for any text, and a round sum. */
function filledIn(form: View, complaint: string, note?: string): Record<string, Entry> {
  const entries: Record<string, Entry> = {};
  for (const { element, optional, block_id = "" } of form.blocks) {
    if (!element || (optional && !(note && element.type === "plain_text_input"))) continue;
    const options = optionsOf(element);
    const choice =
      options.find(
        ({ text }) =>
          !text.text.startsWith("Clerk") && !complaint.includes(AGENT.exec(text.text)?.[0] ?? text.text),
      ) ?? options[0];
    const isNumber = element.type === "number_input" || /\$|total/i.test(shownText(form));
    entries[block_id] = choice?.value ?? note ?? (isNumber ? "1000" : "Go ahead as you think best.");
  }
  return entries;
}
