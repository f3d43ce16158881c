import { z } from "zod";
import { inSlices } from "../base/event-loop.ts";
import { plural } from "../base/text.ts";
import { asLiteral } from "../paperclip/comments.ts";
import { isPublic, type SignalChannel, sourceOf } from "./channels.ts";
import { type Authors, isPinned, type KeptMessage } from "./filter.ts";
import { messageSourceSchema } from "./findings.ts";
import { codeBlock, someone, withoutMarkup } from "./markup.ts";
import { endorses, type Observation, reactors } from "./observation.ts";
import { redact } from "./redact.ts";
import { anyOf, pattern } from "./rules/grammar.ts";

// The digest is what a reader is given of Slack: public messages, redacted, with pseudonyms for people.

export const digestSchema = z.object({
  /** Markdown, with one message to a line. */
  text: z.string(),
  /** Where each message was said. The first is that of `m1`. */
  sources: z.array(messageSourceSchema),
});
export type Digest = z.output<typeof digestSchema>;

export const DIGEST_BYTES = 100_000;
/** More than the digest has room for, however short they are. */
const SHORTLISTED = 3000;
/** Of the room, and of the shortlist. */
const ONE_AUTHORS_SHARE = 0.25;
/** Of a thread's first message, where it only explains a reply. */
const START_CHARACTERS = 300;

// Generous on purpose: real norms come as requests, corrections and decisions, and the reader sorts them.
const firmCue = pattern`\b${anyOf(`
  always never must conventions? polic(?:y|ies) rules? guidelines? practice standards? agreed? decided? decision from_now
  going_forward in_(?:the_)?future make_sure be_sure remember_to reminder required? mandatory allowed supposed_to stands_for
  short_for we_call immer nie niemals regel vereinbart beschlossen altijd nooit afspraak siempre nunca toujours jamais sempre
`)}\b|必ず|絶対|ルール|禁止|절대|항상|규칙|必须`;
const mildCue = pattern`\b${anyOf(`
  please pls should shouldn.t do_not don.t avoid prefer\\w* instead rather_than better_to best_to need_to needs_to ha(?:ve|s)_to
  (?:could|can|would)_you let.s we_(?:use|keep|only|usually|generally|now) is_now default before each every only recommend\\w*
  encourag\\w+ expect\\w* note means deprecated no_longer bitte soll\\w* muss müssen graag moet\\w* por_favor deb\\w+ merci_de faut
`)}\b|ください|べき|세요|请`;
const firmCues = new RegExp(firmCue, "g");
const mildCues = new RegExp(mildCue, "g");

