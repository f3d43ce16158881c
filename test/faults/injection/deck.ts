import type { Random } from "../../signals/synthetic/random.ts";

/** Draws in a seeded order, and every card once before any again, so that a short run misses none. */
export function deck<T>(random: Random, cards: readonly T[]): () => T {
  let left: T[] = [];
  return () => {
    if (left.length === 0) left = random.some(cards, cards.length);
    return left.pop() as T;
  };
}
