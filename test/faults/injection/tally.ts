import type { Random } from "../../signals/synthetic/random.ts";
import { deck } from "./deck.ts";

export const REQUEST_FAULTS = ["500", "429", "reset", "hang"] as const;
export const WRITE_FAULTS = ["lost reply", "500 after the write", "write lands after its time-out"] as const;
export const KILLS = [
  "kill -9 before a write",
  "kill -9 after a write",
  "kill -9, then its write lands",
  "kill -9 at any time",
] as const;
export const RESTARTS = ["database restart during a write", "database restart at any time"] as const;
export const SOCKET_FAULTS = ["sockets dropped", "sockets silently dead"] as const;
export const EVENT_FAULTS = ["event repeated", "event late", "events reordered", "event lost"] as const;
export const LASTING_FAULTS = ["removed from the channel", "Paperclip down", "group deleted"] as const;

export const FAULT_KINDS = [
  ...KILLS,
  ...RESTARTS,
  ...REQUEST_FAULTS,
  ...WRITE_FAULTS,
  ...SOCKET_FAULTS,
  ...EVENT_FAULTS,
  ...LASTING_FAULTS,
];
export type FaultKind = (typeof FAULT_KINDS)[number];

export interface Strike {
  kind: FaultKind;
  /** The request that it met, if it met one. */
  target?: string;
  at: Date;
}

/** The faults that have struck. One that was planned and met nothing is not among them. */
export class Tally {
  readonly strikes: Strike[] = [];

  constructor(readonly kinds: readonly FaultKind[]) {}

  count(kind: FaultKind, target?: string): void {
    this.strikes.push({ kind, target, at: new Date() });
  }

  /** Draws from the deck, except that a kind which has yet to strike comes first. */
  drawer<Kind extends FaultKind>(random: Random, cards: readonly Kind[]): () => Kind {
    const draw = deck(random, cards);
    return () => {
      const missing = cards.filter((kind) => this.missing.includes(kind));
      return missing.length > 0 ? random.pick(missing) : draw();
    };
  }

  get missing(): FaultKind[] {
    return this.kinds.filter((kind) => !this.strikes.some((strike) => strike.kind === kind));
  }
}
