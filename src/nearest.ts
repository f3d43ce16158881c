import { closest, distance } from "fastest-levenshtein";

/** The choice that a typed word most likely meant, if any is near. */
export function nearest(typed: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0) return undefined;
  const word = typed.slice(0, 100).toLowerCase();
  const lowered = choices.map((choice) => choice.toLowerCase());
  const best = closest(word, lowered);
  return distance(word, best) <= Math.max(2, best.length / 3) ? choices[lowered.indexOf(best)] : undefined;
}