const wholeWord = /(?<![\p{L}\p{N}/])\p{L}[\p{Ll}\p{M}]{2,}(?![\p{L}\p{N}]|['’]t\b)/gu;
const typedMention = /(?<=^|\s)@(?!here|channel|everyone)[\w.-]*\w(?![\w/-])/g;

interface Candidate {
  channel: SignalChannel;
  kept: KeptMessage;
  observation: Observation;
  /** How likely it is to hold a norm, for the room that it takes. */
  likelihood: number;
  /** The first message of its thread, if it is a reply. */
  start: Candidate | undefined;
}

/** The chosen messages, each with its text as the reader gets it. */
type Selection = Map<Candidate, string>;

function normLikelihood({ message, text }: KeptMessage, observation: Observation): number {
  const said = text.toLowerCase();
  const cues = (words: RegExp): number => Math.min(2, new Set(said.match(words)).size);
  const signs =
    3 * cues(firmCues) +
    1.5 * cues(mildCues) +
    (isPinned(message) ? 8 : 0) +
    Math.min(3, reactors([observation], endorses)) / 2 +
    Math.min(2, observation.reactions?.length ?? 0) / 4 +
    Math.min(4, message.reply_count ?? 0) / 4;
  // "Please do" says nothing, and a long text has cue words by chance.
  return (signs * Math.min(1, observation.wordCount / 6)) / Math.sqrt(Math.max(text.length, 300));
}

function likeliestFirst(a: Candidate, b: Candidate): number {
  return b.likelihood - a.likelihood || b.kept.at - a.kept.at;
}

/** The same for messages that differ only in links, numbers, punctuation or how they end. */
function repeatKey({ kept }: Candidate): string {
  return kept.text
    .slice(0, 600)
    .replace(/<[^<>]*>|\P{L}/gu, "")
    .toLowerCase()
    .slice(0, 120);
}

function withoutRepeats(candidates: readonly Candidate[]): Candidate[] {
  const best = new Map<string, Candidate>();
  for (const candidate of candidates.toSorted(likeliestFirst)) {
    const gist = repeatKey(candidate);
    if (!best.has(gist)) best.set(gist, candidate);
  }
  return [...best.values()];
}

/** Tells whether an author has room for a cost, and takes it if so. Few authors share the room evenly. */
function fairShares(
  candidates: readonly Candidate[],
  room: number,
): (of: Candidate, cost: number) => boolean {
  const authors = new Set(candidates.map(({ observation }) => observation.author));
  const share = room * Math.max(ONE_AUTHORS_SHARE, 1 / authors.size);
  const used = new Map<string, number>();
  return ({ observation: { author } }, cost) => {
    const total = (used.get(author) ?? 0) + cost;
    if (total <= share) used.set(author, total);
    return total <= share;
  };
}

function heading({ name }: SignalChannel): string {
  return `\n## ${asLiteral(`#${name}`, 81)}\n`;
}

function line(id: number, person: number, { kept, observation, start }: Candidate, text: string): string {
  const agreed = reactors([observation], endorses);
  const notes = [
    new Date(kept.at * 1000).toISOString().slice(0, 10),
    `P${person}`,
    isPinned(kept.message) && "pinned",
    agreed > 0 && `+${agreed}`,
    observation.thread !== 0 && !start && "reply",
  ];
  return `${start ? "  " : ""}- m${id} ${notes.filter(Boolean).join(" ")}: ${text}`;
}

/** At most what a message adds to the digest. */
function bytesFor(candidate: Candidate, text: string): number {
  return Buffer.byteLength(line(9999, 999, candidate, text)) + 1;
}

function render(selection: Selection, inAll: number): Digest {
  const threadOf = ({ start, kept }: Candidate): number => (start?.kept ?? kept).at;
  const ordered = [...selection].sort(
    ([a], [b]) =>
      a.channel.name.localeCompare(b.channel.name) || threadOf(a) - threadOf(b) || a.kept.at - b.kept.at,
  );
  const people = new Map<string, number>();
  const lines = [`# ${selection.size} of ${plural(inAll, "message")} from the team's public Slack channels`];
  for (const [index, [candidate, text]] of ordered.entries()) {
    const { channel, observation } = candidate;
    if (channel !== ordered[index - 1]?.[0].channel) lines.push(heading(channel));
    const person = people.get(observation.author) ?? people.size + 1;
    people.set(observation.author, person);
    lines.push(line(index + 1, person, candidate, text));
  }
  const sources = ordered.map(([{ channel, kept }]) => sourceOf(channel, kept.message));
  return { text: lines.join("\n"), sources };
}

/** The text of each message in a digest, by its number. */
export function messagesIn(digestText: string): Map<number, string> {
  const lines = digestText.matchAll(/^ *- m(\d+) [^`\n]*`(.*)`$/gm);
  return new Map([...lines].map(([, id, text = ""]) => [Number(id), text]));
}

/** Holds the public messages that are likeliest to state a norm, however many pass by. */
export class Shortlist {
  private candidates: Candidate[] = [];
  private readonly starts = new Map<SignalChannel, Map<number, Candidate>>();
  private inAll = 0;

  constructor(private readonly authors: Authors) {}

  add(channel: SignalChannel, kept: KeptMessage, observation: Observation): void {
    if (!isPublic(channel)) return;
    const starts = this.starts.get(channel) ?? new Map<number, Candidate>();
    this.starts.set(channel, starts);
    const start = starts.get(Number(kept.message.thread_ts));
    const candidate = { channel, kept, observation, start, likelihood: normLikelihood(kept, observation) };
    if (!observation.thread && (kept.message.thread_ts || kept.message.reply_count))
      starts.set(kept.at, candidate);
    this.inAll++;
    if (this.candidates.push(candidate) < 2 * SHORTLISTED) return;
    const distinct = withoutRepeats(this.candidates);
    const hasRoom = fairShares(distinct, SHORTLISTED);
    this.candidates = distinct.filter((each) => hasRoom(each, 1)).slice(0, SHORTLISTED);
  }

  finish(channel: SignalChannel): void {
    this.starts.delete(channel);
  }

  /** Everything if that fits, and otherwise the likeliest messages with the start of their thread. */
  async digest(): Promise<Digest> {
    const texts = await this.cleanTexts();
    const whole: Selection = new Map(
      [...texts].map(([candidate, text]) => [candidate, asLiteral(text, 4000)]),
    );
    const everything = render(whole, this.inAll);
    if (Buffer.byteLength(everything.text) <= DIGEST_BYTES) return everything;

    const distinct = withoutRepeats(this.candidates);
    const hasRoom = fairShares(distinct, DIGEST_BYTES);
    const chosen: Selection = new Map();
    const channels = new Set<SignalChannel>();
    let left = DIGEST_BYTES - Buffer.byteLength(render(new Map(), this.inAll).text) - "9999".length;
    for (const candidate of distinct) {
      const { channel, start } = candidate;
      const text = whole.get(candidate) ?? "";
      const asStart = chosen.get(candidate);
      const own = bytesFor(candidate, text) - (asStart ? bytesFor(candidate, asStart) : 0);
      const opening = start && !chosen.has(start) && asLiteral(texts.get(start) ?? "", START_CHARACTERS);
      const cost =
        own +
        (opening ? bytesFor(start, opening) : 0) +
        (channels.has(channel) ? 0 : Buffer.byteLength(heading(channel)) + 1);
      if (cost > left || !hasRoom(candidate, cost)) continue;
      left -= cost;
      channels.add(channel);
      chosen.set(candidate, text);
      if (opening) chosen.set(start, opening);
    }
    return render(chosen, this.inAll);
  }

  /** The shortlist and the starts of its threads, without secrets, long code or members' names. */
  private async cleanTexts(): Promise<Map<Candidate, string>> {
    const texts = new Map<Candidate, string>();
    const uses = new Map<string, number>();
    await inSlices(new Set(this.candidates.flatMap((each) => [each.start ?? each, each])), (candidate) => {
      const spoken = candidate.kept.text.replace(codeBlock, (code) => (code.length > 200 ? "[code]" : code));
      const text = redact(withoutMarkup(spoken)).replace(typedMention, someone);
      texts.set(candidate, text);
      for (const word of text.match(wholeWord) ?? []) uses.set(word, (uses.get(word) ?? 0) + 1);
    });
    // "Will" and "Mark" stay where the team writes "will" and "mark" at least as often.
    const isName = (word: string, lower = word.toLowerCase()): boolean =>
      (uses.get(word) ?? 0) > (uses.get(lower) ?? 0) && this.authors.isName(lower);
    await inSlices(texts, ([candidate, text]) => {
      texts.set(
        candidate,
        text.replace(wholeWord, (word) => (isName(word) ? "[name]" : word)),
      );
    });
    return texts;
  }
}
