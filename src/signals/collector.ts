import { shorten } from "../base/text.ts";
import type { Channel } from "./channels.ts";
import type { Authors } from "./filter.ts";
import { filterMessage } from "./filter.ts";
import type { DropReason, Findings } from "./findings.ts";
import { endorses, type Observation, observe, reactors } from "./observation.ts";
import { findPatterns } from "./patterns/find-patterns.ts";
import { LanguageSample } from "./patterns/language.ts";
import { Vocabulary } from "./patterns/vocabulary.ts";
import { normsIn } from "./rules/norms.ts";
import { RuleRanking } from "./rules/ranking.ts";
import type { Lexicon } from "./text/lexicon.ts";
import { WordReader } from "./text/words.ts";

interface ChannelState {
  observations: Observation[];
  seen: Set<number>;
  /** A private channel has none: its words would show in a profile that everyone reads. */
  vocabulary: Vocabulary | undefined;
}

export interface Counted {
  observation: Observation;
  terms: string[];
}

const mostProblems = 100;
// Past this, a message is a pasted log or document rather than something said.
const mostCharacters = 4000;

/** The one pipeline behind both sources: Slack's records go in, findings come out. */
export class Collector {
  private readonly channels = new Map<Channel, ChannelState>();
  private readonly reader: WordReader;
  private readonly sample = new LanguageSample();
  private readonly rules = new RuleRanking();
  private readonly dropped: Findings["dropped"] = {};
  private readonly problems: Findings["problems"] = [];
  private unlistedProblems = 0;
  private newest = 0;
  read = 0;

  constructor(
    private readonly authors: Authors,
    private readonly lexicon: Lexicon,
  ) {
    this.reader = new WordReader(lexicon);
  }

  add(channel: Channel, record: unknown): (Counted & { statesNorm: boolean }) | DropReason {
    const kept = filterMessage(record, this.authors);
    if (typeof kept === "string") return this.drop(kept);
    const state = this.stateOf(channel);
    const seenBefore = state.seen.size;
    if (state.seen.add(kept.at).size === seenBefore) return this.drop("duplicate");
    kept.text = shorten(kept.text, mostCharacters);
    const { observation, prose, words } = observe(kept, this.authors, this.reader);
    const endorsed = observation.reactions !== undefined && reactors([observation], endorses) >= 2;
    const norms = normsIn(kept.text, endorsed);
    for (const norm of norms) this.rules.add(norm, channel, kept.message, observation);
    const terms = observation.thread && state.vocabulary ? words.map(({ key }) => key) : [];
    this.addCounted(channel, { observation, terms });
    if (!observation.thread) {
      state.vocabulary?.addPost(observation, words);
      this.sample.add(observation, prose);
    }
    return { observation, terms, statesNorm: norms.length > 0 };
  }

  /** Counts a message from what was observed of it, now or on an earlier run. */
  addCounted(channel: Channel, { observation, terms }: Counted): void {
    const { observations, vocabulary } = this.stateOf(channel);
    this.read++;
    this.newest = Math.max(this.newest, observation.at);
    observations.push(observation);
    vocabulary?.addReply(observation, terms);
  }

  drop(reason: DropReason): DropReason {
    this.read++;
    this.dropped[reason] = (this.dropped[reason] ?? 0) + 1;
    return reason;
  }

  report(where: string, why: string): void {
    if (this.problems.length < mostProblems) this.problems.push({ where, why });
    else this.unlistedProblems++;
  }

  /** The words of the public channels so far. */
  termsSoFar(): Set<string> {
    return new Set(
      [...this.channels.values()].flatMap(({ vocabulary }) => [...(vocabulary?.terms.keys() ?? [])]),
    );
  }

  /** Frees what only the reading of a channel needs. */
  finish(channel: Channel): void {
    this.stateOf(channel).seen.clear();
  }

  async findings(timezone: string | undefined): Promise<Findings> {
    const { sample, authors, lexicon, newest, read } = this;
    const states = [...this.channels.values()];
    const channels = states.map(({ observations }) => observations.sort((a, b) => a.at - b.at));
    const vocabularies = states.flatMap(({ vocabulary }) => vocabulary ?? []);
    const more = { where: `${this.unlistedProblems} more places`, why: "could not be read either" };
    return {
      read,
      kept: channels.reduce((sum, { length }) => sum + length, 0),
      dropped: Object.fromEntries(Object.entries(this.dropped).sort()),
      patterns: await findPatterns({ channels, vocabularies, sample, authors, lexicon, timezone, newest }),
      rules: this.rules.best(newest),
      problems: this.unlistedProblems > 0 ? [...this.problems, more] : this.problems,
    };
  }

  private stateOf(channel: Channel): ChannelState {
    let state = this.channels.get(channel);
    if (!state) {
      const vocabulary = channel.private ? undefined : new Vocabulary(channel.name);
      state = { observations: [], seen: new Set(), vocabulary };
      this.channels.set(channel, state);
    }
    return state;
  }
}
