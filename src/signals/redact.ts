import { withoutSecrets } from "../base/secrets.ts";

const password = "pass(?:word|wd|wort|phrase|code)|kennwort|wachtwoord";
const secretName =
  `(?:${password}|pwd|\\bpw|\\bpin|secret|token|credentials?|_key|_pass|비밀번호|パスワード|` +
  "(?:api|access|private|signing|license|encryption)[ -]?key)";
const isVerb = String.raw`(?: (?:for|to|of|für|voor) [^\n]{1,30}?)? (?:is|was|ist|lautet)(?: now)?:? `;
const quoted = String.raw`"[^"\n]{1,200}"|“[^”\n]{1,200}”|'[^'\n]{1,200}'|\x60[^\x60\n]{1,200}\x60`;
const notWordLike = String.raw`(?=[!-~]{0,40}(?:[a-z]\d|\d[a-z]|\d{4}|[a-z][!@#$%^&*_+][a-z\d]))[!-~]*[^\s.,]`;
const notAPassword =
  "not|never|always|in|on|the|a|too|still|stored|kept|required|wrong|expired|changed|nicht|nie|im|falsch|niet|nooit|fout";

/** In each pattern, the first group is what leads up to the secret, and stays. */
interface Kind {
  /** A quick test that spares most messages the patterns. */
  hint: RegExp;
  patterns: RegExp[];
}

// Every repeat is bounded or starts where its run does, so that cost stays linear.
const kinds: Kind[] = [
  {
    hint: /@/,
    patterns: [
      /()(?<![\p{L}\w.+%-])[\p{L}\w.+%-]{1,64}@[\p{L}\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.[A-Za-z]{2,20}/gu,
    ],
  },
  {
    hint: new RegExp(secretName, "i"),
    patterns: [
      new RegExp(String.raw`(${secretName}["'*]? {0,3}[:=：][*_]? {0,3})(?:${quoted}|[^\s=]\S*)`, "gi"),
      // In a sentence, a value must be quoted or unlike a word: "the token is expired" stays.
      new RegExp(`(${secretName}(?:${isVerb}| |[は는은] ?))(?:${quoted}|${notWordLike})`, "gi"),
      new RegExp(String.raw`()(?<!\S)\S{1,100}(?= (?:as|als) (?:the |your )?(?:${password}))`, "gi"),
      new RegExp(String.raw`((?:${password})${isVerb})(?!(?:${notAPassword})\b)\S*[^\s.,]`, "gi"),
    ],
  },
  {
    hint: /\d{4}|\+\d/,
    patterns: [
      /()\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b/g,
      /()(?<![\w./])(?:\d{4}[ -]?){3}\d{3,4}\b/g,
      /()(?<![\w+])\+\d(?:[ ()/.-]{0,2}\d){7,14}\b/g,
      /()(?<![\w-])(?:\(\d{3}\) ?|0?\d{2,3}-)\d{3,4}-\d{4}\b/g,
    ],
  },
];

const longToken = /(?<![\w+/.:=-])[A-Za-z\d+/]{40}(?![\w+/])|(?<![\w+=-])[\w+=-]{20,}/g;
const changeOfKind = /\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z](?![a-z]{2})/g;

/** Names and slugs change between letters and digits rarely; generated keys do so all the time. */
function looksGenerated(token: string): boolean {
  return (token.match(changeOfKind)?.length ?? 0) >= 4;
}

/** Removes credentials, email addresses, and phone, card and account numbers. */
export function redact(text: string, marker = "[redacted]"): string {
  let rest = withoutSecrets(text, marker);
  for (const { hint, patterns } of kinds) {
    if (!hint.test(rest)) continue;
    for (const pattern of patterns) rest = rest.replace(pattern, `$1${marker}`);
  }
  if (rest.search(changeOfKind) < 0) return rest;
  return rest.replace(longToken, (token) => (looksGenerated(token) ? marker : token));
}
