const secretName =
  "(?:pass(?:word|wd|wort|phrase|code)|kennwort|wachtwoord|pwd|(?<![a-z])(?:pw|pin)|secret|token|" +
  "(?:api|access|private|signing|license|encryption)[ _-]?key|_key|_pass|credentials?|비밀번호|パスワード)";

// Every repeat is bounded or anchored at the start of its run, so that cost stays linear.
const secrets = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/g,
  /(?<=:\/\/)[^\s/:@]{0,100}:[^\s/]{1,200}(?=@)/g,
  /(?<=hooks\.slack(?:-gov)?\.com\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  /(?<![\w-])(?:xox[a-z]|xapp|gh[pousr]|github_pat|glpat|[spr]k_(?:live|test)|sk|whsec|npm|pypi|hf|pcp|shpat|lin_api)[-_](?=[\w.-]{0,60}[\dA-Z]|[\w-]{20})[\w.-]{7,}\w/g,
  /(?<![\w-])(?:(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|(?:SG\.|eyJ)[\w-]{8,}\.[\w.-]{8,})/g,
  /(?<=\b(?:Bearer|Basic) )(?=[\w.~+/=-]{0,60}[\d=])[\w.~+/=-]{8,}/g,
  new RegExp(
    `(?<=${secretName}["'*]? {0,3}[:=：] {0,3})(?:"[^"\\n]{1,200}"|'[^'\\n]{1,200}'|[^\\s=]\\S*)`,
    "giu",
  ),
  // In a sentence, only a value that is quoted or does not look like a word: "the token is expired" stays.
  new RegExp(
    `(?<=${secretName}(?:(?: (?:for|to|of|für|voor) [^\\n.]{1,30}?)? (?:is|was|ist|lautet)(?: now)?:?|[は는은])? {0,2})(?<![a-z\\d])` +
      '(?:["“`][^"”`\\n]{1,100}["”`]|(?=[!-~]{0,40}(?:[a-z]\\d|\\d[a-z]|\\d{4}|[a-z][!@#$%^&*_+][a-z\\d]))[!-~]*[^\\s.,])',
    "giu",
  ),
  /(?<=(?:pass(?:word|phrase|wort)|kennwort|wachtwoord) (?:is|ist|lautet) )(?!(?:not|never|always|in|stored|kept|required|nicht|nie|niet|nooit|im)\b)\S*[^\s.,]/gi,
  /(?<![\w.+%-])[\w.+%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}/g,
  /\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b/g,
  /(?<![\w.])(?:\d{4}[ -]?){3}\d{3,4}\b/g,
  /(?<![\w+])\+\d(?:[ ()/.-]{0,2}\d){7,14}\b|(?<![\w-])(?:\(\d{3}\) ?|0?\d{2,3}-)\d{3,4}-\d{4}\b/g,
];

const longToken = /(?<![\w+=-])[\w+=-]{20,}/g;
const mayHoldSecret = new RegExp(
  `${secretName}|[@=]|\\d[\\d_a-z-]|[_-]\\w{7}|\\+\\d|-----|bearer |basic |hooks|eyJ|AIza|A[KS]IA`,
  "i",
);

/** Names and slugs change between letters and digits rarely; generated keys do so all the time. */
function looksGenerated(token: string): boolean {
  return (token.match(/\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z](?![a-z]{2})/g)?.length ?? 0) >= 4;
}

/** Removes credentials, email addresses, and phone, card and account numbers. */
export function redact(text: string, marker = "[redacted]"): string {
  if (!mayHoldSecret.test(text)) return text;
  return secrets
    .reduce((rest, secret) => rest.replace(secret, marker), text)
    .replace(longToken, (token) => (looksGenerated(token) ? marker : token));
}
