import type { Authors } from "../authors.ts";
import { emojiNameSchema, type Pattern } from "../findings.ts";
import type { Observation } from "../observation.ts";
import { approves, objects, onlyAcknowledges } from "../reactions.ts";
import { Mark } from "../text/marks.ts";
import { minMessages, surprise } from "./evidence.ts";
import { Poll } from "./poll.ts";

function favourite(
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
  if (!agreed || ofDecisive < 0.65 || reactedTo < minMessages) return undefined;
  if (surprise(ofDecisive, 0.5, poll.effectiveSize()) < 3) return undefined;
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
  const requests = reactedTo.filter(({ marks }) => marks & Mark.asksApproval);
  const namesNobody = (emoji: string): boolean =>
    approves(emoji) ||
    (emojiNameSchema.safeParse(emoji).success && !emoji.split(/[_-]/).some((part) => authors.isName(part)));
  return favourite(requests, namesNobody) ?? favourite(reactedTo, approves);
}
