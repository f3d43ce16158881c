import type { Authors } from "../filter.ts";
import { emojiNameSchema, type Pattern, type StyleTrait } from "../findings.ts";
import { approves, type Observation, objects, onlyAcknowledges, Trait } from "../observation.ts";
import { improbability, MIN_MESSAGES, Poll, quantile } from "./poll.ts";

/** Each channel's messages, oldest first. */
type Channels = readonly (readonly Observation[])[];

const QUICK_ANSWER_SECONDS = 600;

/** Silence has no threads either, so this asks that questions are answered, in the channel. */
function answersInChannel(channels: Channels): boolean {
  const poll = new Poll<boolean>();
  for (const messages of channels) {
    const posts = messages.filter(({ thread }) => !thread);
    posts.forEach((post, index) => {
      if (!(post.marks & Trait.question)) return;
      const answer = posts.slice(index + 1, index + 4).find(({ author }) => author !== post.author);
      poll.add(post, answer !== undefined && answer.at - post.at <= QUICK_ANSWER_SECONDS);
    });
  }
  return poll.agreement(Boolean, 0.6) !== undefined;
}

export function threadUse(channels: Channels): Pattern | undefined {
  const poll = new Poll<boolean>();
  for (const messages of channels) for (const message of messages) poll.add(message, message.thread !== 0);
  const threaded = poll.agreement(Boolean, 0.45);
  const agreed = threaded ?? poll.agreement((isReply) => !isReply, 0.93);
  if (!agreed || (!threaded && !answersInChannel(channels))) return undefined;
  const { share, ...evidence } = agreed;
  const value = threaded
    ? ({ replies: "in_threads", share } as const)
    : ({ replies: "in_channel", share: Math.round((1 - share) * 100) / 100 } as const);
  return { kind: "thread_use", value, ...evidence };
}

export function responseTime(channels: Channels): Pattern | undefined {
  const poll = new Poll<number>();
  for (const messages of channels) {
    const unanswered = new Map<number, Observation>();
    for (const message of messages) {
      if (!message.thread) {
        unanswered.set(message.at, message);
        continue;
      }
      const start = unanswered.get(message.thread);
      if (!start || start.author === message.author) continue;
      poll.add(message, Math.max(1, Math.round((message.at - start.at) / 60)));
      unanswered.delete(message.thread);
    }
  }
  const [quick, medianMinutes, mostWithinMinutes] = [
    quantile(poll, 0.25),
    quantile(poll, 0.5),
    quantile(poll, 0.75),
  ];
  // Slow replies are a habit only when they are about equally slow. Evenly scattered ones have
  // quartiles 3 times apart, give or take 1.6 / √n in the logarithm; this stays three of those below.
  const widestSpread = Math.min(2.25, 3 * Math.exp(-5 / Math.sqrt(poll.effectiveSize())));
  if (mostWithinMinutes > 120 && mostWithinMinutes > widestSpread * quick) return undefined;
  const agreed = poll.agreement((minutes) => minutes <= mostWithinMinutes, 0.75);
  if (!agreed) return undefined;
  const { support, period } = agreed;
  return { kind: "response_time", value: { medianMinutes, mostWithinMinutes }, support, period };
}

const shownBy = [
  { trait: "emoji", mark: Trait.emoji, needed: 0.4 },
  { trait: "lowercase", mark: Trait.lowercase, needed: 0.8 },
  { trait: "lists", mark: Trait.lists, needed: 0.25 },
  { trait: "code", mark: Trait.code, needed: 0.3 },
] as const;

export function messageStyle(messages: readonly Observation[]): Pattern | undefined {
  const lengths = new Poll<number>();
  const marks = new Poll<number>();
  for (const message of messages) {
    lengths.add(message, message.wordCount);
    marks.add(message, message.marks);
  }
  const tested = [
    { trait: "short" as StyleTrait, agreed: lengths.agreement((words) => words <= 12, 0.8) },
    { trait: "long" as StyleTrait, agreed: lengths.agreement((words) => words >= 35, 0.6) },
    ...shownBy.map(({ trait, mark, needed }) => ({
      trait,
      agreed: marks.agreement((shown) => (shown & mark) !== 0, needed),
    })),
  ];
  const held = tested.flatMap(({ trait, agreed }) => (agreed ? [{ trait, ...agreed }] : []));
  const [weakest] = held.toSorted((a, b) => a.support.messages - b.support.messages);
  if (!weakest) return undefined;
  const value = { traits: held.map(({ trait }) => trait), medianWords: quantile(lengths, 0.5) };
  return { kind: "message_style", value, support: weakest.support, period: weakest.period };
}

function commonReaction(
  messages: readonly Observation[],
  qualifies: (emoji: string) => boolean,
): Pattern | undefined {
  const poll = new Poll<string>();
  for (const { at, reactions = [] } of messages) {
    for (const { emoji, author } of reactions) poll.add({ author, at }, emoji);
  }
  const decisive = [...poll.shares()].filter(([emoji]) => !onlyAcknowledges(emoji) && !objects(emoji));
  const [emoji, share] = decisive[0] ?? [];
  if (!emoji || !share || !qualifies(emoji)) return undefined;
  const ofDecisive = share / decisive.reduce((sum, [, part]) => sum + part, 0);
  const agreed = poll.agreement((option) => option === emoji, 0.4);
  // Many people reacting to one message are still one message.
  const reactedTo = messages.filter(({ reactions }) =>
    reactions?.some((each) => each.emoji === emoji),
  ).length;
  if (!agreed || ofDecisive < 0.65 || reactedTo < MIN_MESSAGES) return undefined;
  if (improbability(ofDecisive, 0.5, poll.effectiveSize()) < 3) return undefined;
  return {
    kind: "approval_emoji",
    value: { emoji, share: Math.round(ofDecisive * 100) / 100 },
    support: { people: agreed.support.people, messages: reactedTo },
    period: agreed.period,
  };
}

/** Whatever answers requests for approval; failing that, an emoji that means yes and outnumbers the rest. */
export function approvalEmoji(messages: readonly Observation[], authors: Authors): Pattern | undefined {
  const reactedTo = messages.filter(({ reactions }) => reactions);
  const requests = reactedTo.filter(({ marks }) => marks & Trait.asksApproval);
  const namesNobody = (emoji: string): boolean =>
    approves(emoji) ||
    (emojiNameSchema.safeParse(emoji).success && !emoji.split(/[_-]/).some((part) => authors.isName(part)));
  return commonReaction(requests, namesNobody) ?? commonReaction(reactedTo, approves);
}
