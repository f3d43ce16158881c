import { formatSpan, MINUTE } from "../clock.ts";
import { type Pattern, type StyleTrait, type Weekday, weekdays } from "./findings.ts";

const traitWords: Record<StyleTrait, string> = {
  short: "are short",
  long: "are long",
  emoji: "often have emoji",
  lowercase: "start in lower case",
  lists: "often have lists",
  code: "often have code",
};

const list = new Intl.ListFormat("en-GB");
const percent = (share: number): string => `${Math.round(share * 100)}%`;
const clock = (hour: number): string => `${String(hour).padStart(2, "0")}:00`;

function dayNames(days: readonly Weekday[]): string {
  const format = new Intl.DateTimeFormat("en", { weekday: "long", timeZone: "UTC" });
  // 1 January 2024 was a Monday.
  const indexes = days.map((day) => weekdays.indexOf(day));
  const names = indexes.map((index) => format.format(Date.UTC(2024, 0, 1 + index)));
  const unbroken = indexes.every((index, position) => index - position === indexes[0]);
  return unbroken && names.length > 2 ? `${names[0]} to ${names.at(-1)}` : list.format(names);
}

/** A pattern in one line of plain text, for people. */
export function describePattern({ kind, value }: Pattern): string {
  switch (kind) {
    case "working_hours":
      return `The team writes between ${clock(value.start)} and ${clock(value.end)}, ${value.timezone} (${percent(value.share)} of messages).`;
    case "working_days":
      return `The team works ${dayNames(value.days)}, ${value.timezone} (${percent(value.share)} of messages).`;
    case "release_days":
      return `Release days: ${dayNames(value.days)}, ${value.timezone} (${percent(value.share)} of announcements).`;
    case "language":
      return `The team writes in ${new Intl.DisplayNames("en", { type: "language" }).of(value)}.`;
    case "message_style":
      return `Messages ${list.format(value.traits.map((trait) => traitWords[trait]))} (typically ${value.medianWords} words).`;
    case "thread_use":
      return `People answer ${value.replies === "in_threads" ? "in threads" : "in the channel"} (${percent(value.share)} of messages are thread replies).`;
    case "response_time":
      return `A thread's first reply typically takes ${formatSpan(value.medianMinutes * MINUTE)}; three in four come within about ${formatSpan(value.mostWithinMinutes * MINUTE)}.`;
    case "approval_emoji":
      return `People approve with :${value.emoji}:.`;
    case "tools":
      return `The team links to ${list.format(value.map(({ name, use }) => `${name} (${use})`))}.`;
    case "glossary":
      return `The team's own terms: ${value.map(({ term, channel }) => (channel ? `${term} (#${channel})` : term)).join(", ")}.`;
    case "channel_topics":
      return `${value.map(({ channel, terms }) => `#${channel} is about ${terms.join(", ")}`).join("; ")}.`;
  }
}
