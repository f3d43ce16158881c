import { lineBefore, type Range, rangesOf } from "./range.ts";
import { looksGenerated } from "./values.ts";

// Secrets that are known only by being random. So are hashes and ids, which a reader needs.

const LONG_WORD = /(?<![\w+/-])[\w+/-]{16,}={0,2}/g;
/** Ids are seldom longer, and keys seldom shorter. */
const KEY_LENGTH = 30;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const HEX = /(?<![a-z\d])(?:0x)?[\da-f]{7,}(?![a-z\d])/gi;
const SECRET_NEARBY =
  /(?:pass(?:word|wd|phrase)|secret|token|credential|(?<!idempotency|cache|public|primary)[ _-]key|apikey|^key)s?(?![a-z])[^.,;()]{0,30}$/i;
const NAMED_AS_PUBLIC =
  /(?:(?:\b|_)(?:ids?|uuid|sha-?\d*|md5|commit|rev|hash|digest|checksum|etag|integrity|fingerprint|cursor|h1|ssh-\w+|nistp\d+|base64,)|[a-z](?:Id|Hash|Sha))["'\x60*]{0,3}(?: is)?[ :=]{0,3}["'\x60]?$/;
const ID_PREFIX = /^(?:sha\d+-|(?:msg|req|resp|call|toolu|run|evt|chatcmpl|cs|pk)[_-])/;

/** A kind and a serial, such as `price_1MoBy5LkdIwHu7ixZhnattbh`. */
const PREFIXED_ID = /^[a-z]{2,10}_[A-Za-z\d]{1,29}$/;
/** Longer than a commit, and no digest by its name. */
const PREFIXED_KEY = /^(?!sha|blake|hash|cache)[a-z]{3,10}[_-][\da-f]{48,}/i;
const COMMIT_OR_UUID = /^(?:[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/;
const VARIABLE = /(?:\b[A-Z][A-Z\d_]{2,40}|--from-literal=[\w.-]{1,40})=["']?$/;
const ABOUT_LOGINS = /passw|log ?in|sign ?in|credential/i;
/** Letters, a digit and a sign, and nothing that code or an address would have. */
const STRONG_PASSWORD =
  /(?<![^\s"'`(])(?=[^\s\d]{0,39}\d)(?=\w{1,39}[!#$%^&*@])[A-Za-z][\w!#$%^&*@]{7,39}(?=[.,]?(?:$|[\s"'`)]))/g;

export function secretsByRandomness(text: string): Range[] {
  const isPassword = (word: string, start: number): boolean =>
    /[a-z]/.test(word) &&
    /[A-Z]/.test(word) &&
    !/^\w+#\d+$/.test(word) &&
    ABOUT_LOGINS.test(text.slice(Math.max(0, start - 80), start + 80));
  return [
    ...rangesOf(text, LONG_WORD, (word, start) => isKey(word, lineBefore(text, start, 400))),
    ...(ABOUT_LOGINS.test(text) ? rangesOf(text, STRONG_PASSWORD, isPassword) : []),
  ];
}

function isKey(word: string, line: string): boolean {
  const before = line.slice(-60);
  const whole = (line.split(/[\s"',]/).at(-1) ?? "") + word;
  if (!looksGenerated(word.replace(/^[a-z_-]{2,20}[_-]/, "")) || ID_PREFIX.test(word)) return false;
  if (NAMED_AS_PUBLIC.test(before) || NAMED_AS_PUBLIC.test(before.toLowerCase())) return false;
  // The path of an address names a page or a document, and the names in its query are judged elsewhere.
  if (whole.includes("://")) return /hook/i.test(whole) && hasKeyIn(word, 20);
  if (PREFIXED_ID.test(word) || COMMIT_OR_UUID.test(word)) return false;
  if (PREFIXED_KEY.test(word) || hasKeyIn(word, VARIABLE.test(before) ? 16 : KEY_LENGTH)) return true;
  const isCalledSecret = SECRET_NEARBY.test(before) && !/\b(?:in|at|by|run|issue|request) \W?$/.test(before);
  return isCalledSecret && !word.includes("/") && (/^[^_-]+$/.test(word) || word.length >= 24);
}

/** Whether it is long and random even without the hashes and UUIDs in it. */
function hasKeyIn(word: string, length: number): boolean {
  const rest = word.replace(UUID, "").replace(HEX, "");
  const isDense = rest.split(/[/_-]/).some((part) => part.length >= 12);
  return (
    rest.length >= length &&
    isDense &&
    /[\dA-Z]/.test(rest) &&
    looksGenerated(rest.replace(/^[a-z_-]{2,20}[_-]/, ""))
  );
}
