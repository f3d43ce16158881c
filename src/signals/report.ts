import { oneLine, plural } from "../base/text.ts";
import { describePattern } from "./describe.ts";
import { type Findings, maxRuleLength, type Pattern, type RuleCandidate } from "./findings.ts";
import { minMessages, minPeople } from "./patterns/poll.ts";

const rulesShown = 10;

function patternLines(pattern: Pattern): string[] {
  const { support, period } = pattern;
  const evidence = [plural(support.people, "person", "people"), plural(support.messages, "message")];
  return [describePattern(pattern), `  ${evidence.join(", ")}, ${period.from} to ${period.to}`];
}

function ruleLines({ text, support, source }: RuleCandidate): string[] {
  const said = `said by ${plural(support.people, "person", "people")}, endorsed by ${support.endorsements}`;
  const channel = `#${oneLine(source.channel, 80)}${source.private ? " (private)" : ""}`;
  return [`"${oneLine(text, maxRuleLength)}"`, `  ${said}, in ${channel}`];
}

function section(title: string, lines: string[], ifEmpty: string): string {
  return [title, ...(lines.length > 0 ? lines : [ifEmpty]).map((line) => `  ${line}`)].join("\n");
}

/** Findings for a terminal. */
export function findingsReport({ read, kept, dropped, patterns, rules, problems }: Findings): string {
  const reasons = Object.entries(dropped).map(([reason, count]) => `${reason} ${count.toLocaleString("en")}`);
  const more = rules.length > rulesShown ? [`… and ${rules.length - rulesShown} more, with --json.`] : [];
  const unread = problems.map(({ where, why }) => oneLine(`${where} ${why}`, 300));
  return [
    `Read ${plural(read, "record")} and kept ${kept.toLocaleString("en")}.${reasons.length > 0 ? ` Dropped: ${reasons.join(", ")}.` : ""}`,
    section(
      "Patterns",
      patterns.flatMap(patternLines),
      `None. A pattern needs at least ${minPeople} people and ${minMessages} messages that agree.`,
    ),
    section(
      "Possible rules (none reaches an agent until an approver adopts it)",
      [...rules.slice(0, rulesShown).flatMap(ruleLines), ...more],
      "None.",
    ),
    ...(unread.length > 0 ? [section("Skipped", unread, "")] : []),
  ].join("\n\n");
}
