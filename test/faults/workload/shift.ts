import { setTimeout as sleep } from "node:timers/promises";
import type { Message } from "../../sandbox/slack/index.ts";
import type { Random } from "../../signals/synthetic/random.ts";
import type { Stage, Teammate } from "../stage.ts";

/** What each part of the workload is given. */
export interface Shift extends Stage {
  random: Random;
  /** The faults have stopped. Each part then does one more piece of work, to show that Kiki is still awake. */
  calm: AbortSignal;
  /** People stop waiting for Kiki. */
  over: AbortSignal;
}

/** Waits for a value, or for the shift's end. */
export async function until<T>(
  { over }: Shift,
  look: () => T | Promise<T>,
  patience = Number.POSITIVE_INFINITY,
): Promise<T | undefined> {
  const deadline = Date.now() + patience;
  while (!over.aborted && Date.now() < deadline) {
    const value = await look();
    if (value) return value;
    await sleep(300);
  }
  return undefined;
}

/** Does `work` again and again, for the last time after the faults have stopped. */
export async function repeat(shift: Shift, work: (isLast: boolean) => Promise<unknown>): Promise<void> {
  for (let isLast = false; !isLast && !shift.over.aborted; ) {
    isLast = shift.calm.aborted;
    await work(isLast);
  }
}

/** Slack never repeats a click, so a person who sees nothing come of one clicks again. */
export async function insist(
  shift: Shift,
  press: () => Promise<unknown>,
  wasHeard: () => boolean,
): Promise<void> {
  while (!wasHeard() && !shift.over.aborted) {
    const acknowledged = await press().then(
      () => true,
      () => false,
    );
    await until(shift, wasHeard, acknowledged ? 8000 : 1000);
  }
}

/** Opens a form and submits it, once it has all its fields. */
export function fillIn(
  shift: Shift,
  person: Teammate,
  open: () => Promise<unknown>,
  entries: Record<string, string | RegExp>,
): Promise<unknown> {
  return person.inTurn(async () => {
    if (person.openModal) await person.closeModal();
    await open();
    const hasFields = () =>
      Object.keys(entries).every((label) =>
        JSON.stringify(person.openModal ?? {}).includes(`"text":"${label}"`),
      );
    if (!(await until(shift, hasFields, 5000))) throw new Error("The form did not open");
    return person.submit(entries);
  });
}

/** Every version of a message, oldest first. */
export function versionsOf(message: Message): Message[] {
  return [...message.edits.map((content) => ({ ...message, ...content })), message];
}
