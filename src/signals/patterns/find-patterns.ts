import { nextTurn } from "../../base/event-loop.ts";
import type { Authors } from "../filter.ts";
import type { Pattern } from "../findings.ts";
import type { Observation } from "../observation.ts";
import type { Lexicon } from "../text/lexicon.ts";
import { channelTopics } from "./channel-topics.ts";
import { approvalEmoji, messageStyle, responseTime, threadUse } from "./conversation.ts";
import { glossary } from "./glossary.ts";
import { type LanguageSample, language } from "./language.ts";
import { schedulePatterns } from "./schedule.ts";
import { usableTerms } from "./terms.ts";
import { tools } from "./tools.ts";
import type { Vocabulary } from "./vocabulary.ts";

interface Material {
  /** Each channel's messages, oldest first. */
  channels: Observation[][];
  vocabularies: Vocabulary[];
  sample: LanguageSample;
  authors: Authors;
  lexicon: Lexicon;
  timezone: string | undefined;
  newest: number;
}

async function afterGivingWay<T>(pass: () => T): Promise<T> {
  await nextTurn();
  return pass();
}

export async function findPatterns(material: Material): Promise<Pattern[]> {
  const { channels, vocabularies, authors, lexicon, newest } = material;
  const messages = ([] as Observation[]).concat(...channels);
  const people = new Set<string>();
  for (const { author } of messages) people.add(author);
  const timezone = material.timezone ?? authors.commonTimezone(people) ?? "UTC";
  const languages = await material.sample.poll();
  const terms = await afterGivingWay(() => usableTerms(vocabularies, authors, lexicon));
  const mayName = (channel: string): boolean => !channel.split(/[_.-]/).some((part) => authors.isName(part));
  const patterns = [
    ...(await afterGivingWay(() => schedulePatterns(messages, timezone))),
    language(languages),
    await afterGivingWay(() => messageStyle(messages)),
    await afterGivingWay(() => threadUse(channels)),
    await afterGivingWay(() => responseTime(channels)),
    await afterGivingWay(() => approvalEmoji(messages, authors)),
    await afterGivingWay(() => tools(messages, newest)),
    await afterGivingWay(() => glossary(terms, { lexicon, languages: languages.shares(), newest, mayName })),
    await afterGivingWay(() => channelTopics(vocabularies, terms, { newest, mayName })),
  ];
  return patterns.filter((pattern) => pattern !== undefined);
}
