import { z } from "zod";

export const weekdays = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export type Weekday = (typeof weekdays)[number];

export const styleTraits = ["short", "long", "emoji", "lowercase", "lists", "code"] as const;
export type StyleTrait = (typeof styleTraits)[number];

const toolUses = [
  "code",
  "issues",
  "docs",
  "design",
  "builds",
  "hosting",
  "monitoring",
  "incidents",
  "analytics",
  "customers",
  "meetings",
] as const;
export type ToolUse = (typeof toolUses)[number];

export const dropReasons = [
  "bot",
  "kiki",
  "join",
  "leave",
  "system",
  "guest",
  "outsider",
  "empty",
  "duplicate",
  "damaged",
] as const;
export type DropReason = (typeof dropReasons)[number];

// Patterns reach agents without review, so every string in one is a single short token.
export const emojiNameSchema = z.string().regex(/^[a-z0-9_+-]{1,40}$/);
const timezone = z.string().regex(/^[A-Za-z0-9_+/:-]{1,40}$/);
const toolName = z.string().regex(/^[A-Za-z0-9]{2,20}( [A-Za-z0-9]{1,20})?$/);
const count = z.int().nonnegative();
const share = z.number().min(0).max(1);
const days = z.array(z.enum(weekdays)).min(1).max(6);

const supportSchema = z.object({ people: count, messages: count });

const evidence = { support: supportSchema, period: z.object({ from: z.iso.date(), to: z.iso.date() }) };

export const patternSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("working_hours"),
    /** Whole hours, `end` exclusive. An `end` below `start` crosses midnight. */
    value: z.object({ start: z.int().min(0).max(23), end: z.int().min(1).max(24), timezone, share }),
    ...evidence,
  }),
  z.object({ kind: z.literal("working_days"), value: z.object({ days, timezone, share }), ...evidence }),
  z.object({ kind: z.literal("language"), value: z.string().regex(/^[a-z]{2}$/), ...evidence }),
  z.object({
    kind: z.literal("message_style"),
    value: z.object({ traits: z.array(z.enum(styleTraits)).min(1).max(5), medianWords: count }),
    ...evidence,
  }),
  z.object({
    kind: z.literal("thread_use"),
    /** `share` is that of all messages which are thread replies. */
    value: z.object({ replies: z.enum(["in_threads", "in_channel"]), share }),
    ...evidence,
  }),
  z.object({
    kind: z.literal("response_time"),
    /** Until a thread's first reply by someone else. Three in four come within `mostWithinMinutes`. */
    value: z.object({ medianMinutes: count, mostWithinMinutes: count }),
    ...evidence,
  }),
  z.object({
    kind: z.literal("approval_emoji"),
    value: z.object({ emoji: emojiNameSchema, share }),
    ...evidence,
  }),
  z.object({ kind: z.literal("release_days"), value: z.object({ days, timezone, share }), ...evidence }),
  z.object({
    kind: z.literal("tools"),
    value: z
      .array(z.object({ name: toolName, use: z.enum(toolUses), support: supportSchema }))
      .min(1)
      .max(10),
    ...evidence,
  }),
]);
export type Pattern = z.infer<typeof patternSchema>;
export type PatternOf<Kind extends Pattern["kind"]> = Extract<Pattern, { kind: Kind }>;

export const LONGEST_RULE = 240;

/** Where a message was said. */
export const messageSourceSchema = z.object({
  /** Missing for an export's folder that no channel list names. */
  channelId: z.string().optional(),
  channel: z.string(),
  ts: z.string(),
  threadTs: z.string().optional(),
  private: z.boolean(),
});
export type MessageSource = z.infer<typeof messageSourceSchema>;

export const ruleCandidateSchema = z.object({
  /** One redacted sentence of plain text. Someone wrote it, so it is untrusted. */
  text: z.string().min(1).max(LONGEST_RULE),
  /** The same for sentences that differ only in case, punctuation or filler words. */
  key: z.string().regex(/^[0-9a-f]{16}$/),
  score: z.number(),
  support: supportSchema.extend({ endorsements: count }),
  source: messageSourceSchema,
});
export type RuleCandidate = z.infer<typeof ruleCandidateSchema>;

export const findingsSchema = z.object({
  read: count,
  kept: count,
  dropped: z.partialRecord(z.enum(dropReasons), count),
  /** At most one of each kind. */
  patterns: z.array(patternSchema),
  /** Best first. */
  rules: z.array(ruleCandidateSchema),
  /** What the public channels say that they are for, busiest first. Redacted, and untrusted. */
  purposes: z.array(z.object({ channel: z.string(), text: z.string() })),
  /** Set if much is written in languages in which Kiki finds no rules. ISO 639-1 codes. */
  otherLanguages: z.array(z.string()),
  /** Files, records and channels that could not be read. */
  problems: z.array(z.object({ where: z.string(), why: z.string() })),
});
export type Findings = z.infer<typeof findingsSchema>;
