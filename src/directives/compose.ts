import { LRUCache } from "lru-cache";
import { fingerprint } from "../base/fingerprint.ts";
import { andList, oneLine, plural } from "../base/text.ts";
import type { Agent } from "../paperclip/agents.ts";
import { clockTime, dayNames, dayRange, languageName } from "../signals/describe.ts";
import { type Pattern, type StyleTrait, styleTraits } from "../signals/findings.ts";
import { joinPatterns, type ProfileEntry } from "./profile/profile.ts";
import { kindsFor, ONLY_IF_PINNED, type Recipient, roleSchema } from "./roles.ts";
import { LONGEST_PURPOSES, type Rule } from "./rules/rule.ts";

const TRAITS: Record<StyleTrait, string> = {
  short: "keep messages short",
  long: "write long messages",
  emoji: "often use emoji",
  lowercase: "start messages in lower case",
  lists: "often use lists",
  code: "often include code",
};

/** No more exact than the measurement is steady. */
function roughly(minutes: number): string {
  if (minutes < 10) return plural(Math.max(1, minutes), "minute");
  if (minutes < 55) return plural(5 * Math.round(minutes / 5), "minute");
  if (minutes < 22 * 60) return plural(Math.round(minutes / 30) / 2, "hour");
  return plural(Math.round(minutes / (24 * 60)), "day");
}

/**
 * A pattern in words for an agent: what was measured, and no more than follows from that. Only numbers and
 * validated tokens go in, and no figure that moves with each run.
 */
function sentenceFor({ kind, value }: Pattern): string {
  switch (kind) {
    case "language":
      return `The team writes mostly in ${languageName(value)}.`;
    case "working_hours":
      return `People write mostly from ${clockTime(value.start)} to ${clockTime(value.end)} (${value.timezone}). At other times an answer may have to wait.`;
    case "working_days":
      return `Days on which people mostly write: ${dayRange(value.days)}. On other days an answer may have to wait.`;
    case "release_days":
      return `People announce releases mostly on ${andList(dayNames(value.days).map((name) => `${name}s`))} (${value.timezone}).`;
    case "response_time": {
      const [typical, most] = [roughly(value.medianMinutes), roughly(value.mostWithinMinutes)];
      const slower = most === typical ? "" : `, and most come within ${most}`;
      return `Where a Slack message gets a reply, the first typically takes about ${typical}${slower}. Unanswered messages were not counted, so this is no promise.`;
    }
    case "approval_emoji":
      return `In Slack, people approve with a :${value.emoji}: reaction. That does not replace an approval in Paperclip.`;
    case "thread_use":
      return value.replies === "in_threads"
        ? "In Slack, people often answer in threads."
        : "In Slack, people answer in the channel, and seldom in threads.";
    case "message_style":
      return `In Slack, people ${andList(styleTraits.filter((trait) => value.traits.includes(trait)).map((trait) => TRAITS[trait]))}.`;
    case "tools":
      return `In Slack, people often link to ${andList(value.map(({ name }) => name).sort())}.`;
  }
}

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
  const inert = oneLine(text, LONGEST_PURPOSES)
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
  entries: readonly ProfileEntry[],
  rules: readonly Wording[],
  recipient: Recipient,
): Directives {
  const ruleLines = ruleLinesFor(recipient.role, rules);
  const useful = kindsFor(recipient).flatMap((kind) =>
    entries.filter(
      ({ pattern, state }) =>
        pattern.kind === kind && (ONLY_IF_PINNED.includes(kind) ? state === "pinned" : state !== "removed"),
    ),
  );
  const chosen = new Set<ProfileEntry>();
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

// The poll asks for every agent's directives every few seconds, and they seldom change.
const composed = new LRUCache<string, Directives>({ max: 500 });

/** Gives the directives of any of `agents`. */
export function directivesAmong(
  agents: readonly Agent[],
  entries: readonly ProfileEntry[],
  rules: readonly Rule[],
): (agent: Agent) => Directives {
  const managers = new Set(agents.map(({ reportsTo }) => reportsTo));
  const basis = fingerprint([entries, rules]);
  return ({ id, role }) => {
    const recipient = { role, hasReports: managers.has(id) };
    const key = `${basis} ${recipient.hasReports} ${role}`;
    const directives = composed.get(key) ?? composeDirectives(entries, rules, recipient);
    composed.set(key, directives);
    return directives;
  };
}
