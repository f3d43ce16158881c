import { elapsed } from "../../base/time.ts";
import { describePattern } from "../../signals/describe.ts";
import type { Pattern, PatternOf } from "../../signals/findings.ts";
import {
  entryKey,
  joinPatterns,
  type Patch,
  type Profile,
  type ProfileEntry,
  type Revision,
  splitPattern,
} from "./profile.ts";

/**
 * How a new measurement relates to what the profile states:
 * - `same`: it would be worded the same.
 * - `drift`: the statement is still true of it, and stays.
 * - `near`: one step off, as a statistic at a threshold is every other day. It counts only if it lasts.
 * - `different`: the statement is wrong now.
 *
 * It is always held against the statement, never against the last run, so slow drift adds up.
 */
type Likeness = "same" | "drift" | "near" | "different";

type Comparisons = {
  [Kind in Pattern["kind"]]: (stated: PatternOf<Kind>["value"], found: PatternOf<Kind>["value"]) => Likeness;
};

const sameIf = (equal: boolean): Likeness => (equal ? "same" : "different");
const bySteps = (steps: number): Likeness => (steps === 1 ? "near" : sameIf(steps === 0));

function hoursApart(a: number, b: number): number {
  return Math.min(Math.abs(a - b), 24 - Math.abs(a - b));
}

/** The added minutes keep 2 against 4 from counting as much as 20 against 40. */
function ratio(a: number, b: number): number {
  return (Math.max(a, b) + 3) / (Math.min(a, b) + 3);
}

const days: Comparisons["working_days"] = (stated, found) => {
  const shared = stated.days.filter((day) => found.days.includes(day)).length;
  if (stated.timezone !== found.timezone) return "different";
  return bySteps(stated.days.length + found.days.length - 2 * shared);
};

const comparisons: Comparisons = {
  working_hours: (stated, found) =>
    stated.timezone === found.timezone
      ? bySteps(Math.max(hoursApart(stated.start, found.start), hoursApart(stated.end, found.end)))
      : "different",
  working_days: days,
  release_days: days,
  language: (stated, found) => sameIf(stated === found),
  message_style: (stated, found) => sameIf(stated.traits[0] === found.traits[0]),
  thread_use: (stated, found) => sameIf(stated.replies === found.replies),
  approval_emoji: (stated, found) => sameIf(stated.emoji === found.emoji),
  response_time(stated, found) {
    const apart = Math.max(
      ratio(stated.medianMinutes, found.medianMinutes),
      ratio(stated.mostWithinMinutes, found.mostWithinMinutes),
    );
    if (apart <= 1.35) return "drift";
    return apart <= 2 ? "near" : "different";
  },
  tools: ([stated], [found]) => sameIf(stated?.use === found?.use),
};

/** Both have the same `entryKey`. */
function likeness(stated: Pattern, found: Pattern): Likeness {
  const compare = comparisons[stated.kind] as (stated: unknown, found: unknown) => Likeness;
  return compare(stated.value, found.value);
}

/** With fewer messages than this, a pattern from an export does not fade for being absent in Slack. */
const ENOUGH_TO_REPLACE_AN_EXPORT = 1000;
/** A full list takes no newcomer, so tools that swap ranks at its end change nothing. */
const MOST_TOOLS = 10;

/** The entry after the patch; undefined once it has faded. */
function revise(
  entry: ProfileEntry,
  found: Pattern | undefined,
  patch: Patch,
  fadeAfter: number,
): ProfileEntry | undefined {
  const { pattern, state, source, doubtedSince } = entry;
  const isOutdated = found && patch.source !== source && found.period.to < pattern.period.to;
  if (state === "removed" || isOutdated) return entry;
  const replacesExport = patch.source === "slack" && patch.kept >= ENOUGH_TO_REPLACE_AN_EXPORT;
  const verdict = found && likeness(pattern, found);

  if (found && (verdict === "same" || verdict === "drift")) {
    const confirmed = verdict === "same" ? found : ({ ...found, value: pattern.value } as Pattern);
    return {
      pattern: confirmed,
      state,
      source: patch.source === "export" || replacesExport ? patch.source : source,
    };
  }
  if (state === "pinned") return entry;
  const hasLapsed = doubtedSince && elapsed(new Date(doubtedSince), patch.at) >= fadeAfter;
  if (verdict === "different" || hasLapsed) return found && { pattern: found, state, source: patch.source };
  const mayDoubt = patch.source === source || replacesExport;
  return mayDoubt ? { ...entry, doubtedSince: doubtedSince ?? patch.at.toISOString() } : entry;
}

function hasRoom(entries: readonly ProfileEntry[], { kind }: Pattern): boolean {
  const taken = entries.filter(({ pattern, state }) => pattern.kind === kind && state !== "removed").length;
  return kind !== "tools" || taken < MOST_TOOLS;
}

/** Merging the same patch again changes nothing. */
export function mergePatch(profile: Profile, patch: Patch, fadeAfter: number): Revision {
  const unmatched = new Map(patch.patterns.flatMap(splitPattern).map((part) => [entryKey(part), part]));
  const entries: ProfileEntry[] = [];
  const diff: Record<"New" | "Changed" | "Faded", Pattern[]> = { New: [], Changed: [], Faded: [] };

  for (const entry of profile.entries) {
    const key = entryKey(entry.pattern);
    const revised = revise(entry, unmatched.get(key), patch, fadeAfter);
    unmatched.delete(key);
    if (!revised) {
      diff.Faded.push(entry.pattern);
      continue;
    }
    entries.push(revised);
    if (["near", "different"].includes(likeness(entry.pattern, revised.pattern)))
      diff.Changed.push(revised.pattern);
  }
  for (const pattern of unmatched.values()) {
    if (!hasRoom(entries, pattern)) continue;
    entries.push({ pattern, state: "learned", source: patch.source });
    diff.New.push(pattern);
  }

  const changes = Object.entries(diff).flatMap(([label, parts]) =>
    joinPatterns(parts).map((pattern) => `${label}: ${describePattern(pattern)}`),
  );
  return { profile: { ...profile, entries }, changes };
}
