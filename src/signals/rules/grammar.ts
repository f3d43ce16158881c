/** How one language states a norm. Patterns see a lower-case sentence with code and quotes blanked out. */
export interface Grammar {
  /** Every sentence that fits `norms` holds one of these words, and most messages hold none. */
  cue: RegExp;
  /** A sentence that fits any of these states a norm… */
  norms: RegExp[];
  /** …as does one of these, more mildly, if it also says when or where it holds… */
  whenScoped: RegExp[];
  scope: RegExp;
  /** …unless it is about one occasion, one person, a doubt, a wish, hearsay, or a thing said earlier. */
  unless: RegExp;
}

/** Joins alternatives that are written with spaces between them. An underscore stands for a space. */
export function anyOf(words: string): string {
  return `(?:${words.trim().split(/\s+/).join("|").replaceAll("_", " ")})`;
}

export function pattern(parts: TemplateStringsArray, ...values: string[]): RegExp {
  return new RegExp(String.raw(parts, ...values));
}
