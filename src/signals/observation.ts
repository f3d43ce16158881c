import { z } from "zod";
import type { Authors, KeptMessage } from "./filter.ts";
import { linkedTools } from "./patterns/tools.ts";

/** What a message does or looks like, as the bits of an observation's `marks`. They are stored. */
export const Trait = {
  question: 1,
  asksApproval: 2,
  announcesRelease: 4,
  emoji: 8,
  lowercase: 16,
  lists: 32,
  code: 64,
} as const;

const changeLink = /\/(?:pull|merge_requests|pull-requests)\/\d/;
const asksApproval =
  /\b(?:approv|review|sign[ -]?off|ptal|ok(?:ay)? (?:to|if)\b|good to (?:go|merge|ship)|(?:can|may|shall) (?:i|we) (?:merge|ship|deploy|release|go ahead)|any objections|freigabe|freigeben|genehmig|einverstanden|darf ich|goedkeur|akkoord|mag ik)|승인|리뷰|承認|レビュー/;
const released =
  /\b(?:deploy(?:ed|ing|t)|releas(?:ed|ing)|shipp(?:ed|ing) (?:to prod|v?\d)|(?:just|we|i|have) shipped|roll(?:ed|ing) out|(?:is|are|now|went|ist|sind|staat|staan) (?:now |jetzt |nu )?(?:live|in prod)|(?:release|deploy|deployment|rollout|v?\d+\.\d+)(?: v?[\d.]{1,12})? (?:is |ist )?(?:out|done|complete|finished|shipped|draußen|fertig|klaar)|ausgerollt|veröffentlicht|ausgeliefert|uitgerold|gereleased|gedeployed|uitgebracht)|^shipped\b|(?:배포|릴리스|출시) ?(?:완료|했|합니다)|(?:リリース|デプロイ)(?:完了|しま)/;
const notNow =
  /n['’]t\b|\b(?:not|never|no|avoid|before|yesterday|tomorrow|last|next|ago|will|should|if|when|once|until|staging|nicht|nie|gestern|morgen|letzte|nächste|niet|nooit|gisteren|vorige|volgende)\b/;
const emoji = /:[a-z+][a-z\d_+-]{0,40}:|[\u2600-\u27bf\ud83c-\ud83e]/;
const listOfTwo = /^ {0,8}(?:[•◦*-]|\d{1,2}[.)]) .*\n {0,8}(?:[•◦*-]|\d{1,2}[.)]) /m;

function traitsOf({ text: markup, message }: KeptMessage, prose: string): number {
  const question = prose.includes("?") || prose.includes("？");
  const said = prose.toLowerCase();
  let marks = question ? Trait.question : 0;
  // A request for approval is of use only for the reactions to it.
  if (message.reactions && (asksApproval.test(said) || changeLink.test(markup))) marks |= Trait.asksApproval;
  if (!question && released.test(said) && !notNow.test(said)) marks |= Trait.announcesRelease;
  if (emoji.test(markup)) marks |= Trait.emoji;
  if (/^\s*[a-zà-ÿ]/.test(markup)) marks |= Trait.lowercase;
  if (markup.includes("\n") && listOfTwo.test(markup)) marks |= Trait.lists;
  if (markup.includes("`")) marks |= Trait.code;
  return marks;
}

const approving =
  /^(?:\+1|white_check_mark|heavy_check_mark|ballot_box_with_check|ok|ok_hand|100|shipit|ship-it|ship_it|lgtm|approved?|plus1|plus_one|yes|agreed?|check)$/;
const applauding = /^(?:point_up|point_up_2|this|raised_hands|clap|pray|heart|muscle|pushpin|saluting_face)$/;
const objecting =
  /^(?:-1|x|no_entry|no_entry_sign|no_good|confused|joy|laughing|rolling_on_the_floor_laughing|clown_face)$/;
const acknowledging =
  /^(?:eyes|thinking_face|hourglass|hourglass_flowing_sand|speech_balloon|question|memo|pray)$/;

export function approves(emoji: string): boolean {
  return approving.test(emoji);
}

export function endorses(emoji: string): boolean {
  return approves(emoji) || applauding.test(emoji);
}

/** Disagreement, or laughter: a sentence that gets either is no norm. */
export function objects(emoji: string): boolean {
  return objecting.test(emoji);
}

/** "Looking at it" and the like, which decide nothing. */
export function onlyAcknowledges(emoji: string): boolean {
  return acknowledging.test(emoji);
}

/** How many people reacted to any of these messages in that sense. */
export function reactors(messages: readonly Observation[], meant: (emoji: string) => boolean): number {
  const people = new Set<string>();
  for (const { reactions = [] } of messages) {
    for (const { emoji, author } of reactions) if (meant(emoji)) people.add(author);
  }
  return people.size;
}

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

/** Chinese and Japanese put no spaces between words, which have about two and a half characters. */
function countWords(prose: string): number {
  let words = 0;
  let inWord = false;
  for (let index = 0; index < prose.length; index++) {
    const code = prose.charCodeAt(index);
    if (code >= 0x3040 && code <= 0x9fff) words += 0.4;
    else if (code > 0x2f && !inWord) words++;
    inWord = code > 0x2f || (inWord && code > 0x20);
  }
  return Math.round(words);
}

/** `prose` is that of the message. */
export function observationOf(kept: KeptMessage, prose: string, authors: Authors): Observation {
  const { text: markup, at } = kept;
  const thread = Number(kept.message.thread_ts ?? at);
  return {
    at: Math.floor(at),
    thread: thread === at ? 0 : Math.floor(thread),
    author: kept.author.pseudonym,
    wordCount: countWords(prose),
    marks: traitsOf(kept, prose),
    tools: linkedTools(markup),
    reactions: reactionsTo(kept, authors),
  };
}
