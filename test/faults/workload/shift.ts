import { setTimeout as sleep } from "node:timers/promises";
import type { Message } from "../../sandbox/slack/index.ts";
import type { Random } from "../../signals/synthetic/random.ts";
import type { Stage } from "../stage.ts";

/** What each part of the workload is given. */
export interface Shift extends Stage {
  random: Random;
  /** Says that this part is about to press, and waits for the faults to begin. */
  ready(): Promise<void>;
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

/** Every version of a message, oldest first. */
export function versionsOf(message: Message): Message[] {
  return [...message.edits.map((content) => ({ ...message, ...content })), message];
}

/** The metadata with which a message was posted. A notice that has ended keeps little of it. */
export function firstPayload(message: Message): Record<string, unknown> {
  return (message.edits[0] ?? message).metadata?.event_payload ?? {};
}
