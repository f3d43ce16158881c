import { UserError } from "../base/errors.ts";
import { nearest } from "../base/text.ts";
import type { Named } from "./company.ts";

function fold(text: string): string {
  return text.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();
}

type Labelled = Named & { issuePrefix?: string; urlKey?: string };

/** The items that a person may have meant by an id, name, issue prefix or key in a URL, in any letter case. */
export function matchesOf<T extends Labelled>(typed: string, items: readonly T[]): T[] {
  const wanted = fold(typed);
  const matches = items.filter((item) =>
    [item.id, item.name, item.issuePrefix, item.urlKey].some(
      (label) => label !== undefined && fold(label) === wanted,
    ),
  );
  const exact = matches.filter((item) => item.name === typed);
  return exact.length === 1 ? exact : matches;
}

/** The one match, or else an error that says what to type. */
export function pickNamed<T extends Labelled>(noun: string, typed: string, items: readonly T[]): T {
  const matches = matchesOf(typed, items);
  const [match, another] = matches;
  if (match && !another) return match;
  if (match) {
    const ids = matches.map(({ id }) => id).join(", ");
    throw new UserError(`"${typed}" fits more than one ${noun}. Use one of these ids: ${ids}.`);
  }
  throw new UserError(`There is no ${noun} "${typed}". ${suggest(typed, items)}`);
}

/** One of the companies in the settings. What those call it counts first, as it may have been renamed since. */
export function pickConfigured<T extends Labelled & { nameInSettings: string }>(
  typed: string,
  companies: readonly T[],
): T {
  const asWritten = companies.find(({ nameInSettings }) => fold(nameInSettings) === fold(typed));
  return asWritten ?? pickNamed("company", typed, companies);
}

function suggest(typed: string, items: readonly Named[]): string {
  const names = items.map(({ name }) => name);
  const near = nearest(typed, names);
  if (near) return `Did you mean "${near}"?`;
  if (names.length === 0) return "Kiki sees none at all: create it first.";
  return `Use one of: ${names.slice(0, 12).join(", ")}${names.length > 12 ? ", …" : "."}`;
}
