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

export function secretsByRandomness(text: string): Range[] {
  return rangesOf(text, LONG_WORD, (word, start) => {
    if (!looksGenerated(word.replace(/^[a-z_-]{2,20}[_-]/, "")) || ID_PREFIX.test(word)) return false;
    const before = lineBefore(text, start, 80);
    if (NAMED_AS_PUBLIC.test(before) || NAMED_AS_PUBLIC.test(before.toLowerCase())) return false;
    // The path of an address names a page or a document, and the names of a query are judged elsewhere.
    if (/:\/\/\S*$/.test(before + word.slice(0, 2)))
      return /hook/i.test(/\S*$/.exec(before)?.[0] + word) && hasKeyIn(word, 20);
    const isCalledSecret =
      SECRET_NEARBY.test(before) && !/\b(?:commit|in|at|by|run|issue|request|id) \W?$/.test(before);
    return (
      hasKeyIn(word, KEY_LENGTH) ||
      (isCalledSecret && !word.includes("/") && (/^[^_-]+$/.test(word) || word.length >= 24))
    );
  });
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
