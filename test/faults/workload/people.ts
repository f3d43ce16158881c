import type { Entry } from "../../sandbox/slack/controls.ts";
import { type Message, type Person, textOf } from "../../sandbox/slack/index.ts";
import type { Interaction } from "../../sandbox/slack/interactions.ts";
import type { Teammate } from "../stage.ts";
import { type Shift, until } from "./shift.ts";

// How people press buttons and fill in forms while Kiki is failing. Once Slack has shown them that
// Kiki has a press, they repeat it only if Kiki tells them to.

/** One try. It throws unless Kiki acknowledged it. */
export type Try = () => Promise<{ tookMs: number; wasRefused(): boolean }>;

/** Kiki waits this long for its database. An acknowledgement that comes later promises nothing. */
const SAVED_WITHIN = 1200;
const TRY_AGAIN = /Kiki could not finish that|try again in a minute/;

export async function insist(shift: Shift, press: Try, wasHeard: () => boolean): Promise<void> {
  while (!wasHeard() && !shift.over.aborted) {
    const taken = await press().catch(() => undefined);
    const patience = !taken ? 1000 : taken.tookMs < SAVED_WITHIN ? undefined : 20_000;
    await until(shift, () => wasHeard() || taken?.wasRefused(), patience);
  }
}

export function clicking(person: Person, click: () => Promise<Interaction>): Try {
  return async () => {
    const [began, dmsBefore] = [Date.now(), person.dms().length];
    const { replies } = await click();
    const told = () => [...replies, ...person.dms().slice(dmsBefore)];
    return {
      tookMs: Date.now() - began,
      wasRefused: () => told().some((one) => TRY_AGAIN.test(textOf(one))),
    };
  };
}

export interface Typing {
  open(): Promise<unknown>;
  /** Default: the form's field for text. */
  label?: string;
  /** For its other fields. */
  choices?: Record<string, Entry>;
  /** Nobody types the same words anywhere else. Without any, the form is sent as it is. */
  words?: string;
  /** Awaited with the form open. */
  hesitate?(): Promise<unknown>;
  /** Called when the form has closed, and Kiki alone has the words. */
  onTaken?(): void;
  /** How often Kiki has handed the words back. Default: as `givenBack` finds. */
  cameBack?(): number;
}

export function typing(shift: Shift, person: Teammate, form: Typing): Try {
  const { label, words, choices, cameBack = () => timesRefused(person, words) } = form;
  const findField = () =>
    person.openModal?.blocks.find((block) =>
      label ? block.label?.text === label : block.element?.type === "plain_text_input",
    )?.block_id;
  const findEntry = () => {
    if (words === undefined) return person.openModal?.submit && {};
    const field = findField();
    return field && { [field]: words };
  };
  return () =>
    person.inTurn(async () => {
      if (person.openModal) await person.closeModal();
      await form.open();
      const entry = await until(shift, findEntry, 5000);
      if (!entry) throw new Error("The form did not open");
      await form.hesitate?.();
      const [began, before] = [Date.now(), cameBack()];
      if ((await person.submit({ ...choices, ...entry })).errors) throw new Error("The form stayed open");
      const tookMs = Date.now() - began;
      if (tookMs < SAVED_WITHIN) form.onTaken?.();
      return { tookMs, wasRefused: () => cameBack() > before };
    });
}

function timesRefused(person: Person, words?: string): number {
  if (words !== undefined) return givenBack(person, words).length;
  return [...person.ephemerals(), ...person.dms()].filter((one) => TRY_AGAIN.test(textOf(one))).length;
}

/** The messages in which Kiki handed a person's words back. */
export function givenBack(person: Person, words: string): Message[] {
  return [...person.ephemerals(), ...person.dms()].filter((message) =>
    textOf(message).split("What you wrote:")[1]?.includes(words),
  );
}
