import { andList } from "../base/text.ts";
import { formatSpan, MINUTE } from "../base/time.ts";
import { type Pattern, type StyleTrait, type Weekday, weekdays } from "./findings.ts";
import { MIN_MESSAGES, MIN_PEOPLE } from "./patterns/poll.ts";
import { ruleLanguages } from "./rules/norms.ts";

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

export const OTHER_SOURCES =
  "To add a rule, choose “Make this a rule” in a Slack message's menu. To have an agent suggest rules in any language, set signals.reader in kiki.yaml.";

export const PATTERN_NEEDS = `A pattern needs at least ${MIN_PEOPLE} people and ${MIN_MESSAGES} messages`;

const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** A pattern in one line of plain text, for people. */
export function describePattern({ kind, value }: Pattern): string {
  switch (kind) {
    case "working_hours":
      return `The team writes between ${clockTime(value.start)} and ${clockTime(value.end)}, ${value.timezone} (${percent(value.share)} of messages).`;
    case "working_days":
      return `Days on which the team writes: ${dayRange(value.days)}, ${value.timezone} (${percent(value.share)} of messages).`;
    case "release_days":
      return `Days on which people announce releases: ${dayRange(value.days)}, ${value.timezone} (${percent(value.share)} of announcements).`;
    case "language":
      return `The team writes in ${languageName(value)}.`;
    case "message_style":
      return `Messages ${andList(value.traits.map((trait) => traitWords[trait]))} (typically ${value.medianWords} words).`;
    case "thread_use":
      return `People answer ${value.replies === "in_threads" ? "in threads" : "in the channel"} (${percent(value.share)} of messages are thread replies).`;
    case "response_time":
      return `Where a message gets a reply in its thread, the first typically takes ${formatSpan(value.medianMinutes * MINUTE)}; three in four come within about ${formatSpan(value.mostWithinMinutes * MINUTE)}. Unanswered messages are not counted.`;
    case "approval_emoji":
      return `People approve with :${value.emoji}:.`;
    case "tools":
      return `The team often links to ${andList(value.map(({ name }) => name))}.`;
  }
}

/** For a team whose rules Kiki cannot find by itself. */
export function describeOtherLanguages(codes: readonly string[]): string {
  return `Much of what the team writes is in ${andList(codes.map(languageName))}, but Kiki finds rules by itself only in ${andList(ruleLanguages.map(languageName))}. ${OTHER_SOURCES}`;
}
