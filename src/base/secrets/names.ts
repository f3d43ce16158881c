import { lineBefore, type Range, rangesOf } from "./range.ts";
import { isUnlikeAWord, isValue, looksGenerated } from "./values.ts";

// Secrets that are known by the name that they are given.

/** A password may be any word. A secret is seldom one. Most things that are called a key are no secret. */
type Kind = "password" | "secret" | "key";

const PASSWORD =
  "pass(?:word|wd|phrase|code|wort)|pss?wo?r?d|kennwort|wachtwoord|contraseña|비밀번호|パスワード|密码";
const OF_A_SECRET_KEY =
  "api|access|private|priv|secret|sign(?:ing)?|encrypt(?:ion)?|master|licen[sc]e|auth|app|client|service|account|admin|deploy|hmac|jwt|aes|shared|subscription|activation";
const QUALIFIERS =
  /(?: (?:base|val(?:ue)?|prod(?:uction)?|staging|dev|test|live|old|new|\d+|b|hex|str|plain|raw|confirm(?:ation)?))+$/;
const KINDS: [Kind | undefined, RegExp][] = [
  [
    undefined,
    /(?:public|publishable|pub|site|idempotency|cache|page|next|continuation|cancellation|max|sync|sort|primary|partition|foreign|object|s 3) ?(?:key|token)$/,
  ],
  [
    "password",
    new RegExp(
      `(?:${PASSWORD}|pwd|(?:\\w |db|sql|store|key|ssh|smtp|ftp|mail|admin|root)pass|(?:^| )(?:pw|passe|pin|mnemonic))$`,
    ),
  ],
  [
    "secret",
    new RegExp(
      `(?:secret|token|credentials?|(?:${OF_A_SECRET_KEY}) ?key|\\w (?:auth|salt|pepper|psk|pat)|^pass)$`,
    ),
  ],
  [
    "key",
    /(?:key|keys|secrets|tokens|(?:^| )(?:auth|login|creds|salt|psk|sig|signature|signing|seed|session|sessionid|sid|key data))$/,
  ],
];
const MAY_BE_NAMED = new RegExp(
  `${PASSWORD}|pass|pw|secret|token|key|cred|auth|login|salt|pepper|psk|pat\\b|sig|sid|session|pin\\b|seed|mnemonic`,
  "i",
);

export function kindOfName(name: string): Kind | undefined {
  if (!MAY_BE_NAMED.test(name)) return undefined;
  const words = name
    .replace(/([a-z])(?=[A-Z])|([a-zA-Z])(?=\d)/g, "$1$2 ")
    .replace(/[ _.-]+/g, " ")
    .toLowerCase()
    .trim()
    .replace(QUALIFIERS, "");
  return KINDS.find(([, pattern]) => pattern.test(words))?.[0];
}

