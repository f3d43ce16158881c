import { z } from "zod";
import { type Pattern, patternSchema } from "../../signals/findings.ts";

const sourceSchema = z.enum(["slack", "export"]);
export type Source = z.output<typeof sourceSchema>;

/** One statement that can be pinned, removed or fade by itself. A pattern's list holds a single item here. */
export const entrySchema = z.object({
  pattern: patternSchema,
  source: sourceSchema,
  /** `pinned` and `removed` are a person's word, which no patch overrules. */
  state: z.enum(["learned", "pinned", "removed"]),
  /** Since when learning has not confirmed it. */
  doubtedSince: z.iso.datetime().optional(),
});
export type ProfileEntry = z.output<typeof entrySchema>;

/** With the adopted rules, this is all that directives are made from. */
export const profileSchema = z.object({
  /** Oldest first. */
  entries: z.array(entrySchema),
  /** Every block was removed on request, and none is written until someone resumes. */
  withdrawn: z.boolean(),
});
export type Profile = z.output<typeof profileSchema>;

const KINDS: string[] = patternSchema.options.map(({ shape }) => shape.kind.value);

/** A stored profile, without the kinds of pattern that Kiki does not learn. */
export const savedProfileSchema = profileSchema.extend({
  entries: z
    .array(z.looseObject({ pattern: z.looseObject({ kind: z.string() }) }))
    .transform((entries): unknown => entries.filter(({ pattern }) => KINDS.includes(pattern.kind)))
    .pipe(profileSchema.shape.entries),
});

export const EMPTY_PROFILE: Profile = { entries: [], withdrawn: false };

/** What one learning run found. */
export interface Patch {
  source: Source;
  at: Date;
  /** How many messages it learned from. */
  kept: number;
  patterns: Pattern[];
}

/** A profile after a change, with a sentence for each difference that people should hear of. */
export interface Revision {
  profile: Profile;
  changes: string[];
}

/** One pattern for each item of a list. */
export function splitPattern(pattern: Pattern): Pattern[] {
  if (pattern.kind === "message_style") {
    return pattern.value.traits.map((trait) => ({
      ...pattern,
      value: { ...pattern.value, traits: [trait] },
    }));
  }
  if (!Array.isArray(pattern.value)) return [pattern];
  return pattern.value.map((item) => ({ ...pattern, value: [item], support: item.support }) as Pattern);
}

/** The reverse of `splitPattern`: one pattern for each kind, with the evidence of its first item. */
export function joinPatterns(parts: readonly Pattern[]): Pattern[] {
  const joined = new Map<Pattern["kind"], Pattern>();
  for (const part of parts) {
    const earlier = joined.get(part.kind);
    joined.set(part.kind, earlier ? append(earlier, part) : part);
  }
  return [...joined.values()];
}

function append(list: Pattern, item: Pattern): Pattern {
  if (list.kind === "message_style" && item.kind === "message_style") {
    return { ...list, value: { ...list.value, traits: [...list.value.traits, ...item.value.traits] } };
  }
  return { ...list, value: [list.value, item.value].flat() } as Pattern;
}

/** What a split pattern is about, if its kind has several. */
export function itemName({ kind, value }: Pattern): string | undefined {
  if (kind === "tools") return value[0]?.name;
  if (kind !== "message_style") return undefined;
  const [trait] = value.traits;
  // These two exclude each other, so one must replace the other.
  return trait === "short" || trait === "long" ? "length" : trait;
}

/** The same for a statement and whatever later replaces it. */
export function entryKey(part: Pattern): string {
  const item = itemName(part);
  return item ? `${part.kind}:${item.toLowerCase()}` : part.kind;
}
