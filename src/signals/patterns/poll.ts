import { type Evidence, evidenceOf, minPeople } from "./evidence.ts";

interface Ballot<Option> {
  total: number;
  counts: Map<Option, number>;
}

interface Agreement extends Evidence {
  share: number;
}

// With this many messages a person's habit is known, and more of them add no weight.
const fullVoice = 30;

/** Counts what each person does, and weighs people so that nobody outvotes the third most active. */
export class Poll<Option> {
  private readonly ballots = new Map<string, Ballot<Option>>();
  private from = Infinity;
  private to = 0;

  add({ author, at }: { author: string; at: number }, option: Option): void {
    let ballot = this.ballots.get(author);
    if (!ballot) {
      ballot = { total: 0, counts: new Map() };
      this.ballots.set(author, ballot);
    }
    ballot.total++;
    ballot.counts.set(option, (ballot.counts.get(option) ?? 0) + 1);
    if (at < this.from) this.from = at;
    if (at > this.to) this.to = at;
  }

  /** Each option's weighted share, largest first. */
  shares(): Map<Option, number> {
    const shares = new Map<Option, number>();
    for (const { total, counts, weight } of this.weighted()) {
      for (const [option, count] of counts)
        shares.set(option, (shares.get(option) ?? 0) + (weight * count) / total);
    }
    return new Map([...shares].sort(([, a], [, b]) => b - a));
  }

  /** The same, less what only one person does: of each option, nobody gives more than twice the next. */
  commonShares(): Map<Option, number> {
    const leaders = new Map<Option, number[]>();
    for (const { total, counts, weight } of this.weighted()) {
      for (const [option, count] of counts) {
        const parts = [...(leaders.get(option) ?? []), (weight * count) / total];
        leaders.set(option, parts.sort((a, b) => b - a).slice(0, 2));
      }
    }
    const common = [...this.shares()].map(([option, share]) => {
      const [first = 0, second = 0] = leaders.get(option) ?? [];
      return [option, share - Math.max(0, first - 2 * second)] as const;
    });
    return new Map(common.sort(([, a], [, b]) => b - a));
  }

  /** How many equally weighted messages would be as informative as these (Kish's effective size). */
  effectiveSize(): number {
    return 1 / this.weighted().reduce((sum, { weight, total }) => sum + weight ** 2 / total, 0);
  }

  /** Holds when the team's share reaches `needed`, and most people come near it on their own. */
  agreement(fits: (option: Option) => boolean, needed: number): Agreement | undefined {
    let share = 0;
    let agreeing = 0;
    const supporters: number[] = [];
    for (const { total, counts, weight } of this.weighted()) {
      let fitting = 0;
      for (const [option, count] of counts) if (fits(option)) fitting += count;
      share += (weight * fitting) / total;
      if (fitting / total < 0.75 * needed) continue;
      agreeing += weight;
      supporters.push(fitting);
    }
    if (share < needed - 1e-9 || agreeing < 0.65) return undefined;
    const evidence = evidenceOf(supporters, this.from, this.to);
    return evidence && { share: Math.round(share * 100) / 100, ...evidence };
  }

  private weighted(): (Ballot<Option> & { weight: number })[] {
    const ballots = [...this.ballots.values()];
    const totals = ballots.map(({ total }) => total).sort((a, b) => b - a);
    const cap = Math.min(fullVoice, totals[minPeople - 1] ?? 1);
    const voices = totals.reduce((sum, total) => sum + Math.min(total, cap), 0);
    return ballots.map((ballot) => ({ ...ballot, weight: Math.min(ballot.total, cap) / voices }));
  }
}

export function quantile(poll: Poll<number>, fraction: number): number {
  let reached = 0;
  for (const [option, share] of [...poll.shares()].sort(([a], [b]) => a - b)) {
    reached += share;
    if (reached >= fraction - 1e-9) return option;
  }
  return 0;
}
