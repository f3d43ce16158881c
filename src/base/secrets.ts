import { kindOfName, secretsByName } from "./secrets/names.ts";
import { secretsByPosition } from "./secrets/positions.ts";
import { secretsByRandomness } from "./secrets/randomness.ts";
import type { Range } from "./secrets/range.ts";
import { secretsByShape } from "./secrets/shapes.ts";

// Every repeat in the patterns of ./secrets is bounded or starts where its run does, so that cost stays linear.

const HIDDEN = "[hidden]";
/** How far past a cut the sign of a secret can stand, such as the @ after a password. */
const LOOK_AHEAD = 4000;

/** Colours of a terminal and invisible characters, which would break up a secret or its name. */
const UNSEEN = /(?![\t\n\r\u200d])[\p{Cc}\p{Cf}](?:\[[\d;]{0,20}m)?/gu;

function secretsIn(text: string): Range[] {
  if (text.length < 6) return [];
  return [secretsByShape, secretsByName, secretsByPosition, secretsByRandomness].flatMap((find) =>
    find(text),
  );
}

function hide(text: string, ranges: Range[], marker: string): string {
  let shown = "";
  let position = 0;
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    if (start >= position && start < text.length) shown += text.slice(position, start) + marker;
    if (start < text.length) position = Math.max(position, end);
  }
  return shown + text.slice(position);
}

/** Outside text, fit to show. Ids, commits and addresses stay, as a reader needs them. */
export function withoutSecrets(text: string, marker = HIDDEN): string {
  return startWithoutSecrets(text, text.length, marker);
}

/** The first `length` characters. Half a secret cannot be recognised later, so secrets are hidden here. */
export function startWithoutSecrets(text: string, length: number, marker = HIDDEN): string {
  const start = text.slice(0, length);
  const seen = start.replace(UNSEEN, "");
  const secrets = secretsIn(seen + text.slice(length, length + LOOK_AHEAD).replace(UNSEEN, ""));
  return secrets.length === 0 ? start : hide(seen, secrets, marker);
}

const SECRET_FIELD = /(?:secrets|authorization|cookies?|connection_?string|^env|env_?vars|headers)$/i;

function isSecretField(name: string): boolean {
  return SECRET_FIELD.test(name) || (kindOfName(name) ?? "key") !== "key";
}

/** The same for JSON. Any text under a field that is named as a secret, or holds an environment, is hidden. */
export function payloadWithoutSecrets(value: unknown, isSecret = false): unknown {
  if (typeof value === "string") return isSecret ? HIDDEN : withoutSecrets(value);
  if (Array.isArray(value)) return value.map((item) => payloadWithoutSecrets(item, isSecret));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      name,
      payloadWithoutSecrets(item, isSecret || isSecretField(name)),
    ]),
  );
}