const UUID = /^\w{8}-\w{4}-/;
const NAME = String.raw`(?<![\p{L}\w.-])(?<name>[\p{L}\w.-]{2,80})`;
const CLOSING = String.raw`(?: \([^()\n]{1,30}\))?[\\"'\x60*\])]{0,4}`;
const TYPE = "(?:: ?&?(?:[sS]tr(?:ing)?)(?= ?=))?";
/** What stands between a name and its value in code, settings, Markdown, tables, XML and lists of variables. */
const ASSIGNMENT = new RegExp(
  `${NAME}${CLOSING}${TYPE}(?<sign>["']?,?\\s{1,40}["']?value["']?:|\\s+value=|[ \\t]{0,40}(?::=|=>|(?:[!=]==?|\\|\\||\\?\\?|(?<=[ )])or)(?= ?["'])|[:：](?!:)|=(?!=)|\\|(?!\\|))|>(?=[^<>\\n]{1,200}</)|(?<=["']), ?(?=["']))`,
  "gu",
);
/** Of a longer value, only so much is judged. */
const JUDGED = 120;
const REST_OF_VALUE = /[^\s"'`&]*/y;
const GAP = /(?:\*{1,2}|__?)(?=\s)|/.source;
const VALUE = new RegExp(
  String.raw`(?:${GAP})(?<gap>[ \t]{0,40}(?:[|>]-?)?\r?\n(?:\s{0,4}\x60{3}\w{0,10}\n)?[ \t]{0,40}|[ \t]{0,40})(?:\*\*(?=\w))?` +
    String.raw`(?:[bru@]?(?<quote>\\?["'\x60“‘])(?<quoted>[^\n]{0,4000}?)(?:\k<quote>|[”’])|["'\x60]?(?<bare>[^\s"'\x60]{1,${JUDGED}}))`,
  "dy",
);

interface Assignment {
  name: string;
  kind: Kind;
  /** `tight` is `NAME=value`, as in a shell or an address. */
  form: "quoted" | "tight" | "loose";
  value: string;
  endsLine: boolean;
}

function assigned(text: string): Range[] {
  const ranges: Range[] = [];
  let readTo = 0;
  for (const { 0: lead, groups, index } of text.matchAll(ASSIGNMENT)) {
    const { name = "", sign = "" } = groups ?? {};
    // "PASS:" reports a test that passed, and names no password.
    if (index < readTo || lead === "PASS:" || !MAY_BE_NAMED.test(name)) continue;
    const before = lineBefore(text, index, 20);
    const kind = kindOfName(/^key$/i.test(name) ? before + name : name);
    VALUE.lastIndex = index + lead.length;
    const found = kind && VALUE.exec(text);
    if (!found) continue;
    const { gap = "", quoted, bare = "" } = found.groups ?? {};
    const [start = 0] = found.indices?.groups?.[quoted === undefined ? "bare" : "quoted"] ?? [];
    const value = quoted ?? trimmed(bare, sign, before);
    const endsLine = /^\**\.?[ \t]*(?:$|[\r\n#|]|<\/)/.test(
      text.slice(start + value.length, start + value.length + 12),
    );
    const isInDoubt = gap.includes("\n") || /^ *(?:, ?|\||[!=]==?)$/.test(sign);
    const form = quoted !== undefined ? "quoted" : sign === "=" && gap === "" ? "tight" : "loose";
    if (isInDoubt && (!isUnlikeAWord(value) || /[\s:=]/.test(value.replace(/=+$/, "")))) continue;
    if (!isSecret({ name, kind, form, value, endsLine })) continue;
    readTo = start + value.length;
    REST_OF_VALUE.lastIndex = readTo;
    if (bare.length === JUDGED && value.length >= JUDGED - 2)
      readTo += REST_OF_VALUE.exec(text)?.[0].length ?? 0;
    ranges.push([start, readTo]);
  }
  return ranges;
}

/** Without what follows it in its sentence, address, tag or connection string. */
function trimmed(bare: string, sign: string, before: string): string {
  const end = sign === ">" ? /</ : /[?&;]$/.test(before) ? /[&;<>|]/ : /\\n|[&;,][\w ]{2,30}=/;
  return (bare.split(end, 1)[0] ?? "").replace(/(?<![.,;:)\]}\\])[.,;:)\]}\\]{1,2}$|\*\*$/, "");
}

