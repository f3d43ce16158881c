import type { Pattern } from "../findings.ts";

type Evidence = Pick<Pattern, "support" | "period">;

export const MIN_PEOPLE = 3;
export const MIN_MESSAGES = 20;

function isoDate(seconds: number): string {
  return new Date(seconds * 1000).toISOString().slice(0, 10);
}

/** Evidence from each person's number of messages, or nothing when it is too thin. */
function evidenceOf(counts: readonly number[], from: number, to: number): Evidence | undefined {
  const [loudest = 0, runnerUp = 0] = counts.toSorted((a, b) => b - a);
  const messages = counts.reduce((sum, count) => sum + count, 0);
  // The loudest person cannot supply the messages that the others lack.
  const balanced = messages - loudest + Math.min(loudest, 1.5 * runnerUp);
  if (counts.length < MIN_PEOPLE || balanced < MIN_MESSAGES) return undefined;
  return { support: { people: counts.length, messages }, period: { from: isoDate(from), to: isoDate(to) } };
}

export function evidenceIn(messages: Iterable<{ author: string; at: number }>): Evidence | undefined {
  const counts = new Map<string, number>();
  let from = Infinity;
  let to = 0;
  for (const { author, at } of messages) {
    counts.set(author, (counts.get(author) ?? 0) + 1);
    from = Math.min(from, at);
    to = Math.max(to, at);
  }
  return evidenceOf([...counts.values()], from, to);
}

/** Whether something was seen within 90 days of the newest message. A long export holds retired things. */
export function isCurrent({ period }: Evidence, newest: number): boolean {
  return period.to >= isoDate(newest - 90 * 86_400);
}

/**
 * How unlikely it is, as a negative natural logarithm, that `trials` independent messages reach
 * `share` when chance gives `expected` (the Chernoff bound).
 */
export function improbability(share: number, expected: number, trials: number): number {
  if (share <= expected) return 0;
  const rest = share < 1 - 1e-9 ? (1 - share) * Math.log((1 - share) / (1 - expected)) : 0;
  return trials * (share * Math.log(share / expected) + rest);
}

interface Ballot<Option> {
  total: number;
  counts: Map<Option, number>;
}

interface Agreement extends Evidence {
  share: number;
}

// With this many messages a person's habit is known, and more of them add no weight.
const MESSAGES_FOR_FULL_WEIGHT = 30;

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
    const cap = Math.min(MESSAGES_FOR_FULL_WEIGHT, totals[MIN_PEOPLE - 1] ?? 1);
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
