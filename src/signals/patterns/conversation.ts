import type { Pattern } from "../findings.ts";
import type { Observation } from "../observation.ts";
import { Mark } from "../text/marks.ts";
import { Poll, quantile } from "./poll.ts";

/** Each channel's messages, oldest first. */
type Channels = readonly (readonly Observation[])[];

const promptSeconds = 600;

/** Silence has no threads either, so this asks that questions are answered, in the channel. */
function answersInChannel(channels: Channels): boolean {
  const poll = new Poll<boolean>();
  for (const messages of channels) {
    const posts = messages.filter(({ thread }) => !thread);
    posts.forEach((post, index) => {
      if (!(post.marks & Mark.question)) return;
      const answer = posts.slice(index + 1, index + 4).find(({ author }) => author !== post.author);
      poll.add(post, answer !== undefined && answer.at - post.at <= promptSeconds);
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
