import { type Range, rangesOf } from "./range.ts";
import { isUnlikeAWord, isValue } from "./values.ts";

// Secrets that are known by where they stand: in a command, a header, a statement or a file of logins.

const ARGUMENT = String.raw`(?:\\?["'])?((?<=")[^"\n]{1,200}|(?<=')[^'\n]{1,200}|[^\s"'\x60-][^\s"'\x60]{0,200})`;
/** A command's other arguments, also on continued lines. */
const OTHERS = String.raw`\b(?:[^\n|]|(?<=\\)\n){0,300}?\s`;

function argumentOf(command: string, flag: string): RegExp {
  return new RegExp(String.raw`\b(?:${command})${OTHERS}(?:${flag})${ARGUMENT}`, "g");
}

const ANY_VALUE = [
  argumentOf("curl", String.raw`(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,100}:`),
  argumentOf("https?(?= )", String.raw`(?:-a|--auth)[ =]["']?[^\s:"']{0,100}:`),
  argumentOf("smbclient|rpcclient", String.raw`-U ?["']?[^\s%]{1,100}%`),
  argumentOf(String.raw`mysql\w{0,10}|mariadb|7z`, "-p"),
  argumentOf(
    String.raw`sshpass|[pP]s[eE]xec|mongo(?:sh|dump|restore|export|import)?(?= -| \S+ -)|(?:docker|podman|registry|az|oc|cf) login`,
    "-p ?",
  ),
  /\bsqlplus (?:-\w+ )?\w{1,60}\/([^\s@]{1,200})/g,
  /\b(?:passphrase|mnemonic|seed phrase)\*{0,2}:\*{0,2} ((?:[a-z]{3,12} ){3,23}[a-z]{3,12})$/gim,
  argumentOf("redis-cli", "-a "),
  argumentOf("sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool", "-P ?"),
  argumentOf("ldap(?:search|add|modify|whoami)", "-w ?"),
  argumentOf("openssl", "-k |-pass(?:in|out|word)? pass:"),
  argumentOf("htpasswd", String.raw`-\w{0,3}b\w{0,3} \S{1,200} \S{1,100} `),
  new RegExp(
    String.raw`(?:\s-(?:store|key)pass|\b(?:requirepass|masterauth)|ConvertTo-SecureString(?: -String)?|\blogin \S{1,100}\s{1,9}password) ${ARGUMENT}`,
    "g",
  ),
  /\b(?:identified (?:with \w{1,40} )?by|(?:user|role) [^\n;]{1,80}? password) ['"]([^'"\n]{1,200})/gi,
  /\becho ["']?[\w-]{1,40}:([^\s"']{1,200})(?=["']? ?\| ?(?:sudo )?chpasswd)/g,
  /\becho (?:-n )?["']?([^\s"']{1,200})(?=["']? ?\| ?(?:sudo -S|[^\n|]{1,200}--password-stdin))/g,
  /^[\w.*-]{1,100}:(?:\d{4,5}|\*):[\w*-]{1,60}:[a-z_][\w-]{0,60}:(\S{1,200})$/gm,
  /(?:set_?password|(?:BasicAuth|Credentials?|\.login|auth ?= ?)(?=\(["'][^"'\n]{1,100}["'],))\((?:["'][^"'\n]{1,100}["'], ?)?["']([^"'\n]{1,200})/gi,
];

/** These places hold words too, as in "Bearer tokens" or "--password flag". */
const ODD_VALUE = [
  /\b(?:bearer|authorization\\?["']?(?:[:=,] ?| => )\\?["']?(?:[a-z-]{3,12})?) ?(?<![a-z])([\w.~+/=:-]{8,})/gi,
  /\bcurl [^\n|]{0,300}?(?<= )-u ["']?([\w-]{1,200})(?=:["']?\s)/g,
  /\b(?:recovery|backup) codes?:? \x60?([a-z\d-]{8,60})/gi,
  /\bidentified by (\w{1,100})/gi,
  /\bBasic ([A-Za-z\d+/]{8,}={0,2})(?![\w-])/g,
  /\b(?:login|credentials?|creds|(?:log|sign) ?in (?:with|as))(?: (?:is|are))?[:*]{0,3} {1,3}\x60?[\w.@-]{2,60}\x60?(?::| \/ )\x60?([^\s\x60/]{5,100}[^\s\x60.,)])/gi,
];
const FLAG = new RegExp(
  String.raw`(?<![\w-])--?(?:[a-z\d]{1,20}-){0,3}(?:pass(?:word|wd|phrase)?|secret|token|bearer|api-?key|(?:secret|access)-key) ${ARGUMENT}`,
  "g",
);
const COOKIES = /\bcookie["']?: ?["']?[\w.-]{1,60}=([^\n"'\x60]{8,4000})/gi;

export function secretsByPosition(text: string): Range[] {
  const isOdd = (value: string): boolean => isValue(value) && (isUnlikeAWord(value) || value.endsWith("="));
  // A flag that is followed by a word and then by more words is being talked about.
  const isFlagValue = (value: string, start: number): boolean =>
    isOdd(value) ||
    (isValue(value) &&
      !/^[A-Z_]+$/.test(value) &&
      /pass\w* ["']?$/.test(text.slice(Math.max(0, start - 12), start)) &&
      !/^ [a-z]/.test(text.slice(start + value.length, start + value.length + 2)));
  return [
    ...ANY_VALUE.flatMap((pattern) => rangesOf(text, pattern, isValue)),
    ...[...ODD_VALUE, COOKIES].flatMap((pattern) => rangesOf(text, pattern, isOdd)),
    ...rangesOf(text, FLAG, isFlagValue),
  ];
}
