import { andList, plural } from "../../base/text.ts";
import {
  type Pattern,
  type StyleTrait,
  styleTraits,
  type ToolUse,
  toolUses,
} from "../../signals/findings.ts";
import { clockTime, dayNames, dayRange, languageName } from "../../signals/value-words.ts";

const TRAITS: Record<StyleTrait, string> = {
  short: "keep messages short",
  long: "write long, thorough messages",
  emoji: "often use emoji",
  lowercase: "write informally, in lower case",
  lists: "often use lists",
  code: "often include code",
};

const USES: Record<ToolUse, string> = {
  code: "code",
  issues: "issues",
  docs: "documents",
  design: "designs",
  builds: "builds",
  hosting: "hosting",
  monitoring: "monitoring",
  incidents: "incidents",
  analytics: "analytics",
  customers: "customer work",
  meetings: "meetings",
};

/** No more exact than the measurement is steady. */
function roughly(minutes: number): string {
  if (minutes < 10) return plural(Math.max(1, minutes), "minute");
  if (minutes < 55) return plural(5 * Math.round(minutes / 5), "minute");
  if (minutes < 22 * 60) return plural(Math.round(minutes / 30) / 2, "hour");
  return plural(Math.round(minutes / (24 * 60)), "day");
}

/**
 * A pattern in words for an agent: what was seen, and what follows for its work. Only numbers and
 * validated tokens go in, and no figure that moves with each run.
 */
export function sentenceFor({ kind, value }: Pattern): string {
  switch (kind) {
    case "language": {
      const name = languageName(value);
      return `The team writes in ${name}. Use ${name} in comments and summaries meant for them.`;
    }
    case "working_hours":
      return `People are mostly around from ${clockTime(value.start)} to ${clockTime(value.end)} (${value.timezone}). Do not count on an answer outside those hours.`;
    case "working_days":
      return `The working week is ${dayRange(value.days)}. A question asked on another day will probably wait.`;
    case "release_days":
      return `Releases usually go out on ${andList(dayNames(value.days).map((name) => `${name}s`))} (${value.timezone}). Leave time for review before then.`;
    case "response_time": {
      const [typical, most] = [roughly(value.medianMinutes), roughly(value.mostWithinMinutes)];
      const slower = most === typical ? "" : `, and most come within ${most}`;
      return `In Slack, a first reply typically takes about ${typical}${slower}. Allow at least that long before you follow up.`;
    }
    case "approval_emoji":
      return `In Slack, people approve with a :${value.emoji}: reaction. That does not replace an approval in Paperclip.`;
    case "thread_use":
      return value.replies === "in_threads"
        ? "People keep each topic in its own thread. Answer where a question was asked."
        : "People answer in the channel, not in threads. Say what you are replying to.";
    case "message_style":
      return `People ${andList(styleTraits.filter((trait) => value.traits.includes(trait)).map((trait) => TRAITS[trait]))}. Write to them in a similar way.`;
    case "tools": {
      const byUse = toolUses.flatMap((use) => {
        const names = value.filter((tool) => tool.use === use).map(({ name }) => name);
        return names.length > 0 ? [`${andList(names.sort())} for ${USES[use]}`] : [];
      });
      return `The team uses ${byUse.join("; ")}. Give a link when you refer to something there.`;
    }
    case "glossary": {
      const terms = value.map(({ term, channel }) => (channel ? `${term} (in #${channel})` : term));
      return `The team's own vocabulary includes ${andList(terms.sort())}. Keep the spelling, and look up or ask for a meaning rather than guess.`;
    }
    case "channel_topics": {
      const topics = value.map(({ channel, terms }) => `#${channel} (${terms.join(", ")})`);
      return `Where to point people in Slack: ${topics.sort().join("; ")}.`;
    }
  }
}