const CODE = /^[!&*(@:]{0,2}[A-Za-z_$][\w$]{0,60}(?:\??\.[A-Za-z_$#][\w$]{0,60}|::\w+|->\w+)*(?:[(<[]|$)/;

/** As in `password=password`, `token: apiToken` or `secret: "STRIPE_KEY"`. */
function isAName(value: string): boolean {
  const words = value.split(/[_. -]|(?<=[a-z])(?=[A-Z])/);
  const isSecretWord = (word: string): boolean =>
    /^(?:pass(?:word|wd)?|pwd?|secrets?|tokens?|keys?|credentials?)\d?$/i.test(word);
  return (
    /^[A-Z]+(?:_[A-Z]+)+$/.test(value) ||
    (/^[a-z_. -]+$|^[a-z]*(?:token|key)\d$/i.test(value) && words.some(isSecretWord))
  );
}

function isSecret({ name, kind, form, value, endsLine }: Assignment): boolean {
  if (value.length < 3 || !isValue(value)) return false;
  const isVariable = /^[A-Z][A-Z\d_]+$/.test(name);
  const isInShell = isVariable && form === "tight" && kind === "password" && !/env/i.test(value);
  const isCode = form !== "quoted" && !isInShell && CODE.test(value) && /[.:(<[]/.test(value);
  if (isCode && !value.split(/\W/).some((part) => part.length >= 20 && looksGenerated(part))) return false;
  if (kind === "key") {
    if (isVariable && name.endsWith("_KEY") && (form === "tight" || isUnlikeAWord(value))) return true;
    return /^[\w+/=%.~-]{16,}$/.test(value) && looksGenerated(value) && !UUID.test(value);
  }
  const isSetting = isVariable
    ? /^[a-z-]+$/.test(value) || form === "tight"
    : form === "tight" && /^P/.test(name);
  if (isAName(value) && !isSetting) return false;
  if (form === "quoted" && /\s/.test(value))
    return (
      !/^\s|\s$|^[A-Z][a-z]* .*[a-z]/.test(value) &&
      (isVariable || !/[(){}=]/.test(value)) &&
      !/token$/i.test(name)
    );
  if (isUnlikeAWord(value)) return value.length >= (kind === "password" ? 4 : 6) || form !== "loose";
  if (isVariable) return form !== "loose" || endsLine;
  if (form === "quoted") return !/token$/i.test(name);
  const isIdentifier = /^[a-z]+[A-Z_]|^_/.test(value);
  return (
    kind === "password" &&
    value.length >= 4 &&
    (isSetting || (!isIdentifier && (endsLine || form === "tight")))
  );
}

const IN_A_SENTENCE = new RegExp(
  String.raw`(?:(?:${PASSWORD})s?|\bpwd?|secret|token|(?:${OF_A_SECRET_KEY})[ _-]?key)[*\x60]{0,2}` +
    String.raw`(?:(?: (?:for|of|on|to) [^\n]{1,40}?)?(?: (?:is|was|are|to|ist|lautet|[-–—→]|->)(?: (?:now|still|set to))?:?|:)|[は는은])? {1,3}[*"'\x60“]{0,2}` +
    String.raw`([^\s"'\x60”]{5,200}[^\s"'\x60”.,;:)*?])`,
  "gi",
);
const QUOTED_PASSWORD = new RegExp(
  String.raw`(?:${PASSWORD})(?:(?: for [^\n]{1,40}?)? (?:is|was)(?: now)?:?|(?<=^\s{0,20}password)) ["'\x60“]([^\s"'\x60”]{4,100})(?=["'\x60”])`,
  "gim",
);

export function secretsByName(text: string): Range[] {
  if (!MAY_BE_NAMED.test(text)) return [];
  // "Secret 3f2b8c1e-… was not found" names it by its id.
  const isItsId = (value: string, start: number): boolean =>
    UUID.test(value) && /(?:secret|key) \W?$/i.test(lineBefore(text, start, 8));
  const isOddWord = (value: string, start: number): boolean =>
    !isItsId(value, start) &&
    isValue(value) &&
    isUnlikeAWord(value) &&
    !/[(<[=]\S|^\(|\w\.[a-z]{2}|^#?[\d.]+(?:[a-z]{0,2}|-[a-z]+)$/.test(value);
  return [
    ...assigned(text),
    ...rangesOf(text, IN_A_SENTENCE, isOddWord),
    ...rangesOf(text, QUOTED_PASSWORD, isValue),
  ];
}
