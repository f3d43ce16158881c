import { z } from "zod";
import type { Authors } from "./authors.ts";
import type { KeptMessage } from "./filter.ts";
import { marksOf } from "./text/marks.ts";
import { prose } from "./text/markup.ts";
import { linkedTools } from "./text/tool-links.ts";
import type { Word, WordReader } from "./text/words.ts";

/** What counting needs to know of one message. It holds none of the text. */
export const observationSchema = z.object({
  /** Whole seconds since 1970. */
  at: z.number(),
  /** When its thread began, or 0 if it is not a reply. */
  thread: z.number(),
  author: z.string(),
  wordCount: z.number(),
  marks: z.number(),
  tools: z.array(z.string()).optional(),
  /** By members other than the author. */
  reactions: z.array(z.object({ emoji: z.string(), author: z.string() })).optional(),
});
export type Observation = z.infer<typeof observationSchema>;

const aliases = new Map([
  ["thumbsup", "+1"],
  ["thumbsup_all", "+1"],
  ["thumbsdown", "-1"],
  ["squirrel", "shipit"],
]);

function reactionsTo({ message, author }: KeptMessage, authors: Authors): Observation["reactions"] {
  if (!message.reactions) return undefined;
  const reactions: NonNullable<Observation["reactions"]> = [];
  for (const { name, users } of message.reactions) {
    const untoned = name.replace(/::.*/, "");
    for (const user of users ?? []) {
      const member = authors.standingOf(user);
      if (typeof member !== "object" || member === author) continue;
      reactions.push({ emoji: aliases.get(untoned) ?? untoned, author: member.pseudonym });
    }
  }
  // A grown array keeps spare room, which adds up over a million messages.
  return reactions.slice();
}

interface Observed {
  observation: Observation;
  prose: string;
  words: Word[];
}

export function observe(kept: KeptMessage, authors: Authors, reader: WordReader): Observed {
  const { text: markup, at } = kept;
  const said = prose(markup);
  const thread = Number(kept.message.thread_ts ?? at);
  // A reply can be stored, so it gives up only its unusual words.
  const { count, words } = reader.read(said, thread !== at);
  const observation = {
    at: Math.floor(at),
    thread: thread === at ? 0 : Math.floor(thread),
    author: kept.author.pseudonym,
    wordCount: count,
    marks: marksOf(markup, said),
    tools: linkedTools(markup),
    reactions: reactionsTo(kept, authors),
  };
  return { observation, prose: said, words };
}
