import { elapsed } from "../../base/time.ts";
import { describePattern } from "../../signals/describe.ts";
import type { Pattern } from "../../signals/findings.ts";
import { entryKey, joinPatterns, splitPattern } from "./entries.ts";
import { likeness } from "./likeness.ts";
import type { Entry, Patch, Profile, Revision } from "./profile.ts";

/** With fewer messages than this, the live channels' silence says nothing against an export. */
const ENOUGH_TO_SUCCEED_AN_EXPORT = 1000;
/** A full list takes no newcomer, so items that swap ranks at its end change nothing. */
const MOST_OF_A_KIND: Partial<Record<Pattern["kind"], number>> = {
  glossary: 15,
  tools: 10,
  channel_topics: 10,
};

/** The entry after the patch; undefined once it has faded. */
function revise(
  entry: Entry,
  found: Pattern | undefined,
  patch: Patch,
  fadeAfter: number,
): Entry | undefined {
  const { pattern, state, source, doubtedSince } = entry;
  const isOutdated = found && patch.source !== source && found.period.to < pattern.period.to;
  if (state === "removed" || isOutdated) return entry;
  const succeedsExport = patch.source === "slack" && patch.kept >= ENOUGH_TO_SUCCEED_AN_EXPORT;
  const verdict = found && likeness(pattern, found);

  if (found && (verdict === "same" || verdict === "drift")) {
    const confirmed = verdict === "same" ? found : ({ ...found, value: pattern.value } as Pattern);
    return {
      pattern: confirmed,
      state,
      source: patch.source === "export" || succeedsExport ? patch.source : source,
    };
  }
  if (state === "pinned") return entry;
  const hasLapsed = doubtedSince && elapsed(new Date(doubtedSince), patch.at) >= fadeAfter;
  if (verdict === "different" || hasLapsed) return found && { pattern: found, state, source: patch.source };
  const mayDoubt = patch.source === source || succeedsExport;
  return mayDoubt ? { ...entry, doubtedSince: doubtedSince ?? patch.at.toISOString() } : entry;
}

function hasRoom(entries: readonly Entry[], { kind }: Pattern): boolean {
  const taken = entries.filter(({ pattern, state }) => pattern.kind === kind && state !== "removed").length;
  return taken < (MOST_OF_A_KIND[kind] ?? Number.POSITIVE_INFINITY);
}

/** Merging the same patch again changes nothing. */
export function mergePatch(profile: Profile, patch: Patch, fadeAfter: number): Revision {
  const unmatched = new Map(patch.patterns.flatMap(splitPattern).map((part) => [entryKey(part), part]));
  const entries: Entry[] = [];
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
