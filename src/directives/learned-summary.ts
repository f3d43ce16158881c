import { plural } from "../base/text.ts";
import type { Learned } from "./learn.ts";

const MOST_PROBLEMS = 5;

function profileLine({ findings, version, changes }: Learned): string {
  if (changes.length > 0)
    return `The profile is now at version ${version}, with ${plural(changes.length, "change")}.`;
  if (findings.patterns.length > 0) return `The profile is unchanged, at version ${version}.`;
  return "No pattern showed, so the profile is unchanged. A pattern needs at least 3 people and 20 messages.";
}

/** What a run did, in lines of plain text. */
export function learnedSummary(learned: Learned): string[] {
  const { findings, fading, offered, heldBack, unseen } = learned;
  const { problems } = findings;
  return [
    `Learned from ${plural(findings.kept, "message")}, of ${findings.read.toLocaleString("en")} read.`,
    profileLine(learned),
    fading > 0 && `No longer confirmed, and fading unless seen again: ${plural(fading, "pattern")}.`,
    offered > 0 && `Offered to the approvers: ${plural(offered, "rule")}.`,
    heldBack > 0 && `Held back: ${plural(heldBack, "more rule")}. Decide the open cards, then learn again.`,
    unseen > 0 &&
      `Not offered: ${plural(unseen, "rule")} from a private channel in which Kiki sees no approver.`,
    ...problems.slice(0, MOST_PROBLEMS).map(({ where, why }) => `Not read: ${where} ${why}`),
    problems.length > MOST_PROBLEMS && `Not read: ${problems.length - MOST_PROBLEMS} more.`,
  ].filter((line) => line !== false);
}
