import { brotliCompressSync, brotliDecompressSync } from "node:zlib";
import type { Payload } from "../../../db/schema/messages.ts";
import { plural } from "../../base/text.ts";
import { type Content, context, sections } from "../../slack/blocks.ts";
import { inline, mention } from "../../slack/text.ts";
import type { Revision } from "./profile.ts";

export const DIFF_KEY = "profile:";

const MOST_LINES = 12;
/** Slack refuses metadata past a size that it does not publish, and the diff matters more than the copy. */
const LONGEST_COPY = 3000;

export function byWhom(actor: string): string {
  return actor === "kiki" ? "" : `, by ${mention(actor)}`;
}

export function changeLines(changes: readonly string[], most = MOST_LINES): string[] {
  const lines = changes.slice(0, most).map((change) => `• ${inline(change, 320)}`);
  return changes.length > most ? [...lines, `…and ${plural(changes.length - most, "more change")}.`] : lines;
}

/** Its metadata holds a copy of the profile, which names no person and nothing private. */
export function diffMessage({
  version,
  actor,
  changes,
  profile,
}: Revision & { version: number; actor: string }): Content {
  const copy = brotliCompressSync(JSON.stringify(profile)).toString("base64");
  return {
    text: `The team profile changed (version ${version}).`,
    blocks: [
      ...sections([
        `*The team profile changed* (version ${version}${byWhom(actor)})`,
        ...changeLines(changes),
      ]),
      context(
        "Agents' directives are made from it. `/kiki profile` has the evidence, and lets a lead pin or remove.",
      ),
    ],
    payload: { version, withdrawn: profile.withdrawn, ...(copy.length <= LONGEST_COPY && { profile: copy }) },
  };
}

export function profileIn(payload: Payload | undefined): unknown {
  if (typeof payload?.profile !== "string") return undefined;
  const json = brotliDecompressSync(Buffer.from(payload.profile, "base64")).toString();
  return JSON.parse(json);
}
