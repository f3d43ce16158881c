import { setTimeout as sleep } from "node:timers/promises";
import type { Postgres } from "../../sandbox/postgres.ts";
import type { ProxiedRequest, Treatment } from "../../sandbox/proxy-rules.ts";
import type { Random } from "../../signals/synthetic/random.ts";
import type { Replica } from "../replica.ts";
import { deck } from "./deck.ts";
import { LATENESS } from "./requests.ts";
import { KILLS, RESTARTS, type Tally } from "./tally.ts";
import { type Write, writeIn } from "./writes.ts";

type Kind = (typeof KILLS)[number] | (typeof RESTARTS)[number];

const TARGETS: Write[] = [
  "card",
  "card",
  "card",
  "escalation",
  "edit",
  "nudge",
  "remedy",
  "remedy",
  "new work",
  "new work",
  "cancel",
  "result",
  "decision",
  "request",
  "answer",
  "private reply",
  "alarm",
  "review",
  "instructions",
];
/** After this long without the write that it waits for, an ambush takes any that the last one did not. */
const PATIENCE = 5000;
/** Long enough for another replica to find the write's lock free and do the same, if Kiki let it. */
const HELD_THROUGH_RESTART = 8000;

interface Ambush {
  kind: Kind;
  target: Write;
  since: number;
}

/** Kills and database restarts, one at a time, most of them lying in wait for a write. */
export class Crashes {
  #ambush?: Ambush;
  #striking?: Promise<void>;
  #lastMet?: Write;

  constructor(
    private readonly random: Random,
    private readonly tally: Tally,
    private readonly postgres?: Postgres,
  ) {}

  async run(replicas: Replica[], stopped: AbortSignal): Promise<void> {
    const nextKind = deck(this.random, [...KILLS, ...(this.postgres ? RESTARTS : [])]);
    const nextTarget = deck(this.random, TARGETS);
    while (!stopped.aborted) {
      const kind = nextKind();
      // Kiki needs time to get work done between its deaths, or there would be no write to aim at.
      const isUp = () => replicas.filter((one) => one.isRunning).length > replicas.length / 2;
      const downSince = Date.now();
      while (!isUp() && !stopped.aborted) await sleep(100);
      const life = Math.max(this.random.between(6000, 14_000), 2 * (Date.now() - downSince));
      await sleep(life / replicas.length, undefined, { signal: stopped }).catch(() => {});
      if (stopped.aborted) break;
      if (kind.endsWith("at any time")) this.#strike(kind, this.random.pick(replicas));
      else this.#ambush = { kind, target: nextTarget(), since: Date.now() };
      while (!this.#striking && !stopped.aborted) await sleep(100);
      this.#ambush = undefined;
      await this.#striking;
      this.#striking = undefined;
    }
  }

  /** Springs the ambush, if this is the write that it waits for. */
  treat(replica: Replica, request: ProxiedRequest): Treatment | undefined {
    const write = writeIn(request);
    if (!this.#ambush || !write) return undefined;
    const { kind, target, since } = this.#ambush;
    if (write !== target && (Date.now() - since < PATIENCE || write === this.#lastMet)) return undefined;
    this.#lastMet = write;
    this.#ambush = undefined;
    const strike = () => this.#strike(kind, replica, write);
    if (kind === "kill -9 before a write") return { before: strike, fault: "reset" };
    if (kind === "kill -9 after a write") return { after: strike };
    if (kind === "kill -9, then its write lands")
      return { before: () => Promise.all([strike(), sleep(LATENESS)]) };
    return { before: () => Promise.all([strike(), sleep(HELD_THROUGH_RESTART)]) };
  }

  #strike(kind: Kind, replica: Replica, write?: Write): Promise<void> {
    this.tally.count(kind, write);
    const downtime = this.random.between(0, 1500);
    const restart = kind.startsWith("database") && this.postgres?.restart(() => sleep(downtime));
    this.#striking = restart || replica.killAndRestart();
    return this.#striking;
  }
}
