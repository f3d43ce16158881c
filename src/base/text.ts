import { closest, distance } from "fastest-levenshtein";
import { startWithoutSecrets } from "./secrets.ts";

/** At most `most` UTF-16 units, ending in "…" if cut, and never cut inside a surrogate pair or a secret. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${startWithoutSecrets(text, most - 1)
    .slice(0, most - 1)
    .replace(/[\ud800-\udbff]$/, "")
    .trimEnd()}…`;
}

/** Outside text on one line, without control characters or marks that reverse the reading order. */
export function oneLine(text: string, most: number): string {
  return shorten(text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim(), most);
}

/** Outside text of several lines, without control characters or marks that change the reading order. */
export function withoutControls(text: string): string {
  return text.replace(/(?![\t\n\r])[\p{Cc}\p{Bidi_Control}]/gu, "");
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

export function times(count: number): string {
  return ["never", "once", "twice"][count] ?? `${count} times`;
}

export function dollars(amount: number): string {
  return amount.toLocaleString("en", { style: "currency", currency: "USD" });
}

/** Whole dollars go without their cents. */
export function money(cents: number): string {
  return dollars(cents / 100).replace(/\.00$/, "");
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "a, b and c". */
export function andList(items: readonly string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

/** "a, b or c". */
export function orList(items: readonly string[]): string {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(items);
}

/** "a, b and 4 more", or with a noun "a, b and 4 other agents". `count` is for when `items` is cut already. */
export function andFew(
  items: readonly string[],
  most: number,
  { noun, count = items.length }: { noun?: string; count?: number } = {},
): string {
  const named = items.slice(0, most);
  const rest = count - named.length;
  const others = noun ? plural(rest, `other ${noun}`) : plural(rest, "more", "more");
  return andList(rest > 0 ? [...named, others] : named);
}

/** The choice that a typed word most likely meant, by its initials or its spelling. */
export function nearest(typed: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0) return undefined;
  const word = typed.slice(0, 100).toLowerCase();
  const lowered = choices.map((choice) => choice.toLowerCase());
  const byInitials = lowered.findIndex((choice) => choice.replace(/(\S)\S*\s*/gu, "$1") === word);
  if (word.length > 1 && byInitials >= 0) return choices[byInitials];
  const best = closest(word, lowered);
  // Half of a short word must be right, or "PO" would be near "QA".
  const mostEdits = Math.min(Math.max(2, best.length / 3), best.length / 2);
  return distance(word, best) <= mostEdits ? choices[lowered.indexOf(best)] : undefined;
}

// JSON lets these through, and a terminal or a reader of lines would act on them.
const UNSAFE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/** JSON for a command to print, in which outside text stays text. */
export function terminalJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    UNSAFE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Undefined unless the text is JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Lines to print, without the control characters on which a terminal would act. */
export function terminalText(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, " ");
}
