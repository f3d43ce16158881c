/** At most `most` UTF-16 units, ending in "…" if cut, and never cut inside a surrogate pair. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text
    .slice(0, most - 1)
    .replace(/[\ud800-\udbff]$/, "")
    .trimEnd()}…`;
}

/** Outside text on one line, without control characters or marks that reverse the reading order. */
export function oneLine(text: string, most: number): string {
  return shorten(text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim(), most);
}
