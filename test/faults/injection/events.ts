import { setTimeout as sleep } from "node:timers/promises";
import type { Slack } from "../../sandbox/slack/index.ts";
import type { Random } from "../../signals/synthetic/random.ts";
import { deck } from "./deck.ts";
import { EVENT_FAULTS, SOCKET_FAULTS, type Tally } from "./tally.ts";

/** Past the age at which Kiki stops taking an event at its word. */
const LATE = 12_000;

export async function breakSockets(
  slack: Slack,
  random: Random,
  tally: Tally,
  stopped: AbortSignal,
): Promise<void> {
  const next = deck(random, SOCKET_FAULTS);
  while (await sleep(random.between(10_000, 30_000), true, { signal: stopped }).catch(() => false)) {
    while (slack.sockets.connections === 0 && !stopped.aborted) await sleep(100);
    if (stopped.aborted) return;
    const kind = next();
    tally.count(kind);
    if (kind === "sockets dropped") slack.sockets.drop();
    else slack.sockets.goSilent();
  }
}

/** Takes reactions, in the order in which people add them, and meddles with their events. */
export type Deliver = (reactions: (() => Promise<void>)[]) => Promise<void>;

export function eventFaults(slack: Slack, random: Random, tally: Tally, stopped: AbortSignal): Deliver {
  const next = tally.drawer(random, EVENT_FAULTS);
  return async (reactions) => {
    let events: object[] = [];
    slack.events.hold();
    const added = reactions.map((react) => react());
    await slack.events.release((held) => {
      events = held;
      return [];
    });
    await Promise.all(added);

    const kind = stopped.aborted ? undefined : next();
    if (kind === "event late") await sleep(LATE);
    // With nobody listening, the fault would strike nothing.
    while (slack.sockets.connections === 0 && !stopped.aborted) await sleep(100);
    if (kind && slack.sockets.connections > 0) tally.count(kind);
    if (kind === "event lost") return;
    if (kind === "events reordered") events.reverse();
    await slack.events.release(() =>
      kind === "event repeated" ? [...events, ...events, ...events] : events,
    );
  };
}
