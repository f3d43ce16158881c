import { unescaped } from "../slack/text.ts";

export const someone = "@someone";

export const codeBlock = /```[\s\S]*?(?:```|$)/g;
const quotation = /^ {0,3}(?:(?:&gt;|>){3}[\s\S]*|(?:&gt;|>).*)/gm;
const inlineCode = /`[^`\n]+`/g;
const reference = /<([^<>|]*)(?:\|([^<>]*))?>/g;
export const emojiCode = /:(?:[a-z+-][a-z\d_+-]{0,40}|100):/g;
const notProse = new RegExp(
  [reference, /&(?:lt|gt|amp);/, inlineCode, emojiCode].map(({ source }) => source).join("|"),
  "g",
);
// Control and direction characters can hide text from the person who reviews it.
const invisible = /[^\P{C}\p{Cn}\n\t\u200d]/gu;

/** A message without what its author only quoted or pasted. */
export function ownWords(markup: string): string {
  const unfenced = markup.includes("```") ? markup.replace(codeBlock, "\n") : markup;
  return /&gt;|>/.test(unfenced) ? unfenced.replace(quotation, "") : unfenced;
}

function spellOut(_whole: string, target: string, label: string | undefined): string {
  if (target.startsWith("@")) return someone;
  if (target.startsWith("#")) return `#${label || "channel"}`;
  if (target.startsWith("!")) return label ?? `@${target.slice(1).split("^")[0]}`;
  if (/^(?:mailto|tel):/.test(target)) return "[redacted]";
  // A link's query often holds a signature or a password.
  const address = target.split(/[?#]/)[0] ?? "";
  // Slack labels a bare link with the link itself, shortened, and with its query.
  return label && !/^\S+\.\S+$/.test(label) ? `${label} (${address})` : address;
}

/** Slack's markup as text that names nobody by id. It is not yet redacted. */
export function withoutMarkup(markup: string): string {
  return unescaped(markup.replace(invisible, "").replace(reference, spellOut));
}

/** Only the author's sentences: no code, quotations, links, mentions or emoji. It is not yet redacted. */
export function prose(markup: string): string {
  if (!/[`<>&:]/.test(markup)) return markup;
  return ownWords(markup).replace(notProse, " ");
}
