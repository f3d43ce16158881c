import { setTimeout as sleep } from "node:timers/promises";
import type { ProxiedRequest, Treatment } from "../../sandbox/proxy-rules.ts";
import type { Random } from "../../signals/synthetic/random.ts";
import { deck } from "./deck.ts";
import type { REQUEST_FAULTS, Tally, WRITE_FAULTS } from "./tally.ts";
import { writeIn } from "./writes.ts";

export type Service = "Slack" | "Paperclip";
type Kind = (typeof REQUEST_FAULTS)[number] | (typeof WRITE_FAULTS)[number];

/** How long Kiki waits for an answer. */
const TIME_OUT = { Slack: 10_000, Paperclip: 15_000 };
/** A write that nobody waits for any more lands this much later. */
export const LATENESS = 3000;

const CHANCE = { write: 0.45, Slack: 0.08, Paperclip: 0.025 };
// A hang holds up its whole job, so there are few, or the work would stand still and meet no other fault.
const AT_ONCE: Kind[] = ["500", "429", "reset"];
const AFTERWARDS: Kind[] = ["lost reply", "500 after the write"];
const ON_READS: Kind[] = [...Array<Kind[]>(12).fill(AT_ONCE).flat(), "hang"];
const ON_WRITES: Kind[] = [
  ...Array<Kind[]>(2)
    .fill([...AT_ONCE, ...AFTERWARDS, ...AFTERWARDS])
    .flat(),
  "hang",
  "write lands after its time-out",
];

/** Decides what befalls each request. Writes are few and matter most, so far more of them are hit. */
export function requestFaults(
  random: Random,
  tally: Tally,
): (service: Service, request: ProxiedRequest) => Treatment | undefined {
  const [forRead, forWrite] = [deck(random, ON_READS), tally.drawer(random, ON_WRITES)];
  return (service, request) => {
    const write = writeIn(request);
    if (!random.chance(CHANCE[write ? "write" : service])) return undefined;
    const kind = write ? forWrite() : forRead();
    tally.count(kind, write ?? `other call to ${service}`);
    const treatments: Record<Kind, Treatment> = {
      500: { fault: { status: 500 } },
      429: { fault: { status: 429, retryAfter: random.whole(1, 2) } },
      reset: { fault: "reset" },
      hang: { fault: "hang" },
      "lost reply": { fault: "lose-reply" },
      "500 after the write": { fault: { status: 500, afterWrite: true } },
      "write lands after its time-out": { before: () => sleep(TIME_OUT[service] + LATENESS) },
    };
    return treatments[kind];
  };
}
