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
export type Entry = z.output<typeof entrySchema>;

/** With the adopted rules, this is all that directives are made from. */
export const profileSchema = z.object({
  /** Oldest first. */
  entries: z.array(entrySchema),
  /** Every block was removed on request, and none is written until someone resumes. */
  withdrawn: z.boolean(),
});
export type Profile = z.output<typeof profileSchema>;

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
