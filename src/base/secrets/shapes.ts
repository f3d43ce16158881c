import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { type Range, rangesOf } from "./range.ts";
import { isPlaceholder } from "./values.ts";

// Secrets that are known by their shape alone.

/** These read files, obey comments in the text, or report a whole address where only its password is secret. */
const UNFIT_RULES = /gcp|filter-comments|basicauth|connection-string/;

type Scanner = { file?(source: { content: string }): unknown };
let reported: Range[] = [];

// secretlint's own runner is asynchronous. Its rules are not, and need only these two functions of it.
const scanners = rules
  .filter(({ meta }) => !UNFIT_RULES.test(meta.id))
  .map((rule): Scanner => {
    const context = {
      createTranslator: () => () => "",
      report: ({ range }: { range: Range }) => reported.push(range),
    };
    return rule.create(context as never, {});
  });

function vendorKeys(content: string): Range[] {
  reported = [];
  for (const scanner of scanners) scanner.file?.({ content });
  // A rule may stop at the usual length of its key.
  return reported.map(([start, end]) => [
    start,
    end + (/^\w*/.exec(content.slice(end, end + 200))?.[0].length ?? 0),
  ]);
}

/** What secretlint lacks, and the starts of keys, which it knows only at their full length. */
const KEYS = [
  /(?<![a-zA-Z\d])(?:xox[a-z]|xapp|gh[pousr]|github_pat|glpat|[sr]k_(?:live|test)|whsec|pcp|GOCSPX)[-_](?=[\w.-]{0,60}[\dA-Z]|[\w-]{20})[\w.-]{7,}\w/g,
  /(?<![\w-])sk[-_](?=[\w-]{0,40}\d)[\w-]{16,}/g,
  /(?<![a-zA-Z\d])(?:A[KS]IA[A-Z\d]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,})/g,
  /(?<![\w-])(?:(?:do[opr]_v1|sbp|sq[upa]|sgp|bkua|key|PMAK)[-_](?=\w{0,3}[\da-f]{16})[\w-]{32,}|(?:gl[a-z]{2,4}|sq0[a-z]{3}|NR[A-Z]{2})-(?=[\w-]{0,20}\d)(?=[\w-]{0,20}[A-Z]|\w{12})[\w-]{19,}|SK[\da-f]{32}|[\da-f]{32}-us\d{1,2})/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w.-]{7,}[\w-]/g,
  /(?<!\d)\d{8,10}:AA[\w-]{30,}/g,
  /\$(?:2[abxy]|[156y]|apr1|argon2(?:id?|d)|scrypt)\$[\w$./+=,]{20,}/g,
  /(?:hooks\.(?:slack(?:-gov)?|zapier)\.com|discord(?:app)?\.com\/api\/webhooks|office\.com\/webhook(?:b2)?)\/((?=[\w/@-]{0,80}[\dA-Z])[\w/@-]{8,})/g,
];
const LOGIN_IN_ADDRESS = /:\/\/([^\s/:]{0,100}:[^\s/]{1,200}|\w{20,200})(?=@[\w[$<{])/g;

const PRIVATE_KEY_EDGE = /-{4,5} ?(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{0,5}/g;
const BODY_LINE = /[A-Za-z\d+/=]{16}/;
/** With what JSON, quotes and concatenation put between a key's lines. */
const IN_BODY = /[A-Za-z\d+/=\s\\"',]/;
const WHOLE_BODY = /[^-]*(?:-(?!---)[^-]*){0,200}-{4,5} ?END [A-Z\d ]{0,40}-{0,5}/y;
const FIRST_LINES = /(?:(?:\\+[rn]|[\s"',+])*[A-Za-z\d+/=]{16,}){1,500}/y;

/** A whole key, or the head or tail of one that was cut. */
function privateKeys(text: string): Range[] {
  const ranges: Range[] = [];
  for (const { 0: edge, 1: side, index } of text.matchAll(PRIVATE_KEY_EDGE)) {
    const end = index + edge.length;
    if (side === "BEGIN") {
      WHOLE_BODY.lastIndex = FIRST_LINES.lastIndex = end;
      const body = WHOLE_BODY.exec(text) ?? FIRST_LINES.exec(text);
      if (body) ranges.push([index, end + body[0].length]);
      continue;
    }
    let start = index;
    while (start > 0 && IN_BODY.test(text.charAt(start - 1))) start--;
    const before = text.slice(start, index);
    const longLine = before.search(BODY_LINE);
    const lastLine = before.trimEnd().lastIndexOf("\n") + 1;
    if (longLine >= 0) ranges.push([start + longLine, end]);
    else if (/^\S+\r?\n$/.test(before.slice(lastLine))) ranges.push([start + lastLine, end]);
  }
  return ranges;
}

export function secretsByShape(text: string): Range[] {
  const logins = text.includes("@")
    ? rangesOf(text, LOGIN_IN_ADDRESS, (login) => !isPlaceholder(login.slice(login.indexOf(":") + 1)))
    : [];
  // Most texts have no word that is long enough.
  if (!/[\w$./+-]{12}|PRIVATE KEY/.test(text)) return logins;
  return [
    ...logins,
    ...(/[\w+/]{16}|xox|glpat|_authToken/.test(text) ? vendorKeys(text) : []),
    ...KEYS.flatMap((key) => rangesOf(text, key)),
    ...privateKeys(text),
  ];
}
