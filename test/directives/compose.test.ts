import { describe, expect, it } from "vitest";
import { composeDirectives, rulesFit } from "../../src/directives/compose.ts";
import { withBlock } from "../../src/directives/delivery/block.ts";
import { diffMessage, profileIn } from "../../src/directives/profile/diff-message.ts";
import { mergePatch } from "../../src/directives/profile/merge.ts";
import { EMPTY_PROFILE } from "../../src/directives/profile/profile.ts";
import { withState } from "../../src/directives/profile/view.ts";
import type { Pattern } from "../../src/signals/findings.ts";
import { Random } from "../signals/synthetic/random.ts";
import { glossary, office, tools, topics } from "./patterns.ts";

const profileOf = (patterns: Pattern[]) =>
  mergePatch(EMPTY_PROFILE, { source: "slack", at: new Date(0), kept: 500, patterns }, 1).profile;
const as = (role: string, hasReports = false) => ({ role, hasReports });

const random = new Random(3);
const word = () => Array.from({ length: 11 }, () => random.pick([..."abcdefghijklmnopqrstuvwxyz"])).join("");
const words = (count: number) => Array.from({ length: count }, word);
const full = profileOf([
  ...office.slice(0, 4),
  tools(...words(10)),
  glossary(...words(15)),
  topics(Object.fromEntries(words(10).map((channel) => [channel, words(5)]))),
]);

describe("directives", () => {
  const { entries } = profileOf(office);

  it("give an engineer release days and tools, and a manager hours and response times", () => {
    const [engineer, ceo, leadEngineer] = [as("engineer"), as("ceo"), as("engineer", true)].map(
      (reader) => composeDirectives(entries, [], reader).text,
    );
    const building = /on Tuesdays and Thursdays \(Europe\/Berlin\).*GitHub for code/s;
    const managing = /09:00 to 18:00 \(Europe\/Berlin\).*about 10 minutes, and most come within 30 minutes/s;
    expect(engineer).toMatch(building);
    expect(engineer).not.toMatch(/09:00|minutes/);
    expect(ceo).toMatch(managing);
    expect(ceo).not.toMatch(/Tuesday|GitHub/);
    expect(leadEngineer).toMatch(building);
    expect(leadEngineer).toMatch(managing);
    for (const text of [engineer, ceo]) expect(text).toMatch(/German.*Skyhook/s);
  });

  it("give a role that Kiki does not know everything, and only the rules for all", () => {
    const { text } = composeDirectives(
      entries,
      [{ text: "For all." }, { text: "For QA.", role: "qa" }],
      as("lawyer"),
    );
    expect(text).toMatch(/For all.*Tuesdays.*09:00/s);
    expect(text).not.toContain("For QA");
  });

  it("are empty when there is nothing to say", () => {
    expect(composeDirectives([], [{ text: "For QA.", role: "qa" }], as("ceo")).text).toBe("");
  });

  it("stay within 2,000 characters, with every rule that was accepted", () => {
    const rules: { text: string }[] = [];
    do {
      const { text, leftOut } = composeDirectives(full.entries, rules, as("cto"));
      expect(withBlock("", text).trim().length).toBeLessThanOrEqual(2000);
      expect(leftOut.length).toBeGreaterThan(0);
      for (const rule of rules) expect(text).toContain(rule.text);
      rules.push({ text: words(8).join(" ") });
    } while (rulesFit(rules));
    expect(rules.length).toBeGreaterThan(15);
  });

  it("make room for what is pinned", () => {
    const last = composeDirectives(full.entries, [], as("cto")).leftOut.at(-1);
    const channel = last?.kind === "channel_topics" ? last.value[0]?.channel : "";
    const { profile } = withState(full, `channel_topics:#${channel}`, "pinned");
    expect(composeDirectives(profile.entries, [], as("cto")).text).toContain(`#${channel}`);
  });
});

it("a full profile fits in the metadata of its diff", () => {
  const { payload } = diffMessage({ version: 1, actor: "kiki", changes: [], profile: full });
  expect(profileIn(payload)).toEqual(full);
});
