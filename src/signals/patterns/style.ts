import type { Pattern, StyleTrait } from "../findings.ts";
import type { Observation } from "../observation.ts";
import { Mark } from "../text/marks.ts";
import { Poll, quantile } from "./poll.ts";

const shownBy = [
  { trait: "emoji", mark: Mark.emoji, needed: 0.4 },
  { trait: "lowercase", mark: Mark.lowercase, needed: 0.8 },
  { trait: "lists", mark: Mark.lists, needed: 0.25 },
  { trait: "code", mark: Mark.code, needed: 0.3 },
] as const;

export function messageStyle(messages: readonly Observation[]): Pattern | undefined {
  const lengths = new Poll<number>();
  const marks = new Poll<number>();
  for (const message of messages) {
    lengths.add(message, message.wordCount);
    marks.add(message, message.marks);
  }
  const tested = [
    { trait: "short" as StyleTrait, agreed: lengths.agreement((words) => words <= 12, 0.8) },
    { trait: "long" as StyleTrait, agreed: lengths.agreement((words) => words >= 35, 0.6) },
    ...shownBy.map(({ trait, mark, needed }) => ({
      trait,
      agreed: marks.agreement((shown) => (shown & mark) !== 0, needed),
    })),
  ];
  const held = tested.flatMap(({ trait, agreed }) => (agreed ? [{ trait, ...agreed }] : []));
  const [weakest] = held.toSorted((a, b) => a.support.messages - b.support.messages);
  if (!weakest) return undefined;
  const value = { traits: held.map(({ trait }) => trait), medianWords: quantile(lengths, 0.5) };
  return { kind: "message_style", value, support: weakest.support, period: weakest.period };
}
