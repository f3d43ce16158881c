import { findMessage } from "../../../db/messages.ts";
import {
  addMark,
  firstUnpostedWarning,
  latestWarningKey,
  type Mark,
  placeWarnings,
  warningsIn,
} from "../../../db/reaper/marks.ts";
import { plural } from "../../base/text.ts";
import { elapsed, formatSpan, HOUR } from "../../base/time.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { show } from "../../slack/outbox.ts";
import { inline } from "../../slack/text.ts";
import type { Assessment } from "../assess.ts";
import { issueHeading } from "../messages/issue.ts";
import { addToTimeline } from "../timeline.ts";
import { statusWords } from "../words.ts";
import { writeNote } from "./notes.ts";

const MOST_LINES = 15;

function stageWords({ facts, history }: Assessment, at: Date): string {
  return `has been ${statusWords(facts.issue.status)} for ${formatSpan(elapsed(history.stage.since, at))}`;
}

/** Returns whether a warning was due. */
export async function recordWarning(tx: CompanyContext, assessment: Assessment): Promise<boolean> {
  const { facts, history, finding, warnAt, memory } = assessment;
  const at = tx.now();
  if (!warnAt || warnAt > at || memory.paused) return false;
  const words = stageWords(assessment, at);
  const line = `${issueHeading(tx, finding)} ${words}, with ${inline(finding.agentName)}.`;
  const added = await addMark(tx, {
    issueId: facts.issue.id,
    kind: "warned",
    ref: history.stage.ref,
    at,
    line,
  });
  if (added) await addToTimeline(tx, finding.identifier, "warned", `Warned that it ${words}.`);
  return true;
}

export async function noteWarning(ctx: CompanyContext, assessment: Assessment, mark: Mark): Promise<void> {
  const { facts, history, diagnosis } = assessment;
  if (diagnosis.kind === "unwatched" || mark.ref !== history.stage.ref) return;
  await writeNote(ctx, facts.issue.id, mark, `Warning: this issue ${stageWords(assessment, mark.at)}.`);
}

/** An hour's warnings share one message in the channel, so that an old board does not flood it. */
export async function postWarnings(ctx: CompanyContext): Promise<void> {
  const first = await firstUnpostedWarning(ctx);
  if (!first) return;
  await inTransaction(ctx, async (tx) => {
    const latestKey = await latestWarningKey(tx);
    const latest = latestKey ? await findMessage(tx, latestKey) : undefined;
    const key =
      latest && elapsed(latest.createdAt, tx.now()) < HOUR
        ? latest.key
        : `stage:${first.issueId}:${first.ref}`;
    await placeWarnings(tx, key);
    const { total, lines } = await warningsIn(tx, key, MOST_LINES);
    const span = formatSpan(tx.company.reaper.stageWarnAfter);
    const heading = `*Warning: ${plural(total, "issue has", "issues have")} been in one status for over ${span}*`;
    const more =
      total > lines.length ? [`And ${total - lines.length} more, each with a note on the issue.`] : [];
    await show(tx, key, [heading, ...lines, ...more].join("\n"));
  });
}
