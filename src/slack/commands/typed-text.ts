import { unescaped } from "../text.ts";

const MOST_CHARACTERS = 500;
const ISSUE = /^[a-z][a-z0-9]*-\d+$/i;

/** The words that a person meant, from the text that Slack sends for what they typed or pasted. */
export function typedWords(text: string): string[] {
  const unlinked = text
    .slice(0, MOST_CHARACTERS)
    .replace(/<(https?:[^|<>]*)(?:\|[^<>]*)?>/g, " $1 ")
    .replace(/<([@#])[^|<>]*\|([^<>]*)>/g, "$1$2");
  return unescaped(unlinked)
    .split(/[\s\u200b]+/)
    .map(tidyWord)
    .filter(Boolean);
}

function tidyWord(typed: string): string {
  const word = typed.replace(/^[*_~`"“”„‘’']+|[*_~`"“”‘’']+$/g, "");
  const [, linked] = /^https?:.*\/issues\/([\w-]+)/i.exec(word) ?? [];
  const issue = (linked ?? word).replace(/^#|[.,;:?!]$/g, "").replace(/[‐‑–—]/, "-");
  return ISSUE.test(issue) ? issue : (linked ?? word);
}

/** "ACM" for a word such as "acm-7". */
export function issuePrefixOf(word: string): string | undefined {
  return ISSUE.test(word) ? word.split("-")[0]?.toUpperCase() : undefined;
}
