import type { Findings, Pattern, RuleCandidate, Weekday } from "../../src/signals/findings.ts";
import { ruleKey } from "../../src/signals/rules/ranking.ts";

const support = { people: 6, messages: 120 };
const evidence = { support, period: { from: "2026-01-05", to: "2026-03-30" } };
const inBerlin = { timezone: "Europe/Berlin", share: 0.9 };

export const hours = (start: number, end: number): Pattern => ({
  kind: "working_hours",
  value: { start, end, ...inBerlin },
  ...evidence,
});
export const releases = (...days: Weekday[]): Pattern => ({
  kind: "release_days",
  value: { days, ...inBerlin },
  ...evidence,
});
export const language = (value: string): Pattern => ({ kind: "language", value, ...evidence });
export const replies = (medianMinutes: number, mostWithinMinutes: number): Pattern => ({
  kind: "response_time",
  value: { medianMinutes, mostWithinMinutes },
  ...evidence,
});
export const tools = (...names: string[]): Pattern => ({
  kind: "tools",
  value: names.map((name) => ({ name, use: "code", support })),
  ...evidence,
});
export const style = (...traits: ("short" | "long" | "emoji")[]): Pattern => ({
  kind: "message_style",
  value: { traits, medianWords: 9 },
  ...evidence,
});

export const office = [
  hours(9, 18),
  releases("tue", "thu"),
  language("de"),
  replies(12, 30),
  tools("GitHub", "Linear"),
];

export function candidate(text: string, source: Partial<RuleCandidate["source"]> = {}): RuleCandidate {
  return {
    text,
    key: ruleKey(text),
    score: 1,
    support: { people: 2, messages: 3, endorsements: 4 },
    source: { channelId: "C0ENG", channel: "eng", ts: "1767600000.000100", private: false, ...source },
  };
}

export function findings(patterns: Pattern[], rules: RuleCandidate[] = []): Findings {
  return {
    read: 500,
    kept: 500,
    dropped: {},
    patterns,
    rules,
    purposes: [],
    otherLanguages: [],
    problems: [],
  };
}
