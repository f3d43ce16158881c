import { setTimeout as sleep } from "node:timers/promises";
import { type Message, type Person, textOf } from "../../sandbox/slack/index.ts";
import type { Stage } from "../stage.ts";
import { type Remedied, remedyStall, reopen, STALL_REMEDIES, startRemedies } from "./remedies.ts";
import { repeat, type Shift, until, versionsOf } from "./shift.ts";

const IDLERS = 3;
/** The idlers' leads, and the one who reopens. */
export const FIRST_PRESSES = IDLERS + 1;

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

export async function nudgesOn(
  { company }: Stage,
  { id }: { id: string },
  before = Date.now(),
): Promise<number> {
  return (await company.comments(id)).filter(
    ({ body, createdAt }) => body.startsWith("Kiki") && Date.parse(createdAt) < before,
  ).length;
}

export async function escalationNotes({ company }: Stage, { id }: { id: string }): Promise<number> {
  const notes = (await company.documents(id)).find(({ key }) => key === "kiki");
  return notes?.body.match(/`kiki:escalated:/g)?.length ?? 0;
}

/**
 * Each idle agent gets one issue after another. No lead takes it, so it goes to the deputy. Then a lead presses
 * the next of the remedies. Beside that, a lead reopens finished work.
 */
export async function stall(shift: Shift, stalled: Stalled[], remedied: Remedied[]): Promise<void> {
  const { company, leads, deputy } = shift;
  const { script, reliefId, stop } = await startRemedies(shift, remedied);
  shift.over.addEventListener("abort", stop);
  let turns = 0;

  async function keepStalling(number: number): Promise<void> {
    const agent = await company.createAgent({ name: `Idler ${number}`, adapter: "claude_local", script });
    // One more has the stall in calm, so that this need not wait for another's last.
    await (number < IDLERS ? sleep(2000 * number) : until(shift, () => shift.calm.aborted));
    await repeat(shift, async (inCalm) => {
      if (inCalm && number < IDLERS) return;
      const remedy = STALL_REMEDIES[turns++ % STALL_REMEDIES.length] ?? "reply";
      const { id, identifier } = await company.createIssue({ assigneeAgentId: agent.id });
      stalled.push({ id, identifier, inCalm });
      await until(shift, () =>
        [...leads, deputy].every((one) => escalationsOf(one, { identifier }).length > 0),
      );
      await until(shift, () => escalationNotes(shift, { id }));
      // Time for a nudge too many.
      await sleep(shift.random.between(4000, 8000));
      const [dm] = escalationsOf(leads[0], { identifier });
      if (dm && !shift.over.aborted) await remedyStall(shift, { id, identifier }, dm, remedy, remedied);
    });
  }
  const idlers = Array.from({ length: IDLERS + 1 }, (_, number) => keepStalling(number));
  await Promise.all([...idlers, reopen(shift, reliefId, remedied)]);
}
