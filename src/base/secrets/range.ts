/** Where a secret starts in a text, and where it ends. */
export type Range = readonly [start: number, end: number];

/** The matches of a pattern that ends with the secret, which is its last group. Needs the flag `g`. */
export function rangesOf(
  text: string,
  pattern: RegExp,
  isSecret: (value: string, start: number) => boolean = () => true,
): Range[] {
  const ranges: Range[] = [];
  // `matchAll` would copy the pattern, which costs more than searching a short text.
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const value = match.at(-1) ?? "";
    const start = pattern.lastIndex - value.length;
    if (isSecret(value, start)) ranges.push([start, start + value.length]);
  }
  return ranges;
}

/** At most `most` characters of the line, up to `position`. */
export function lineBefore(text: string, position: number, most: number): string {
  const before = text.slice(Math.max(0, position - most), position);
  return before.slice(before.lastIndexOf("\n") + 1);
}
