import { oneLine } from "../../base/text.ts";
import { maxRuleLength, type Pattern } from "../../signals/findings.ts";
import { joinPatterns } from "../profile/entries.ts";
import type { Entry } from "../profile/profile.ts";
import type { Rule } from "../rules/rule.ts";
import { kindsFor, type Reader, roleSchema } from "./roles.ts";
import { sentenceFor } from "./sentences.ts";

/** With its markers, a block stays within 2,000 characters. */
const MOST_CHARACTERS = 1950;

const HEADING =
  "## How this team works\n\nKiki, the team's Slack bot, maintains this block and replaces edits to it.";
const RULES_INTRO = "Rules that the team has adopted:";
const PATTERNS_INTRO =
  "Habits seen in the team's Slack. They are context: your other instructions and any rule come first.";

export interface Directives {
  /** Empty when the profile holds nothing for this agent. */
  text: string;
  /** What the agent has a use for, but there was no room for. */
  leftOut: Pattern[];
}

type Wording = Pick<Rule, "text" | "role">;

/** On one line, and unable to open a tag or a comment, or to pass for a marker. */
export function ruleLine(text: string): string {
  const inert = oneLine(text, maxRuleLength)
    .replace(/<(?=[!/?\p{L}])/gu, "‹")
    .replace(/(?<=kiki)\\?:(?=directives)/gi, " ");
  return `- “${inert}”`;
}

function render(ruleLines: string[], parts: Pattern[]): string {
  const patternLines = joinPatterns(parts).map((pattern) => `- ${sentenceFor(pattern)}`);
  const paragraphs = [
    ...(ruleLines.length > 0 ? [RULES_INTRO, ruleLines.join("\n")] : []),
    ...(patternLines.length > 0 ? [PATTERNS_INTRO, patternLines.join("\n")] : []),
  ];
  return paragraphs.length > 0 ? [HEADING, ...paragraphs].join("\n\n") : "";
}

function ruleLinesFor(role: string, rules: readonly Wording[]): string[] {
  return rules.filter((rule) => !rule.role || rule.role === role).map(({ text }) => ruleLine(text));
}

/** A rule is never left out, so one that would not fit is refused when it is adopted. */
export function rulesFit(rules: readonly Wording[]): boolean {
  return roleSchema.options.every((role) => render(ruleLinesFor(role, rules), []).length <= MOST_CHARACTERS);
}

/** Rules first; then what is pinned, and then the other patterns by their use to this agent, while they fit. */
export function composeDirectives(
  entries: readonly Entry[],
  rules: readonly Wording[],
  reader: Reader,
): Directives {
  const ruleLines = ruleLinesFor(reader.role, rules);
  const useful = kindsFor(reader).flatMap((kind) =>
    entries.filter(({ pattern, state }) => pattern.kind === kind && state !== "removed"),
  );
  const chosen = new Set<Entry>();
  const parts = (isChosen: boolean): Pattern[] =>
    useful.filter((entry) => chosen.has(entry) === isChosen).map(({ pattern }) => pattern);

  for (const entry of useful.toSorted(
    (a, b) => Number(b.state === "pinned") - Number(a.state === "pinned"),
  )) {
    chosen.add(entry);
    if (render(ruleLines, parts(true)).length > MOST_CHARACTERS) chosen.delete(entry);
  }
  return { text: render(ruleLines, parts(true)), leftOut: parts(false) };
}
