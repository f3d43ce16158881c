import { andList } from "../base/text.ts";
import { formatSpan, MINUTE } from "../base/time.ts";
import { type Pattern, type StyleTrait, type Weekday, weekdays } from "./findings.ts";

const DAY_NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

export function clockTime(hour: number): string {
  return `${String(hour).padStart(2, "0")}:00`;
}

export function dayNames(days: readonly Weekday[]): string[] {
  return DAY_NAMES.filter((_, index) => days.some((day) => weekdays.indexOf(day) === index));
}

/** "Monday to Friday", or "Tuesday and Thursday". */
export function dayRange(days: readonly Weekday[]): string {
  const names = dayNames(days);
  const isUnbroken = names.length > 2 && DAY_NAMES.join().includes(names.join());
  return isUnbroken ? `${names[0]} to ${names.at(-1)}` : andList(names);
}

export function languageName(code: string): string {
  return new Intl.DisplayNames("en", { type: "language" }).of(code) ?? code;
}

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
