import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../sandbox/eventually.ts";
import { labelOf, optionsOf } from "../sandbox/slack/block-kit.ts";
import type { Entry } from "../sandbox/slack/controls.ts";
import { buttonsOf, type Message, type Person, shownText, type View } from "../sandbox/slack/index.ts";
import { NEEDS, SAYS } from "./causes.ts";
import { type Item, itemsOf } from "./items.ts";
import { REPAIRABLE, type Repairable } from "./scenario.ts";

/** What is on offer but repairs nothing. */
const NO_REMEDY = /^(?:I'm on it|Snooze|Open|Read all|Keep paused|Show |Take back|Follow|Pause|Reopen|⋯)/;
const OPENS = /^(?:Open|Show .*)$/;
/** For a form to open or a reply to come. */
const MOMENT_MS = 1500;

export interface Intent {
  repairs: Repairable[];
  /** What the lead has to tell the agent. */
  note?: string;
  /** The buttons that would do it, best first. Without any, the first remedy on offer. */
  buttons: RegExp[];
}

/** What a person who knows the company would make of these words. */
export function intentOf(words: string): Intent {
  const repairs = REPAIRABLE.filter((fault) => SAYS[fault].test(words));
  const needs = Object.values(NEEDS).filter(({ says }) => words.includes(says));
  const cures = new Set([...needs, ...(SAYS.loop.test(words) ? [NEEDS.loop] : [])].map(({ cure }) => cure));
  if (cures.size > 0) return { repairs, note: [...cures].join("\n"), buttons: [/^Reply/, /^Reassign/] };
  if (repairs.length > 0) return { repairs, buttons: [/^Retry|^Try/] };
  return { repairs, buttons: SAYS.idle.test(words) ? [/^Reassign/] : [] };
}

/** A lead who has only Slack, and knows nothing of the night. */
export class Lead {
  /** The words above each press. */
  readonly presses: string[] = [];
  readonly #opened = new Set<string>();
  readonly #handled = new Set<Message>();
  readonly #tries = new Map<Message, number>();

  constructor(
    readonly person: Person,
    /** Repairs that for whatever the words name. */
    readonly repair: (fault: Repairable, words: string) => void,
    readonly progress: (line: string) => void,
  ) {}

  /** Opens each entry of each list. */
  async openLists(): Promise<void> {
    for (;;) {
      const [next] = this.#inbox().flatMap((message) =>
        itemsOf(message).flatMap((item) => {
          const label = labelsOf(item).find((one) => OPENS.test(one));
          const name = `${label} ${label === "Open" ? item.words.split("\n").at(-1) : message.ts}`;
          return label && !this.#opened.has(name) ? [{ message, item, label, name }] : [];
        }),
      );
      if (!next) return;
      this.#opened.add(next.name);
      const before = this.#inbox().length;
      await this.#press(next.message, next.item, next.label);
      await eventually(() => this.#inbox().length > before, { timeout: 10_000 }).catch(() => {});
    }
  }

  /** Acts once on each DM that offers a remedy. Returns whether there was one. */
  async clearInbox(): Promise<boolean> {
    const before = this.presses.length;
    await this.openLists();
    for (const dm of this.person.dms()) {
      const item = itemsOf(dm).find((one) => remediesOf(one).length > 0);
      if (!item || this.#handled.has(dm)) continue;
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
    const { person } = this;
    const { repairs, note, buttons } = intentOf(item.words);
    for (const fault of repairs) this.repair(fault, item.words);
    const offered = remediesOf(item);
    const fitting = buttons.flatMap((button) => offered.find((label) => button.test(label)) ?? []);
    const tries = this.#tries.get(dm) ?? 0;
    this.#tries.set(dm, tries + 1);
    await this.#press(dm, item, fitting[tries % fitting.length] ?? (offered[0] as string));
    await sleep(MOMENT_MS);
    // A form may open at once, and get its fields later.
    for (let waited = 0; person.openModal && !hasFields(person.openModal) && waited < 10; waited++)
      await sleep(MOMENT_MS);
    if (person.openModal?.submit) await person.submit(filledIn(person.openModal, item.words, note));
    if (person.openModal) await person.closeModal();
  }

  async #press(message: Message, { words, controls }: Item, label: string): Promise<void> {
    if (!label.startsWith("Show ")) this.presses.push(words);
    this.progress(`The lead presses ${label} under: ${words.split("\n")[0]}`);
    const shown = { ...message, blocks: [...new Set(controls.map(({ block }) => block))] };
    const menu = controls.find(({ control }) => labelOf(control) === label)?.control;
    const [first] = menu ? optionsOf(menu) : [];
    await (first ? this.person.choose(shown, label, first.value) : this.person.click(shown, label));
  }
}

function labelsOf({ controls }: Item): string[] {
  return controls.flatMap(({ control }) => buttonsOf({ blocks: [{ type: "actions", elements: [control] }] }));
}

function remediesOf(item: Item): string[] {
  return labelsOf(item).filter((label) => !NO_REMEDY.test(label) && label !== "Interrupt now");
}

function hasFields(form: View): boolean {
  return form.blocks.some(({ element }) => element);
}

/** The first choice that the message does not complain of, the note for any text, and a round sum. */
function filledIn(form: View, complaint: string, note?: string): Record<string, Entry> {
  const entries: Record<string, Entry> = {};
  for (const { element, optional, block_id = "" } of form.blocks) {
    if (!element || (optional && !(note && element.type === "plain_text_input"))) continue;
    const options = optionsOf(element);
    const choice = options.find(({ text }) => !complaint.includes(text.text)) ?? options[0];
    const isNumber = element.type === "number_input" || /\$|total/i.test(shownText(form));
    entries[block_id] = choice?.value ?? note ?? (isNumber ? "1000" : "Go ahead as you think best.");
  }
  return entries;
}
