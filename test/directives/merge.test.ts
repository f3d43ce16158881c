import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DAY } from "../../src/base/time.ts";
import { composeDirectives } from "../../src/directives/compose.ts";
import { mergePatch } from "../../src/directives/profile/merge.ts";
import { EMPTY_PROFILE, type Patch, type Profile } from "../../src/directives/profile/profile.ts";
import { withState } from "../../src/directives/profile/view.ts";
import type { Pattern } from "../../src/signals/findings.ts";
import { hours, language, office, releases, replies, style, tools } from "./patterns.ts";

function merge(profile: Profile, day: number, patterns: Pattern[], rest: Partial<Patch> = {}) {
  return mergePatch(
    profile,
    { source: "slack", at: new Date(day * DAY), kept: 500, patterns, ...rest },
    7 * DAY,
  );
}
/** As if all were pinned, so that every kind of pattern shows. */
const textOf = ({ entries }: Profile) =>
  composeDirectives(
    entries.map((entry) => (entry.state === "learned" ? { ...entry, state: "pinned" } : entry)),
    [],
    { role: "cto", hasReports: true },
  ).text;

/** One run a day. Returns the directives after each. */
function daily(runs: Pattern[][], start = EMPTY_PROFILE, rest: Partial<Patch> = {}) {
  let profile = start;
  return runs.map((patterns, day) => {
    profile = merge(profile, day + 1, patterns, rest).profile;
    return textOf(profile);
  });
}
const times = (count: number, ...runs: Pattern[][]) => Array.from({ length: count }, () => runs).flat();
const terms = (count: number, from = 0) => Array.from({ length: count }, (_, index) => `Term${from + index}`);

describe("merging a patch", () => {
  it("changes nothing the second time, and tells of every change to the directives", () => {
    const maybe = (pattern: fc.Arbitrary<Pattern>) => fc.array(pattern, { maxLength: 1 });
    const run = fc.record({
      source: fc.constantFrom("slack", "export"),
      kept: fc.constantFrom(0, 5000),
      gap: fc.nat(9),
      patterns: fc
        .tuple(
          maybe(fc.nat(3).map((shift) => hours(8 + shift, 17))),
          maybe(fc.integer({ min: 1, max: 60 }).map((minutes) => replies(minutes, 2 * minutes))),
          maybe(
            fc.shuffledSubarray(terms(25), { minLength: 1, maxLength: 10 }).map((some) => tools(...some)),
          ),
          maybe(fc.constantFrom(style("short"), style("long", "emoji"))),
        )
        .map((some) => some.flat()),
    });
    fc.assert(
      fc.property(fc.array(run, { maxLength: 8 }), (runs) => {
        let [profile, day] = [EMPTY_PROFILE, 0];
        for (const { gap, patterns, ...rest } of runs) {
          day += gap;
          const once = merge(profile, day, patterns, rest);
          expect(merge(once.profile, day, patterns, rest)).toEqual({ profile: once.profile, changes: [] });
          if (once.changes.length === 0) expect(textOf(once.profile)).toBe(textOf(profile));
          profile = once.profile;
        }
      }),
      { seed: 11, numRuns: 200 },
    );
  });

  it.each([
    ["minutes across a rounding boundary", replies(12, 27), replies(13, 28)],
    ["minutes across the hour", replies(54, 104), replies(56, 106)],
    ["an hour at the edge of the day", hours(9, 18), hours(9, 17)],
    ["a day at its threshold", releases("tue"), releases("tue", "thu")],
    ["the order of tools", tools("GitHub", "GitLab"), tools("GitLab", "GitHub")],
    ["the end of a full list", tools(...terms(10)), tools(...terms(10, 1))],
    ["a trait at its threshold", style("short", "emoji"), style("short")],
  ])("keeps the text for a month of wobble in %s", (_, first, second) => {
    expect(new Set(daily(times(15, [first], [second]))).size).toBe(1);
  });

  it("follows a clear change at once", () => {
    const { profile } = merge(EMPTY_PROFILE, 0, [releases("tue"), language("de"), style("short")]);
    const changed = merge(profile, 1, [releases("fri"), language("nl"), style("long")]);
    expect(changed.changes).toHaveLength(3);
    expect(textOf(changed.profile)).toMatch(/Dutch.*Fridays.*long/s);
    expect(textOf(changed.profile)).not.toMatch(/German|Tuesday|short/);
  });

  it("follows a small change that lasts, and drift that adds up", () => {
    expect(daily([[hours(9, 18)], ...times(8, [hours(10, 18)])]).at(-1)).toContain("10:00 to 18:00");
    const creeping = daily(Array.from({ length: 60 }, (_, day) => [replies(10 + day, 20 + day)]));
    expect(creeping.at(-1)).toMatch(/about (?:45 minutes|50 minutes|1 hour)/);
    expect(new Set(creeping).size).toBeLessThan(8);
  });

  it("lets a pattern fade after a week without confirmation", () => {
    const texts = daily([[tools("GitHub", "GitLab")], ...times(8, [tools("GitHub")])]);
    expect(texts[7]).toContain("GitLab");
    expect(texts[8]).toContain("people often link to GitHub.");
  });

  it("keeps what a person pinned, and never relearns what they removed", () => {
    let { profile } = merge(EMPTY_PROFILE, 0, office);
    profile = withState(profile, "release_days", "pinned").profile;
    profile = withState(profile, "tools:linear", "removed").profile;
    const runs = [...times(10, []), ...times(10, [releases("fri"), tools("Linear", "Jira")])];
    const texts = daily(runs, profile);
    for (const text of texts) expect(text).toContain("Tuesdays and Thursdays");
    expect(texts.join()).not.toMatch(/Linear/);
    expect(texts.at(-1)).toContain("Jira");
  });

  describe("after an export", () => {
    const { profile } = merge(EMPTY_PROFILE, 0, office, { source: "export" });

    it("fades nothing while the live channels are empty or thin", () => {
      expect(daily(times(30, []), profile, { kept: 0 }).at(-1)).toBe(textOf(profile));
      expect(daily([[language("de")], ...times(30, [])], profile, { kept: 60 }).at(-1)).toBe(textOf(profile));
    });

    it("gives way to a busy live history", () => {
      expect(daily(times(8, []), profile, { kept: 5000 }).at(-1)).toBe("");
    });

    it("does not overrule newer live evidence", () => {
      const live = merge(EMPTY_PROFILE, 0, [language("nl")]).profile;
      const old = { ...language("de"), period: { from: "2020-01-01", to: "2020-03-01" } };
      expect(merge(live, 1, [old], { source: "export" })).toEqual({ profile: live, changes: [] });
    });
  });
});
