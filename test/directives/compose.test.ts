import { describe, expect, it } from "vitest";
import { composeDirectives, rulesFit } from "../../src/directives/compose.ts";
import { withBlock } from "../../src/directives/delivery/block.ts";
import { diffMessage, profileIn } from "../../src/directives/profile/diff-message.ts";
import { mergePatch } from "../../src/directives/profile/merge.ts";
import { EMPTY_PROFILE } from "../../src/directives/profile/profile.ts";
import { withState } from "../../src/directives/profile/view.ts";
import type { Pattern } from "../../src/signals/findings.ts";
import { Random } from "../signals/synthetic/random.ts";
import { office, style, tools } from "./patterns.ts";

const profileOf = (patterns: Pattern[]) =>
  mergePatch(EMPTY_PROFILE, { source: "slack", at: new Date(0), kept: 500, patterns }, 1).profile;
const as = (role: string, hasReports = false) => ({ role, hasReports });

const random = new Random(3);
const word = () => Array.from({ length: 11 }, () => random.pick([..."abcdefghijklmnopqrstuvwxyz"])).join("");
const words = (count: number) => Array.from({ length: count }, word);
const full = profileOf([...office.slice(0, 4), tools(...words(10)), style("short", "emoji")]);

describe("directives", () => {
  const { entries } = profileOf(office);

  it("give an engineer release days and tools, and a manager hours", () => {
    const [engineer, ceo, leadEngineer] = [as("engineer"), as("ceo"), as("engineer", true)].map(
      (recipient) => composeDirectives(entries, [], recipient).text,
    );
    const building = /on Tuesdays and Thursdays \(Europe\/Berlin\).*often link to GitHub and Linear\./s;
    const managing = /09:00 to 18:00 \(Europe\/Berlin\)/;
    expect(engineer).toMatch(building);
    expect(engineer).not.toMatch(/09:00|for code/);
    expect(ceo).toMatch(managing);
    expect(ceo).not.toMatch(/Tuesday|GitHub/);
    expect(leadEngineer).toMatch(building);
    expect(leadEngineer).toMatch(managing);
    for (const text of [engineer, ceo]) expect(text).toContain("German");
  });

  it("hold a response time only if a person pinned it, and then promise nothing", () => {
    expect(composeDirectives(entries, [], as("ceo")).text).not.toContain("minutes");
    const { profile } = withState(profileOf(office), "response_time", "pinned");
    expect(composeDirectives(profile.entries, [], as("ceo")).text).toMatch(/about 10 minutes.*no promise/);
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
      const { text } = composeDirectives(full.entries, rules, as("cto"));
      expect(withBlock("", text).trim().length).toBeLessThanOrEqual(2000);
      for (const rule of rules) expect(text).toContain(rule.text);
      rules.push({ text: words(8).join(" ") });
    } while (rulesFit(rules));
    expect(rules.length).toBeGreaterThan(15);
  });

  it("make room for what is pinned", () => {
    const rules = Array.from({ length: 15 }, () => ({ text: words(8).join(" ") }));
    const last = composeDirectives(full.entries, rules, as("cto")).leftOut.findLast(
      ({ kind }) => kind === "tools",
    );
    const tool = last?.kind === "tools" ? last.value[0]?.name : "none";
    const { profile } = withState(full, `tools:${tool}`, "pinned");
    expect(composeDirectives(profile.entries, rules, as("cto")).text).toContain(tool);
  });
});

it("a full profile fits in the metadata of its diff", () => {
  const { payload } = diffMessage({ version: 1, actor: "kiki", changes: [], profile: full });
  expect(profileIn(payload)).toEqual(full);
});
