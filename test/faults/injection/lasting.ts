import { setTimeout as sleep } from "node:timers/promises";
import type { FaultProxy } from "../../sandbox/proxy.ts";
import type { Message, Person } from "../../sandbox/slack/index.ts";
import { firstPayload, type Shift, until } from "../workload/shift.ts";
import type { LASTING_FAULTS, Tally } from "./tally.ts";

type Kind = (typeof LASTING_FAULTS)[number];

/** One fault that lasted until the leads had been told of it. Times are milliseconds since 1970. */
export interface Spell {
  kind: Kind;
  began: number;
  ended?: number;
}

/** After this, a fault that Kiki has not reported is ended all the same. */
const PATIENCE = 240_000;
/** Time for a second report, and for work to pile up. */
const LINGERS = 15_000;
/** Kiki dates an outage by Paperclip's clock, which it knows to the second. */
const CLOCK_MARGIN = 2000;

/** The DMs in which a lead was told of one of the spells. */
export function reportsOf(lead: Person, spell: Spell, spells: Spell[]): Message[] {
  const { kind, began } = spell;
  if (kind === "Paperclip down") return reportsOfOutage(lead, spell);
  const next = spells.find((other) => other.kind === kind && other.began > began);
  return lead.dms().filter((dm) => {
    if (kind === "group deleted") return /The group .* has been deleted/.test(dm.text);
    const { notice } = firstPayload(dm);
    return notice === "trouble:slack-channel" && postedAt(dm) > began && !(next && postedAt(dm) > next.began);
  });
}

/** Passing faults can add up to a short outage of their own, and Kiki dates one that runs into the spell earlier. */
function reportsOfOutage(lead: Person, { began, ended = Number.POSITIVE_INFINITY }: Spell): Message[] {
  const sinceOf = (dm: Message) => Number(firstPayload(dm).since);
  const reports = lead
    .dms()
    .filter((dm) => firstPayload(dm).notice === "trouble:paperclip-down" && sinceOf(dm) < ended);
  const within = reports.filter((dm) => sinceOf(dm) > began - CLOCK_MARGIN);
  const outlasts = (dm: Message) =>
    dm.metadata?.event_payload.open || allClearsOf(lead, dm).some((allClear) => postedAt(allClear) > ended);
  return within.length > 0 ? within : reports.filter(outlasts);
}

function postedAt({ ts }: Message): number {
  return Number(ts) * 1000;
}

/** The DMs that told a lead that the outage of this report is over. */
export function allClearsOf(lead: Person, report: Message): Message[] {
  const key = `${firstPayload(report).kiki_group}:over@${lead.id}`;
  return lead.dms().filter((dm) => firstPayload(dm).kiki_key === key);
}

/** Deletes a group of leads for good. By turns, removes Kiki from its channel and takes Paperclip away. */
export async function causeLastingFaults(
  shift: Shift,
  paperclip: FaultProxy[],
  tally: Tally,
  spells: Spell[],
): Promise<void> {
  const { slack, channel, leads, onCall, random, calm } = shift;
  const pause = (ms: number) => sleep(ms, true, { signal: calm }).catch(() => false);

  async function strike(kind: Kind, cause: () => unknown, mend?: () => unknown): Promise<void> {
    const spell: Spell = { kind, began: Date.now() };
    spells.push(spell);
    await cause();
    const isReported = () => leads.every((lead) => reportsOf(lead, spell, spells).length > 0);
    const untilReported = () => until(shift, () => isReported() || calm.aborted, PATIENCE);
    // Asked twice, as the first report may be of an earlier outage whose end is still on its way.
    if ((await untilReported()) && mend) await pause(LINGERS).then(untilReported);
    await mend?.();
    spell.ended = Date.now();
    tally.count(kind);
  }

  const removal = () =>
    strike(
      "removed from the channel",
      () => (channel.hasKiki = false),
      () => (channel.hasKiki = true),
    );
  const outage = () =>
    strike(
      "Paperclip down",
      () => Promise.all(paperclip.map((proxy) => proxy.down())),
      () => Promise.all(paperclip.map((proxy) => proxy.up())),
    );
  /** To Kiki, a fault that is back before it has seen the end is still the same one. */
  const allAreOver = () =>
    spells.every((spell) =>
      leads.every((lead) => reportsOf(lead, spell, spells).every((dm) => !dm.metadata?.event_payload.open)),
    );

  async function byTurns(): Promise<void> {
    // A short run needs one of each, so only the later ones are far apart.
    for (let turn = 0; await pause(turn < 2 ? 15_000 : random.between(60_000, 120_000)); turn++) {
      if (turn >= 2) await until(shift, () => allAreOver() || calm.aborted);
      if (!calm.aborted) await (turn % 2 === 0 ? removal() : outage());
    }
  }

  const { groups } = slack.workspace;
  await Promise.all([strike("group deleted", () => groups.splice(groups.indexOf(onCall), 1)), byTurns()]);
}
