import { claimAttempt, updateAttempt } from "../../../db/reaper/attempts.ts";
import { openStall, updateOpenStall } from "../../../db/reaper/stalls.ts";
import type { Ending } from "../../../db/schema/reaper.ts";
import { elapsed, formatSpan } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { isClosed } from "../../paperclip/issues.ts";
import type { Assessment } from "../assess.ts";
import { addToTimeline } from "../timeline.ts";
import { CAUSE_WORDS } from "../words.ts";

/** How a stall that has ended did so, with a sentence that says it. */
export function endingOf({ facts, history, diagnosis, finding }: Assessment): {
  ending: Ending;
  words: string;
} {
  const { start } = history;
  if (diagnosis.kind === "unwatched") {
    if (facts.issue.status === "done") return { ending: "recovered", words: "Recovered: it is done." };
    return { ending: "withdrawn", words: `No longer watched. ${diagnosis.evidence}` };
  }
  if (start.weight === "assignment")
    return { ending: "reassigned", words: `Reassigned to ${finding.agentName}.` };
  return { ending: "recovered", words: `Recovered: ${start.what}.` };
}

export async function recordStall(tx: CompanyContext, assessment: Assessment): Promise<void> {
  const { facts, memory, history, stalled, stallEnded, diagnosis } = assessment;
  const { id: issueId, identifier, status } = facts.issue;
  const { start } = history;
  const now = tx.now();
  if (memory.stall && stallEnded) {
    const { ending, words } = endingOf(assessment);
    const progressed = start.id !== memory.stall.startId;
    await updateOpenStall(tx, issueId, {
      ending,
      endedAt: progressed && start.at > memory.stall.beganAt ? start.at : now,
      withPerson: memory.stall.withPerson || (progressed && start.by === "person"),
      closedAs: isClosed(status) ? status : null,
    });
    await addToTimeline(tx, identifier, ending, words);
  } else if (memory.stall) {
    const withPerson = memory.stall.withPerson || assessment.retryAsked;
    if (memory.stall.startId !== start.id || withPerson !== memory.stall.withPerson)
      await updateOpenStall(tx, issueId, { startId: start.id, withPerson });
    return;
  }
  if (!stalled) return;
  const { cause, since: beganAt } = stalled;
  await openStall(tx, {
    issueId,
    cause,
    beganAt,
    seenAt: now,
    startId: start.id,
    withPerson: assessment.retryAsked,
  });
  const seen = `Seen as ${CAUSE_WORDS[cause]}, ${formatSpan(elapsed(beganAt, now))} after it began. ${diagnosis.evidence}`;
  await addToTimeline(tx, identifier, "seen", seen);
}

/** Adds up what each attempt has cost, and takes over those that the database did not know. */
export async function recordAttempts(
  tx: CompanyContext,
  { facts, history, memory }: Assessment,
): Promise<void> {
  const issueId = facts.issue.id;
  for (const { number, kind, at } of history.attempts) {
    const caused = history.runs.filter(({ attempt }) => attempt === number);
    const tally = { runs: caused.length, costUsd: caused.reduce((sum, { costUsd }) => sum + costUsd, 0) };
    const saved = memory.attempts.find((attempt) => attempt.number === number);
    if (!saved) {
      const agentId = caused[0]?.agentId ?? facts.issue.assigneeAgentId ?? "";
      await claimAttempt(tx, {
        issueId,
        number,
        kind,
        at,
        agentId,
        formerAgentId: agentId,
        pending: false,
        ...tally,
      });
    } else if (tally.runs > saved.runs || tally.costUsd > saved.costUsd)
      await updateAttempt(tx, saved, tally);
  }
}
