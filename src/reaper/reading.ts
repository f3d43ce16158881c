import { z } from "zod";
import { problemOf, stallSchema } from "./causes.ts";

// What Kiki keeps of an issue from one reading to the next. It can all be read again from Paperclip.
// Each `words` is a sentence of plain text.

const time = z.coerce.date();
const words = z.string();

const moveSchema = z.discriminatedUnion("whose", [
  z.object({
    whose: z.literal("aside"),
    /** `unassigned` and `task` stay aside only while nothing depends on them. */
    why: z.enum(["closed", "choice", "pause", "task", "unassigned", "dropped"]),
    words,
    since: time.optional(),
    until: time.optional(),
    /** A later firing has `done` its job, or has taken it while this one stood `idle` or was `asking`. */
    overtaken: z.enum(["done", "idle", "asking"]).optional(),
  }),
  z.object({ whose: z.literal("agent"), running: z.boolean(), words, until: time.optional() }),
  z.object({ whose: z.literal("clock"), words, until: time }),
  z.object({ whose: z.literal("issue"), words }),
  z.object({
    whose: z.literal("person"),
    on: z.enum(["question", "approval", "review", "blocked", "budget", "task"]),
    words,
    since: time,
  }),
  z.object({ whose: z.literal("nobody"), stall: stallSchema }),
]);

/** Whose turn it is on an issue. */
export type OwnMove = z.output<typeof moveSchema>;
export type OwnMoveOf<Whose> = Extract<OwnMove, { whose: Whose }>;

const openStallSchema = z.object({
  stall: stallSchema,
  /** False while something is being tried. A run that achieves nothing is no recovery, so it stays open. */
  isCurrent: z.boolean(),
  /** Set once the leads are to know. A new `episode` is announced in the same notice. */
  told: z.object({ episode: z.string(), isRepeat: z.boolean() }).optional(),
  /** What Kiki has tried. */
  tried: z.string().default(""),
  /** When Kiki may try again, for a cause that ends at a set time. */
  tryAt: time.optional(),
});

export type OpenStall = z.output<typeof openStallSchema>;

const readingSchema = z.object({
  move: moveSchema,
  open: openStallSchema.optional(),
  /** Completes "Kiki will …" and "Kiki would …". */
  next: z.string(),
  /** The agent's last words, should the issue turn out to be stalled by what lies between issues. */
  said: z.array(z.string()).optional(),
  /** Set while its agent cannot run, to the id of its last run. */
  haltedAfter: z.string().optional(),
  /** When Paperclip was asked for a run of an agent that can run, and started none without saying why. */
  skippedAt: time.optional(),
  /** When an escalation began that may yet end in a handover. */
  escalatingAt: time.optional(),
  /** Since when it has waited for a person without a notice that asks one. */
  unnoticedSince: time.optional(),
  /** Whether its last run got past the provider, for issues that wait to see that. */
  trial: z.enum(["open", "passed", "failed"]),
});

export type StallReading = z.output<typeof readingSchema>;

export function readingIn(watch: { reading: unknown } | undefined): StallReading | undefined {
  return readingSchema.safeParse(watch?.reading).data;
}

export function wordsOf(move: OwnMove): string {
  return move.whose === "nobody" ? problemOf(move.stall) : move.words;
}
