import { jargon, phrases, subjects, toolLinks } from "./phrases.ts";
import type { Random } from "./random.ts";

/** What is planted in a workspace. What is left out is spread evenly or mixed. */
export interface Habits {
  hours?: { start: number; end: number };
  /** 0 is Monday. */
  days?: number[];
  language?: string;
  style?: "short" | "long" | "emoji";
  threads?: "in_threads" | "in_channel";
  responseMinutes?: number;
  approval?: string;
  releaseDays?: number[];
  tools?: string[];
  /** These two only make the chat more varied. */
  glossary?: string[];
  /** The subjects of the first channels. */
  topics?: string[][];
  rules?: string[];
}

/** Each habit is planted in about two workspaces of three. */
export function randomHabits(random: Random): Habits {
  const maybe = <T>(habit: T): T | undefined => (random.chance(0.67) ? habit : undefined);
  const start = random.whole(6, 12);
  const days = maybe(
    random.pick([
      [0, 1, 2, 3, 4],
      [0, 1, 2, 3, 4],
      [0, 1, 2, 3],
      [0, 1, 2, 3, 6],
    ]),
  );
  const language = maybe(random.pick(Object.keys(phrases)));
  const threads = maybe(random.pick(["in_threads", "in_threads", "in_channel"] as const));
  const rules = phrases[language ?? "en"]?.rules ?? [];
  return {
    hours: maybe({ start, end: start + random.whole(7, 10) }),
    days,
    language,
    style: maybe(random.pick(["short", "long", "emoji"] as const)),
    threads,
    responseMinutes: threads === "in_channel" ? undefined : maybe(random.whole(3, 45)),
    approval: maybe(random.pick(["+1", "white_check_mark", "shipit", "rocket"])),
    releaseDays: maybe(random.some(days ?? [0, 1, 2, 3, 4], random.whole(1, 2)).sort()),
    tools: maybe(random.some(Object.keys(toolLinks), random.whole(1, 3))),
    glossary: maybe(random.some(jargon, random.whole(1, 3))),
    topics: maybe(random.some(subjects, 2)),
    rules: maybe(random.some(rules, Math.min(2, rules.length))),
  };
}
