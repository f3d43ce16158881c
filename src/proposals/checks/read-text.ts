import type { Proposal } from "../../../db/proposals.ts";
import { fingerprint } from "../../base/fingerprint.ts";
import { withoutSecrets } from "../../base/secrets.ts";
import { oneLine, shorten, withoutControls } from "../../base/text.ts";
import { pathsIn, withoutPathLists } from "./paths.ts";

interface Text {
  title: string;
  description: string | null;
}

type TextFacts = Pick<Proposal, "title" | "summary" | "textHash" | "paths" | "migration" | "risk" | "size">;

/** More than a card can show. */
const SUMMARY_LIMIT = 4000;

/** Kiki's first line of a member's proposal. */
const PROPOSED_LINE = /^Proposed in Slack by `[^`\n]{1,80}`, through Kiki\. `kiki[0-9a-f]{12}`\s*/;

const NO_MIGRATION =
  /(?:\bno|\bwithout|n[o'’]t (?:need|require|involve))(?: an?| any)?(?: (?:database|db|schema|data))? migrations?\b|\bmigrations?(?: needed| required)?[*_]{0,2}[:?][*_ ]{0,4}(?:no|none|false|n\/a)\b|\bmigrations? (?:is |are )?not (?:needed|required)/gi;
const MIGRATION =
  /\bmigrations?\b|\b(?:alter|create|drop) (?:table|column|index)\b|\b(?:db|prisma|manage\.py|knex|drizzle-kit)[ :]migrate\b|\bdb\/migrate\b|\balembic\b|\bschema changes?\b|\bmigrat(?:e|es|ing)\b[^.\n]{0,60}\b(?:database|db|schema|tables?|columns?)\b|\b(?:add|drop|rename|remove)\b[^.\n]{0,60}\b(?:column|index)\b[^.\n]{0,60}\b(?:table|database)\b/i;

export function textHashOf({ title, description }: Text): string {
  return fingerprint([title, description ?? ""], 32);
}

/** What a card needs from a proposal's full text. */
export function readText(issue: Text): TextFacts {
  // The card shows pieces of it, in which a secret would have lost its name.
  const [title, description] = [withoutSecrets(issue.title), withoutSecrets(issue.description ?? "")];
  const whole = `${title}\n${description}`;
  const [risk, size] = [statedAs("risk", description), statedAs("size", description)];
  // The card shows these in places of their own.
  const paths = pathsIn(whole);
  const summary = withoutPathLists(description.replace(PROPOSED_LINE, "").split(/\r?\n/), paths)
    .filter((line) => ![risk?.line, size?.line].includes(line) && !/^migration: no\.?\s*$/i.test(line))
    .join("\n");
  return {
    title: oneLine(title, 300),
    summary: shorten(withoutControls(summary).trim(), SUMMARY_LIMIT),
    textHash: textHashOf(issue),
    paths,
    migration: MIGRATION.test(whole.replace(NO_MIGRATION, "")),
    risk: risk?.value ?? null,
    size: size?.value ?? null,
  };
}

/** A short line such as "Risk: low" or "- **Size:** small". */
function statedAs(label: string, description: string): { line: string; value: string } | undefined {
  const pattern = new RegExp(`^[-*_ ]{0,6}${label}[*_]{0,2}:[*_ ]{0,4}(\\S.{0,150})$`, "im");
  const [line, value] = pattern.exec(description) ?? [];
  return line && value ? { line, value: value.trim() } : undefined;
}
