import { setTimeout as sleep } from "node:timers/promises";
import { type Block, type Control, controlsIn, labelOf, optionsOf } from "../sandbox/slack/block-kit.ts";
import type { Entry } from "../sandbox/slack/controls.ts";
import { type Message, type Person, shownText, type View } from "../sandbox/slack/index.ts";

/** What is on offer but repairs nothing. */
const NO_REMEDY =
  /^(?:I'm on it|Snooze|Open in Paperclip|Read all|Keep paused|Refresh|Go to|Show |Previous|Next|⋯)/;
const BEING_HANDLED = /waiting to see progress/;
const ASKS_FOR_LOGIN = /renew the login/i;
/** For a form to open or a reply to come. */
const MOMENT_MS = 1500;

/** Some words, and the first remedy under them. */
interface Offer {
  surface: Message | View;
  blocks: Block[];
  words: string;
  control: Control;
  isBeingHandled: boolean;
}

function offersOn(surface: Message | View): Offer[] {
  const offers: Offer[] = [];
  let blocks: Block[] = [];
  for (const block of surface.blocks ?? []) {
    blocks.push(block);
    const controls = controlsIn(block);
    if (controls.length === 0) continue;
    const isBeingHandled = BEING_HANDLED.test(shownText({ blocks }));
    const control = controls.find((one) => !one.url && !NO_REMEDY.test(labelOf(one)));
    if (control) offers.push({ surface, blocks, words: shownText({ blocks }), control, isBeingHandled });
    blocks = [];
  }
  return offers;
}

/** A lead who has only Slack, and knows nothing of the night. */
export class Lead {
  /** The words above each press. */
  readonly presses: string[] = [];
  readonly #pressed = new Set<string>();

  constructor(
    readonly person: Person,
    readonly renewLogin: () => void,
    readonly progress: (line: string) => void,
  ) {}

  /** Presses each remedy that is on offer and has not been pressed. Returns whether there was one. */
  async clearInbox(): Promise<boolean> {
    const before = this.presses.length;
    const { person } = this;
    const isNew = (offer: Offer) => !offer.isBeingHandled && !this.#pressed.has(nameOf(offer.control));
    for (;;) {
      const offer =
        [...person.dms(), ...person.ephemerals()].flatMap(offersOn).find(isNew) ??
        offersOn(await person.openHome()).find(isNew);
      if (!offer) return this.presses.length > before;
      await this.#press(offer);
    }
  }

  /** A remedy that is still on offer later is worth another try. */
  forgetPresses(): void {
    const replies = new Set(
      this.person
        .ephemerals()
        .flatMap(offersOn)
        .map(({ control }) => nameOf(control)),
    );
    for (const name of this.#pressed) if (!replies.has(name)) this.#pressed.delete(name);
  }

  async #press({ surface, blocks, words, control }: Offer): Promise<void> {
    const { person } = this;
    this.#pressed.add(nameOf(control));
    this.presses.push(words);
    this.progress(`The lead presses ${labelOf(control)} under: ${words.split("\n")[0]}`);
    if (ASKS_FOR_LOGIN.test(words)) this.renewLogin();
    const shown = { ...surface, blocks: blocks.slice(-1) } as Message | View;
    const [first] = optionsOf(control);
    if (first) await person.choose(shown, labelOf(control), first.value);
    else await person.click(shown, labelOf(control));
    await sleep(MOMENT_MS);
    // A form may open at once, and get its fields later.
    for (let waited = 0; person.openModal && !hasFields(person.openModal) && waited < 10; waited++)
      await sleep(MOMENT_MS);
    if (person.openModal?.submit) await person.submit(filledIn(person.openModal));
    if (person.openModal) await person.closeModal();
  }
}

/** The same for a button in a DM and in App Home. */
function nameOf(control: Control): string {
  const { value } = JSON.parse(control.value ?? "{}");
  return JSON.stringify([labelOf(control), value]);
}

function hasFields(form: View): boolean {
  return form.blocks.some(({ element }) => element);
}

/** The first of any choice, a few words for any text, and a round sum. */
function filledIn(form: View): Record<string, Entry> {
  const entries: Record<string, Entry> = {};
  for (const { element, optional, block_id = "" } of form.blocks) {
    if (!element || optional) continue;
    const isNumber = element.type === "number_input" || /\$|total/i.test(shownText(form));
    entries[block_id] = optionsOf(element)[0]?.value ?? (isNumber ? "1000" : "Go ahead as you think best.");
  }
  return entries;
}
