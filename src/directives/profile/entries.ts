import type { Pattern } from "../../signals/findings.ts";

/** One pattern for each item of a list. */
export function splitPattern(pattern: Pattern): Pattern[] {
  if (pattern.kind === "message_style") {
    return pattern.value.traits.map((trait) => ({
      ...pattern,
      value: { ...pattern.value, traits: [trait] },
    }));
  }
  if (!Array.isArray(pattern.value)) return [pattern];
  return pattern.value.map((item) => ({ ...pattern, value: [item], support: item.support }) as Pattern);
}

/** The reverse of `splitPattern`: one pattern for each kind, with the evidence of its first item. */
export function joinPatterns(parts: readonly Pattern[]): Pattern[] {
  const joined = new Map<Pattern["kind"], Pattern>();
  for (const part of parts) {
    const earlier = joined.get(part.kind);
    joined.set(part.kind, earlier ? append(earlier, part) : part);
  }
  return [...joined.values()];
}

function append(list: Pattern, item: Pattern): Pattern {
  if (list.kind === "message_style" && item.kind === "message_style") {
    return { ...list, value: { ...list.value, traits: [...list.value.traits, ...item.value.traits] } };
  }
  return { ...list, value: [list.value, item.value].flat() } as Pattern;
}

/** What a split pattern is about, if its kind has several. */
export function itemName({ kind, value }: Pattern): string | undefined {
  if (kind === "tools") return value[0]?.name;
  if (kind === "glossary") return value[0]?.term;
  if (kind === "channel_topics") return `#${value[0]?.channel}`;
  if (kind !== "message_style") return undefined;
  const [trait] = value.traits;
  // These two exclude each other, so one must replace the other.
  return trait === "short" || trait === "long" ? "length" : trait;
}

/** The same for a statement and whatever later replaces it. */
export function entryKey(part: Pattern): string {
  const item = itemName(part);
  return item ? `${part.kind}:${item.toLowerCase()}` : part.kind;
}
