import type { Pattern } from "../findings.ts";

export type Evidence = Pick<Pattern, "support" | "period">;

export const minPeople = 3;
export const minMessages = 20;

function isoDate(seconds: number): string {
  return new Date(seconds * 1000).toISOString().slice(0, 10);
}

/** Evidence from each person's number of messages, or nothing when it is too thin. */
export function evidenceOf(counts: readonly number[], from: number, to: number): Evidence | undefined {
  const [loudest = 0, runnerUp = 0] = counts.toSorted((a, b) => b - a);
  const messages = counts.reduce((sum, count) => sum + count, 0);
  // The loudest person cannot supply the messages that the others lack.
  const balanced = messages - loudest + Math.min(loudest, 1.5 * runnerUp);
  if (counts.length < minPeople || balanced < minMessages) return undefined;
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
export function surprise(share: number, expected: number, trials: number): number {
  if (share <= expected) return 0;
  const rest = share < 1 - 1e-9 ? (1 - share) * Math.log((1 - share) / (1 - expected)) : 0;
  return trials * (share * Math.log(share / expected) + rest);
}
