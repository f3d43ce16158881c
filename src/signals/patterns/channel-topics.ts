import { channelNameSchema, type Pattern } from "../findings.ts";
import type { Observation } from "../observation.ts";
import { evidenceIn, isCurrent, minMessages, surprise } from "./poll.ts";
import type { TeamTerm } from "./terms.ts";
import type { Vocabulary } from "./vocabulary.ts";

interface Topic {
  term: string;
  strength: number;
  posts: Observation[];
}

const timesMoreThanElsewhere = 4;

/** What a channel's posts are about: the words that are common there and rare in the other channels. */
function topicsOf(
  channel: Vocabulary,
  terms: readonly TeamTerm[],
  postsElsewhere: number,
  newest: number,
): Topic[] {
  const topics: Topic[] = [];
  for (const term of terms) {
    const here = term.byChannel.get(channel);
    if (!here || here.posts < Math.max(minMessages, 0.02 * channel.posts)) continue;
    const share = here.posts / channel.posts;
    const expected = (term.posts - here.posts + 1) / postsElsewhere;
    const strength = surprise(share, expected, channel.posts);
    if (share < timesMoreThanElsewhere * expected || strength < 15) continue;
    const posts = here.messages.filter(({ thread }) => !thread);
    const evidence = evidenceIn(posts);
    if (evidence && isCurrent(evidence, newest)) topics.push({ term: term.spelling, strength, posts });
  }
  return topics
    .filter(({ term }) => !topics.some((other) => term === `${other.term}s`))
    .sort((a, b) => b.strength - a.strength)
    .slice(0, 5);
}

export function channelTopics(
  vocabularies: readonly Vocabulary[],
  terms: readonly TeamTerm[],
  { newest, mayName }: { newest: number; mayName: (channel: string) => boolean },
): Pattern | undefined {
  const allPosts = vocabularies.reduce((sum, { posts }) => sum + posts, 0);
  const channels = vocabularies
    .filter(({ channel }) => channelNameSchema.safeParse(channel).success && mayName(channel))
    .filter(({ posts }) => posts >= minMessages && allPosts - posts >= minMessages)
    .sort((a, b) => b.posts - a.posts || (a.channel < b.channel ? -1 : 1))
    .flatMap((vocabulary) => {
      const topics = topicsOf(vocabulary, terms, allPosts - vocabulary.posts, newest);
      const posts = [...new Set(topics.flatMap((topic) => topic.posts))];
      const support = evidenceIn(posts)?.support;
      return support
        ? [{ channel: vocabulary.channel, terms: topics.map(({ term }) => term), support, posts }]
        : [];
    })
    .slice(0, 10);
  const evidence = evidenceIn(channels.flatMap(({ posts }) => posts));
  const value = channels.map(({ channel, terms, support }) => ({ channel, terms, support }));
  return evidence && { kind: "channel_topics", value, ...evidence };
}
