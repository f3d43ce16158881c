import { withoutSecrets } from "../base/secrets.ts";
import { jsonIn } from "../base/text.ts";

// All that Kiki sends to Slack passes here, whoever built it: test/slack/secrets.test.ts finds a way around.

/** Slack's or Kiki's own, and some of them random. `profile` is packed from rules that were redacted. */
const ID_FIELD = /^(?:cursor|hash|profile|\w+_id|kiki_\w+)$/;
/** What Kiki reads back: JSON, or its own keys, such as `trouble:token:1`, which only look like a name and a value. */
const DATA_FIELD = /^(?:value|private_metadata|event_payload)$/;
const OWN_KEYS = /^(?:[a-z][a-z_-]*:[\w:.@,#-]+(?: |$))+$/;

/** The arguments of a call, a message or a view, with no secret in any of its texts. */
export function forSlack<Value>(value: Value): Value {
  return cleaned(value, "words") as Value;
}

function cleaned(value: unknown, holds: "words" | "data"): unknown {
  if (typeof value === "string") return holds === "data" ? cleanedData(value) : cleanedWords(value);
  if (Array.isArray(value)) return value.map((item) => cleaned(item, holds));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      name,
      ID_FIELD.test(name) ? item : cleaned(item, DATA_FIELD.test(name) ? "data" : holds),
    ]),
  );
}

function cleanedData(text: string): string {
  const json = /^[[{]/.test(text) ? jsonIn(text) : undefined;
  if (json !== undefined) return JSON.stringify(cleaned(json, "data"));
  return OWN_KEYS.test(text) ? text : noLonger(text);
}

/** Links and mentions are judged apart, so that none loses a bracket. A link with a secret becomes its label. */
function cleanedWords(text: string): string {
  return text
    .split(/(<(?:https?:|[@#!])[^<>]*>)/)
    .map((part, index) => {
      if (index % 2 === 0) return noLonger(part);
      const [target = "", ...rest] = part.slice(1, -1).split("|");
      const label = noLonger(rest.join("|"));
      if (withoutSecrets(target) !== target) return label || noLonger(target);
      return `<${target}${label && `|${label}`}>`;
    })
    .join("");
}

/** The text may be at one of Slack's limits already. */
function noLonger(text: string): string {
  const hidden = withoutSecrets(text);
  return hidden.length <= text.length ? hidden : withoutSecrets(text, "…");
}
