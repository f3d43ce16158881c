import { UserError } from "../base/errors.ts";
import { oneLine, plural } from "../base/text.ts";
import { describeOtherLanguages, describePattern, OTHER_SOURCES, PATTERN_NEEDS } from "./describe.ts";
import {
  type DropReason,
  type Findings,
  LONGEST_RULE,
  type Pattern,
  type RuleCandidate,
} from "./findings.ts";

const RULES_SHOWN = 10;

function patternLines(pattern: Pattern): string[] {
  const { support, period } = pattern;
  const evidence = [plural(support.people, "person", "people"), plural(support.messages, "message")];
  return [describePattern(pattern), `  ${evidence.join(", ")}, ${period.from} to ${period.to}`];
}

function ruleLines({ text, support, source }: RuleCandidate): string[] {
  const said = `said by ${plural(support.people, "person", "people")}, endorsed by ${support.endorsements}`;
  const channel = `#${oneLine(source.channel, 80)}${source.private ? " (private)" : ""}`;
  return [`"${oneLine(text, LONGEST_RULE)}"`, `  ${said}, in ${channel}`];
}

function section(title: string, lines: string[], ifEmpty: string): string {
  return [title, ...(lines.length > 0 ? lines : [ifEmpty]).map((line) => `  ${line}`)].join("\n");
}

/** Findings for a terminal. */
export function findingsReport(findings: Findings): string {
  const { read, kept, dropped, patterns, rules, purposes, otherLanguages, problems } = findings;
  const languages = otherLanguages.length > 0 ? [describeOtherLanguages(otherLanguages)] : [];
  const channels = purposes.map(({ channel, text }) => `#${channel}: ${text}`);
  const reasons = Object.entries(dropped).map(([reason, count]) => `${reason} ${count.toLocaleString("en")}`);
  const more = rules.length > RULES_SHOWN ? [`… and ${rules.length - RULES_SHOWN} more, with --json.`] : [];
  const unread = problems.map(({ where, why }) => oneLine(`${where} ${why}`, 300));
  return [
    `Read ${plural(read, "record")} and kept ${kept.toLocaleString("en")}.${reasons.length > 0 ? ` Dropped: ${reasons.join(", ")}.` : ""}`,
    section("Patterns", patterns.flatMap(patternLines), `None. ${PATTERN_NEEDS} that agree.`),
    section(
      "Possible rules (none reaches an agent until an approver adopts it)",
      [...rules.slice(0, RULES_SHOWN).flatMap(ruleLines), ...more, ...languages],
      `None with strong evidence, which is usual. ${OTHER_SOURCES}`,
    ),
    ...(channels.length > 0
      ? [section("What channels are for (offered to the approvers as one card)", channels, "")]
      : []),
    ...(unread.length > 0 ? [section("Skipped", unread, "")] : []),
  ].join("\n\n");
}

/** The reasons that can mean that people's words were lost, unlike a bot's message or a join. */
const LOSSES: Partial<Record<DropReason, string>> = {
  outsider:
    "their authors are not in users.json, or belong to another workspace. Check that users.json is from the same export as the messages",
  guest:
    "guests wrote them, and Kiki learns only from full members. Name the channels in which members talk, with --channel",
  damaged: "they are not Slack messages. Give the export as Slack made it",
};

/** Findings from a small part of what people wrote would pass for the whole team's. */
export function requireMostKept({ read, kept, dropped, problems: [problem] }: Findings): void {
  const reasons = Object.entries(dropped) as [DropReason, number][];
  const losses = reasons.filter(([reason]) => reason in LOSSES);
  const lost = losses.reduce((sum, [, count]) => sum + count, 0);
  if (kept > 0 && lost <= kept) return;
  const [[reason, count] = []] = (lost > 0 ? losses : reasons).sort(([, a], [, b]) => b - a);
  if (!reason) {
    const cause = problem ? ` ${oneLine(`${problem.where} ${problem.why}`, 300)}.` : "";
    throw new UserError(`The export has no messages in the channels that Kiki may read.${cause}`);
  }
  throw new UserError(
    `Most of the export was dropped: ${count?.toLocaleString("en")} of ${plural(read, "record")} as "${reason}", because ${LOSSES[reason] ?? "they are not something new that a person wrote"}.`,
  );
}
