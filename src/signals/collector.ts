import { nextTurn } from "../base/event-loop.ts";
import { shorten } from "../base/text.ts";
import { purposeOf, type SignalChannel } from "./channels.ts";
import { type Digest, Shortlist } from "./digest.ts";
import { type Authors, filterMessage } from "./filter.ts";
import type { DropReason, Findings, Pattern } from "./findings.ts";
import { prose } from "./markup.ts";
import { type Observation, observationOf } from "./observation.ts";
import { approvalEmoji, messageStyle, responseTime, threadUse } from "./patterns/conversation.ts";
import { LanguageSample, language, languagesBeyond } from "./patterns/language.ts";
import { schedulePatterns } from "./patterns/schedule.ts";
import { tools } from "./patterns/tools.ts";
import { normsIn, ruleLanguages } from "./rules/norms.ts";
import { RuleRanking } from "./rules/ranking.ts";

/** With a digest only if one was asked for, since that holds the messages themselves. */
export type Collected = Findings & { digest?: Digest };

interface ChannelState {
  observations: Observation[];
  seen: Set<number>;
}

const MOST_PROBLEMS = 100;
// Past this, a message is a pasted log or document rather than something said.
const MOST_CHARACTERS = 4000;

/** The one pipeline behind both sources: Slack's records go in, findings come out. */
export class Collector {
  private readonly channels = new Map<SignalChannel, ChannelState>();
  private readonly sample = new LanguageSample();
  private readonly rules = new RuleRanking();
  private readonly shortlist: Shortlist | undefined;
  private readonly dropped: Findings["dropped"] = {};
  private readonly problems: Findings["problems"] = [];
  private unlistedProblems = 0;
  private newest = 0;
  read = 0;

  constructor(
    private readonly authors: Authors,
    { withDigest = false }: { withDigest?: boolean } = {},
  ) {
    this.shortlist = withDigest ? new Shortlist(authors) : undefined;
  }

  add(
    channel: SignalChannel,
    record: unknown,
  ): { observation: Observation; statesNorm: boolean } | DropReason {
    const kept = filterMessage(record, this.authors);
    if (typeof kept === "string") return this.drop(kept);
    const { seen } = this.stateOf(channel);
    const seenBefore = seen.size;
    if (seen.add(kept.at).size === seenBefore) return this.drop("duplicate");
    kept.text = shorten(kept.text, MOST_CHARACTERS);
    const said = prose(kept.text);
    const observation = observationOf(kept, said, this.authors);
    const norms = normsIn(kept.text);
    for (const norm of norms) this.rules.add(norm, channel, kept.message, observation);
    if (!observation.thread) this.sample.add(observation, said);
    this.shortlist?.add(channel, kept, observation);
    this.addObserved(channel, observation);
    return { observation, statesNorm: norms.length > 0 };
  }

  /** Counts a message from what was observed of it, now or on an earlier run. */
  addObserved(channel: SignalChannel, observation: Observation): void {
    this.read++;
    this.newest = Math.max(this.newest, observation.at);
    this.stateOf(channel).observations.push(observation);
  }

  drop(reason: DropReason): DropReason {
    this.read++;
    this.dropped[reason] = (this.dropped[reason] ?? 0) + 1;
    return reason;
  }

  report(where: string, why: string): void {
    if (this.problems.length < MOST_PROBLEMS) this.problems.push({ where, why });
    else this.unlistedProblems++;
  }

  /** Frees what only the reading of a channel needs. */
  finish(channel: SignalChannel): void {
    this.stateOf(channel).seen.clear();
    this.shortlist?.finish(channel);
  }

  async findings(timezone: string | undefined): Promise<Collected> {
    const busiestFirst = [...this.channels].sort(
      ([, a], [, b]) => b.observations.length - a.observations.length,
    );
    const channels = busiestFirst.map(([, { observations }]) => observations.sort((a, b) => a.at - b.at));
    const languages = await this.sample.poll();
    const more = { where: `${this.unlistedProblems} more places`, why: "could not be read either" };
    return {
      read: this.read,
      kept: channels.reduce((sum, { length }) => sum + length, 0),
      dropped: Object.fromEntries(Object.entries(this.dropped).sort()),
      patterns: [language(languages), ...(await this.habits(channels, timezone))].filter((found) => !!found),
      rules: this.rules.best(this.newest),
      purposes: busiestFirst.flatMap(([channel]) => purposeOf(channel) ?? []),
      otherLanguages: languagesBeyond(ruleLanguages, languages),
      problems: this.unlistedProblems > 0 ? [...this.problems, more] : this.problems,
      ...(this.shortlist && { digest: await this.shortlist.digest() }),
    };
  }

  /** Each channel's messages are oldest first. */
  private async habits(
    channels: Observation[][],
    given: string | undefined,
  ): Promise<(Pattern | undefined)[]> {
    const messages = ([] as Observation[]).concat(...channels);
    const people = new Set<string>();
    for (const { author } of messages) people.add(author);
    const timezone = given ?? this.authors.commonTimezone(people) ?? "UTC";
    const patterns = schedulePatterns(messages, timezone);
    for (const find of [
      () => messageStyle(messages),
      () => threadUse(channels),
      () => responseTime(channels),
      () => approvalEmoji(messages, this.authors),
      () => tools(messages, this.newest),
    ]) {
      await nextTurn();
      patterns.push(find());
    }
    return patterns;
  }

  private stateOf(channel: SignalChannel): ChannelState {
    let state = this.channels.get(channel);
    if (!state) {
      state = { observations: [], seen: new Set() };
      this.channels.set(channel, state);
    }
    return state;
  }
}
