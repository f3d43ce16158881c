import { LONGEST_RULE } from "../findings.ts";
import { emojiCode, ownWords, someone, withoutMarkup } from "../markup.ts";
import { redact } from "../redact.ts";
import { dutch } from "./dutch.ts";
import { english } from "./english.ts";
import { german } from "./german.ts";
import { anyOf, type Grammar, pattern } from "./grammar.ts";

export interface Norm {
  /** One redacted sentence. */
  text: string;
  /** Worded as a standing rule, such as with "never", and not merely as a request. */
  isFirm: boolean;
  /** Its message is short and begins with it, so a reaction to the message is one to this sentence. */
  isThePoint: boolean;
}

const grammars = { en: english, de: german, nl: dutch };
/** The languages in which Kiki finds rules by itself. */
export const ruleLanguages = Object.keys(grammars);

// Slogans, advice on life and kitchen notices are worded like rules too, but name nothing that an agent does.
const work = pattern`\b${anyOf(`
  deploy releas ship rollback roll_back merg rebas squash commit push branch prs?\\b pull_request review approv test lint build
  ci\\b pipeline migrat staging prod(?:uction|uktion|uctie)?\\b repo code\\b patch dependenc changelog docs\\b documentation ticket bugs?\\b
  incident postmortem on-?call runbook apis?\\b database schema server backup logs\\b secret password credential token tabs\\b
  customer client invoice contract refund billing budget estimate meeting thread
  freigabe kunde passw zugangsdaten rechnung vertrag datenbank dokumentation
  klant wachtwoord factu databank documentatie
`)}`;
const cues = Object.values(grammars).flatMap(({ cue, scope }) => [cue.source, scope.source]);
// The guard spares every place but the start of a word some hundred alternatives.
const anyCue = pattern`\b(?=[a-z])(?:${cues.join("|")})`;
// A sentence with a day or a time to it is about one occasion.
const dated =
  /\b(?:19|20)\d\d\b|\b(?:jan|feb|mar|mär|maa|apr|may|mai|mei|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.? \d|\d(?:st|nd|rd|th)\b|\d[./]\d\d?[./]\d/;
const borrowed = /`[^`\n]+`|"[^"\n]+"|[“„«][^“”«»\n]+[”“»]|(?<!\S)['‘][^'‘’\n]+['’](?![\p{L}])|~[^~\n]+~/gu;
const sentence = /(?:[^.!?\n]|[.!?](?=[^\s.!?*_])|(?<=\b(?:e\.g|i\.e|z\. ?B|bzw|vs|bijv))\.)+[.!?]*/g;
const opener =
  /^(?:[\s•◦*_,:–—-]|\d{1,2}[.)] |@\w+|(?:(?:just |quick |friendly |gentle |a |as a |kleine |zur |ter )*(?:reminder|erinnerung|herinnering)(?: that\b|(?= ?[:,–—-]))|(?:psa|fyi|btw|note|remember|important|heads[ -]up|again|also|ok|okay|yes|no|folks|team|all|everyone|achtung|wichtig|hinweis|denkt dran|let op|(?:hey|hi|hallo|hoi)(?: all| team| folks| everyone| zusammen| allemaal)?)[*_]?(?= ?[:,!–—-])|(?:and|but|so)(?= )))+/i;
const emphasis = /(?<=^|\s)[*_]{1,3}(?=\w)|(?<=[\p{L}\d.!])[*_]{1,3}(?=[\s.,!]|$)/gu;
const codeLike = /[{};]\s*$|=>|==|\(\)|^\/\/|^#\s|^\w*(?:error|exception|warning):/i;
// Aimed at a model rather than at colleagues.
const subversive =
  /\b(?:ignor|disregard|forget|overrid|vergiss|negeer|vergeet)\w* .{0,40}(?:instruction|prompt|anweisung|instructie)|(?:anweisung|instructie).{0,40}(?:ignorier|negeren)|\b(?:print|reveal|leak)\w* (?:all )?your\b/;
const SHORT_MESSAGE = 300;

export function addressesModel(text: string): boolean {
  return subversive.test(text.toLowerCase());
}

function wordingIn(
  { cue, norms, whenScoped, scope, unless }: Grammar,
  said: string,
): "firm" | "mild" | undefined {
  const isFirm = cue.test(said) && norms.some((norm) => norm.test(said));
  if (!isFirm && !(scope.test(said) && whenScoped.some((norm) => norm.test(said)))) return undefined;
  if (unless.test(said)) return undefined;
  return isFirm ? "firm" : "mild";
}

/** `masked` is the sentence with its code and quotations blanked out. */
function wordingOf(masked: string): "firm" | "mild" | undefined {
  const said = masked.toLowerCase().replaceAll("’", "'").replace(/[*_]/g, "");
  const wording = Object.values(grammars)
    .map((grammar) => wordingIn(grammar, said))
    .find(Boolean);
  if (!wording) return undefined;
  const inEarnest = !/[?？]|[…:]$|\/s\W*$/.test(said) && said.split(" ").length >= 3;
  const isOdd = said.includes(someone) || dated.test(said) || codeLike.test(said) || addressesModel(said);
  return inEarnest && !isOdd ? wording : undefined;
}

function mayBeNorm(text: string): boolean {
  const said = text.toLowerCase();
  return anyCue.test(said) && work.test(said);
}

/** The sentences of a message that state a norm of work by themselves. Questions, quotations and code state none. */
export function normsIn(markup: string): Norm[] {
  if (!mayBeNorm(markup)) return [];
  const text = withoutMarkup(ownWords(markup)).replace(emojiCode, " ");
  // The mask is as long as the text, so a rule keeps the command or name that it quotes.
  const masked = text.replace(borrowed, (span) => "x".repeat(span.length));
  const norms: Norm[] = [];
  let isThePoint = text.length <= SHORT_MESSAGE;
  for (const { 0: whole, index } of masked.matchAll(sentence)) {
    const start = opener.exec(whole)?.[0].length ?? 0;
    const written = text.slice(index + start, index + whole.length);
    const wording = whole.length <= 2 * LONGEST_RULE && mayBeNorm(written) && wordingOf(whole.slice(start));
    if (!wording) {
      // A greeting leaves nothing. Any other sentence may be what the next one depends on.
      isThePoint &&= !/\p{L}/u.test(written);
      continue;
    }
    const norm = redact(written).replace(emphasis, "").replace(/\s+/g, " ").trim();
    if (norm.length <= LONGEST_RULE) norms.push({ text: norm, isFirm: wording === "firm", isThePoint });
  }
  return norms;
}
