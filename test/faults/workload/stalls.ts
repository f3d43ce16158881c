import { setTimeout as sleep } from "node:timers/promises";
import { type Message, type Person, textOf } from "../../sandbox/slack/index.ts";
import type { Stage } from "../stage.ts";
import { repeat, type Shift, until, versionsOf } from "./shift.ts";

const IDLERS = 3;

export interface Stalled {
  id: string;
  identifier: string;
  /** It began after the faults had stopped. */
  inCalm: boolean;
}

/** The DMs that have at any time told this person that the issue is stuck. */
export function escalationsOf(person: Person, { identifier }: { identifier: string }): Message[] {
  const tells = (version: Message) =>
    version.metadata?.event_payload.kind === "stall" && textOf(version).includes(`|${identifier}>`);
  return person.dms().filter((dm) => versionsOf(dm).some(tells));
}

export async function nudgesOn({ company }: Stage, { id }: { id: string }): Promise<number> {
  return (await company.comments(id)).filter(({ body }) => body.startsWith("Kiki")).length;
}

export async function escalationNotes({ company }: Stage, { id }: { id: string }): Promise<number> {
  const notes = (await company.documents(id)).find(({ key }) => key === "kiki");
  return notes?.body.match(/`kiki:escalated:/g)?.length ?? 0;
}

/** Each idle agent gets one issue after another. No lead takes it, so it goes to the deputy. Then it is cancelled. */
export async function stall(shift: Shift, stalled: Stalled[]): Promise<void> {
  async function keepStalling(number: number): Promise<void> {
    const agent = await shift.hireIdler(`Idler ${number}`);
    await sleep(2000 * number);
    await repeat(shift, async (inCalm) => {
      if (inCalm && number > 0) return;
      const { id, identifier } = await shift.company.createIssue({ assigneeAgentId: agent.id });
      stalled.push({ id, identifier, inCalm });
      const told = [...shift.leads, shift.deputy];
      await until(shift, () => told.every((person) => escalationsOf(person, { identifier }).length > 0));
      await until(shift, () => escalationNotes(shift, { id }));
      // Time for a nudge too many.
      await sleep(shift.random.between(4000, 8000));
      if (!shift.over.aborted) await shift.company.updateIssue(id, { status: "cancelled" });
    });
  }
  await Promise.all(Array.from({ length: IDLERS }, (_, number) => keepStalling(number)));
}
