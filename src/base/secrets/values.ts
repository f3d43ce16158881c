// What a value looks like, whatever it is called.

const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;

function isWord(piece: string): boolean {
  if (/^\d/.test(piece)) return piece.length >= 4;
  const isLongEnough = piece.length >= (/[a-z]/.test(piece) ? 3 : 4);
  return isLongEnough && /[aeiouy]/i.test(piece) && !/[^aeiouy]{5}|q[^ul]|j[^aeious]/i.test(piece);
}

/** Words have many more vowels than rare letters. */
function hasLettersByChance(value: string): boolean {
  const count = (letters: RegExp): number => value.match(letters)?.length ?? 0;
  return count(/[aeiou]/gi) - count(/[jkqvwxz]/gi) < 0.08 * count(/[a-z]/gi);
}

/** Names, paths and slugs are made of words. Little of a generated value can be read as one. */
export function looksGenerated(value: string): boolean {
  const pieces = value.match(PIECE) ?? [];
  const length = pieces.join("").length;
  if (length < 8) return false;
  if (/^[\da-f-]+$/i.test(value)) return /\d/.test(value) && /[a-f]/i.test(value);
  const inWords = pieces.filter(isWord).join("").length / length;
  const pieceLength = length / pieces.length;
  if (length >= 20 && (pieceLength < 4.5 || !/[a-z]/.test(value)) && hasLettersByChance(value)) return true;
  return inWords < 0.3 || (inWords < 0.7 && pieceLength < 2.6) || (inWords < 0.5 && pieceLength < 3.6);
}

/** A variable, a template, a mask or an instruction, where a value would stand. */
export function isPlaceholder(value: string): boolean {
  return (
    /^(?:\\?\$(?:[{(]|[A-Z_][A-Z_\d]*\b|[a-z_][a-zA-Z_]*\b(?!\$)|\d$)|[#%]?\{(?!\d\w)|%(?:[s(]|\w+%)|<|&lt;|\[|…|\.\.\.)/.test(
      value,
    ) ||
    /^[\W_]*$|x{4}|X{4}|\*{3}|(?:\.\.\.|…)$|\[hidden\]|\$\{/.test(value) ||
    /(?:^|[^a-z])(?:(?:your|redacted|placeholder)(?:$|[^a-z\d])|here$)/i.test(value)
  );
}

const TYPES =
  "string str text varchar number int integer bool boolean bytes object any unknown void function";
const STATES =
  "true false yes no on off null nil none undefined empty unset set required optional missing invalid valid " +
  "wrong incorrect expired changed unchanged rotated revoked reset hidden masked enabled disabled default " +
  "ok done failed tbd todo n/a same";
const NAMES =
  "input value data args options config env self this new await async read write include omit flag option";
const ORDINARY = new Set(`${TYPES} ${STATES} ${NAMES}`.split(" "));

/** A type, a state, a path or an address: it tells of a secret, and is none. */
function isAboutASecret(value: string): boolean {
  const isPlace = /^(?:~?\.{0,2}\/[\w.-]|[A-Z]:\\|[a-z]+:\/\/|arn:)|\.(?:pem|key|json|txt|env|crt|p12)$/.test(
    value,
  );
  return (
    ORDINARY.has(value.toLowerCase().replace(/[.?]$|\[\]$/, "")) ||
    (isPlace && (value.includes("://") || !looksGenerated(value)))
  );
}

/** Neither a placeholder nor words about a secret. */
export function isValue(value: string): boolean {
  return !isPlaceholder(value) && !isAboutASecret(value);
}

/** Has what people put in a password to make it no word: a digit, or a sign among its letters. */
export function isUnlikeAWord(value: string): boolean {
  const isTerm =
    /^(?:(?:sha|md|utf|base|aes|argon|pbkdf|oauth|[hre]s|ed|u?int|v)-?\d[\d.]*[a-z]{0,2}|[A-Z]{2,6}-\d{1,5}|\d{4}-\d\d-\d\d\S*)$/i;
  return (
    (/\d|[a-z][!@#$%^&*+][a-z!@#$%^&*]|^[A-Z][a-z]+[A-Z]\w*!$/i.test(value) && !isTerm.test(value)) ||
    (value.length >= 16 && looksGenerated(value))
  );
}
