import { andList } from "../base/text.ts";
import { formatSpan, MINUTE } from "../base/time.ts";
import type { Pattern, StyleTrait } from "./findings.ts";
import { clockTime, dayRange, languageName } from "./value-words.ts";

const traitWords: Record<StyleTrait, string> = {
  short: "are short",
  long: "are long",
  emoji: "often have emoji",
  lowercase: "start in lower case",
  lists: "often have lists",
  code: "often have code",
};

const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** A pattern in one line of plain text, for people. */
export function describePattern({ kind, value }: Pattern): string {
  switch (kind) {
    case "working_hours":
      return `The team writes between ${clockTime(value.start)} and ${clockTime(value.end)}, ${value.timezone} (${percent(value.share)} of messages).`;
    case "working_days":
      return `The team works ${dayRange(value.days)}, ${value.timezone} (${percent(value.share)} of messages).`;
    case "release_days":
      return `Release days: ${dayRange(value.days)}, ${value.timezone} (${percent(value.share)} of announcements).`;
    case "language":
      return `The team writes in ${languageName(value)}.`;
    case "message_style":
      return `Messages ${andList(value.traits.map((trait) => traitWords[trait]))} (typically ${value.medianWords} words).`;
    case "thread_use":
      return `People answer ${value.replies === "in_threads" ? "in threads" : "in the channel"} (${percent(value.share)} of messages are thread replies).`;
    case "response_time":
      return `A thread's first reply typically takes ${formatSpan(value.medianMinutes * MINUTE)}; three in four come within about ${formatSpan(value.mostWithinMinutes * MINUTE)}.`;
    case "approval_emoji":
      return `People approve with :${value.emoji}:.`;
    case "tools":
      return `The team links to ${andList(value.map(({ name, use }) => `${name} (${use})`))}.`;
    case "glossary":
      return `The team's own terms: ${value.map(({ term, channel }) => (channel ? `${term} (#${channel})` : term)).join(", ")}.`;
    case "channel_topics":
      return `${value.map(({ channel, terms }) => `#${channel} is about ${terms.join(", ")}`).join("; ")}.`;
  }
}
