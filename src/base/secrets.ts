// Every repeat in these patterns is bounded or starts where its run does, so that cost stays linear.
// In each, the first group is what leads up to the secret, and stays.

const HIDDEN = "[hidden]";

/** Each `hint` is a quick test that spares most texts the patterns. */
const KNOWN_KEYS: { hint: RegExp; patterns: RegExp[] }[] = [
  {
    hint: /-----BEGIN|hooks|[Bb]earer |Basic |A[KS]IA|AIza|eyJ|SG\./,
    patterns: [
      /()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/g,
      /(hooks\.slack(?:-gov)?\.com\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
      /\b([Bb]earer |Basic )(?=[\w.~+/=-]{0,60}[\d=])[\w.~+/=-]{8,}/g,
      /()(?<![\w-])(?:A[KS]IA[A-Z\d]{16}|AIza[\w-]{30,}|(?:SG\.|eyJ)[\w-]{8,}\.[\w.-]{8,})/g,
    ],
  },
  {
    hint: /[_-][\w.-]{8}/,
    patterns: [
      /()(?<![\w-])(?:xox[a-z]|xapp|gh[pousr]|github_pat|glpat|[spr]k_(?:live|test)|sk|whsec|npm|pypi|hf|pcp|shpat|lin_api)[-_](?=[\w.-]{0,60}[\dA-Z]|[\w-]{20})[\w.-]{7,}\w/g,
    ],
  },
  { hint: /@/, patterns: [/(:\/\/)[^\s/:@]{0,100}:[^\s/]{1,200}(?=@)/g] },
];

const SECRET_NAME =
  "pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|private|secret|signing)[ _-]?key";
const NOT_A_WORD = String.raw`(?=[^\s"'&]{0,60}[\d!@#%^*+])[^\s"'\x60&,;]{6,}`;

/** Values that are given a secret's name. Code such as `token: string` or `password = input` stays. */
const NAMED_VALUES = [
  new RegExp(
    String.raw`((?:${SECRET_NAME})\\?["']? {0,3}[:=] {0,3}\\?["'])[^"'\\\n]{4,500}(?=\\?["'])`,
    "gi",
  ),
  new RegExp(`((?:${SECRET_NAME})(?: {0,3}[:=] {0,3}| is ))${NOT_A_WORD}`, "gi"),
  /((?:PASSWORD|PASSWD|SECRET|TOKEN|_KEY|_PASS)=)(?![$<"'])[^\s&`]+/g,
];

/** Removes what has the shape of a key, a token or a password in an address. */
export function withoutKnownKeys(text: string, marker = HIDDEN): string {
  let rest = text;
  for (const { hint, patterns } of KNOWN_KEYS) {
    if (hint.test(rest)) for (const pattern of patterns) rest = rest.replace(pattern, `$1${marker}`);
  }
  return rest;
}

/** An agent's words or output, fit to post. Ids, commits and addresses stay, as a reader needs them. */
export function withoutSecrets(text: string): string {
  return NAMED_VALUES.reduce((rest, pattern) => rest.replace(pattern, `$1${HIDDEN}`), withoutKnownKeys(text));
}

const SECRET_FIELD = new RegExp(
  `(?:${SECRET_NAME}|secrets|authorization|cookies?|connection_?string|^env|env_?vars|headers)$`,
  "i",
);

/** The same for JSON. Any text under a field that is named as a secret, or holds an environment, is hidden. */
export function payloadWithoutSecrets(value: unknown, isSecret = false): unknown {
  if (typeof value === "string") return isSecret ? HIDDEN : withoutSecrets(value);
  if (Array.isArray(value)) return value.map((item) => payloadWithoutSecrets(item, isSecret));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      name,
      payloadWithoutSecrets(item, isSecret || SECRET_FIELD.test(name)),
    ]),
  );
}
