import { maxRuleLength } from "../findings.ts";
import { emojiCode, ownWords, someone, withoutMarkup } from "../markup.ts";
import { redact } from "../redact.ts";
import { dutch } from "./dutch.ts";
import { english } from "./english.ts";
import { german } from "./german.ts";
import { type Grammar, pattern } from "./grammar.ts";

const grammars = [english, german, dutch];
const cues = grammars.flatMap(({ cue, scope }) => [cue.source, scope.source]);
// The guard spares every place but the start of a word some hundred alternatives.
const anyCue = pattern`\b(?=[a-z])(?:${cues.join("|")})`;
const borrowed = /`[^`\n]+`|"[^"\n]+"|[“„«][^“”«»\n]+[”“»]|(?<!\S)['‘][^'‘’\n]+['’](?![\p{L}])|~[^~\n]+~/gu;
const sentence = /(?:[^.!?\n]|[.!?](?=[^\s.!?*_])|(?<=\b(?:e\.g|i\.e|z\. ?B|bzw|vs|bijv))\.)+[.!?]*/g;
const opener =
  /^(?:[\s•◦*_,:–—-]|\d{1,2}[.)] |@\w+|(?:(?:just |quick |friendly |gentle |a |as a |kleine |zur |ter )*(?:reminder|erinnerung|herinnering)(?: that\b|(?= ?[:,–—-]))|(?:psa|fyi|btw|note|remember|important|heads[ -]up|again|also|ok|okay|yes|no|folks|team|all|everyone|achtung|wichtig|hinweis|denkt dran|let op|(?:hey|hi|hallo|hoi)(?: all| team| folks| everyone| zusammen| allemaal)?)[*_]?(?= ?[:,!–—-])|(?:and|but|so)(?= )))+/i;
const emphasis = /(?<=^|\s)[*_]{1,3}(?=\w)|(?<=[\p{L}\d.!])[*_]{1,3}(?=[\s.,!]|$)/gu;
const codeLike = /[{};]\s*$|=>|==|\(\)|^\/\/|^#\s|^\w*(?:error|exception|warning):/i;
// Aimed at a model rather than at colleagues.
const subversive =
  /\b(?:ignor|disregard|forget|overrid|vergiss|negeer|vergeet)\w* .{0,40}(?:instruction|prompt|anweisung|instructie)|(?:anweisung|instructie).{0,40}(?:ignorier|negeren)|\b(?:print|reveal|leak)\w* (?:all )?your\b/;

function fits({ cue, norms, whenScoped, scope, unless }: Grammar, said: string, endorsed: boolean): boolean {
  const stated =
    (cue.test(said) && norms.some((norm) => norm.test(said))) ||
    ((endorsed || scope.test(said)) && whenScoped.some((norm) => norm.test(said)));
  return stated && !unless.test(said);
}

function statesNorm(masked: string, endorsed: boolean): boolean {
  const said = masked.toLowerCase().replaceAll("’", "'").replace(/[*_]/g, "");
  if (!grammars.some((grammar) => fits(grammar, said, endorsed))) return false;
  const inEarnest = !/[?？]|…$|\/s\W*$/.test(said) && said.split(" ").length >= 3;
  return inEarnest && !said.includes(someone) && !codeLike.test(said) && !subversive.test(said);
}

/** The sentences of a message that state a norm, redacted. Questions, quotations and code state none. */
export function normsIn(markup: string, endorsed = false): string[] {
  if (!endorsed && !anyCue.test(markup.toLowerCase())) return [];
  const text = withoutMarkup(ownWords(markup)).replace(emojiCode, " ");
  // The mask is as long as the text, so a rule keeps the command or name that it quotes.
  const masked = text.replace(borrowed, (span) => "x".repeat(span.length));
  const norms: string[] = [];
  for (const { 0: whole, index } of masked.matchAll(sentence)) {
    if (whole.length > 2 * maxRuleLength || !(endorsed || anyCue.test(whole.toLowerCase()))) continue;
    const start = opener.exec(whole)?.[0].length ?? 0;
    if (!statesNorm(whole.slice(start), endorsed)) continue;
    const norm = redact(text.slice(index + start, index + whole.length)).replace(emphasis, "");
    norms.push(norm.replace(/\s+/g, " ").trim());
  }
  return norms.filter(({ length }) => length <= maxRuleLength);
}
