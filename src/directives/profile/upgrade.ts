import { z } from "zod";
import { andList } from "../../base/text.ts";
import { ruleKey } from "../../signals/rules/ranking.ts";
import type { Rule } from "../rules/rule.ts";
import { entrySchema, type Profile, profileSchema } from "./profile.ts";

// Format 1 also kept a glossary and channel topics, in the database and in the metadata of Kiki's messages.

const term = z
  .object({ term: z.string(), channel: z.string().optional() })
  .transform(
    ({ term, channel }) => `${term} is one of the team's own terms${channel ? `, used in #${channel}` : ""}.`,
  );
const topic = z
  .object({ channel: z.string(), terms: z.array(z.string()) })
  .transform(({ channel, terms }) => `In Slack, #${channel} is about ${andList(terms)}.`);

const retiredEntry = z
  .object({
    state: entrySchema.shape.state,
    pattern: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("glossary"), value: z.array(term) }),
      z.object({ kind: z.literal("channel_topics"), value: z.array(topic) }),
    ]),
  })
  .transform(({ state, pattern }) => ({ pinned: state === "pinned" ? pattern.value : [] }));

const savedSchema = profileSchema.extend({ entries: z.array(z.union([entrySchema, retiredEntry])) });

export interface SavedProfile {
  profile: Profile;
  /** Whether it held a glossary or topics, which `profile` leaves out. */
  isFormat1: boolean;
  /** Those of them that a person pinned. */
  pinnedAsRules: Rule[];
}

/** A profile as any release saved it. */
export const savedProfileSchema = savedSchema.transform(({ entries, withdrawn }): SavedProfile => {
  const retired = entries.filter((entry) => "pinned" in entry);
  return {
    profile: { entries: entries.filter((entry) => "pattern" in entry), withdrawn },
    isFormat1: retired.length > 0,
    pinnedAsRules: retired
      .flatMap(({ pinned }) => pinned)
      .map((text) => ({ key: ruleKey(text), text, status: "adopted" })),
  };
});
