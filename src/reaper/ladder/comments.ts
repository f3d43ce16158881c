import type { AttemptKind } from "../../../db/schema/reaper.ts";
import { elapsed, formatSpan } from "../../base/time.ts";
import { asLiteral } from "../../paperclip/comments.ts";
import type { Assessment } from "../assess.ts";
import { withAttemptMarker } from "../markers.ts";

const CHECK_FIRST =
  "Check the existing work first: comments, documents, branches and child issues. Do not redo what is done. " +
  "Then carry on, and end by setting the status: `done`, `in_review`, or `blocked` with what you need. " +
  "A reply alone does not count as progress.";

/** What the agent reads. It says why it was woken, and holds no one else's words but a name. */
export function commentFor(kind: AttemptKind, assessment: Assessment, limit: number, now: Date): string {
  const { count, facts, history, finding } = assessment;
  const span = formatSpan(elapsed(history.lastSignal.at, now));
  const state =
    facts.issue.status === "blocked"
      ? `Paperclip's recovery gave up on this issue ${span} ago, and it is still yours`
      : `this issue has been silent for ${span}, and it is still yours`;
  const former = asLiteral(finding.agentName);
  const why: Record<AttemptKind, string> = {
    nudge: `${state}. This is nudge ${count.nudges.length + 1} of ${limit}.`,
    probe: `${state}. The leads have been told, and this is one more try.`,
    retry: "this issue had stalled, and you are asked to take it up again.",
    handover: `this issue stalled with ${former}, who reports to you, and nudges did not help. It is now yours to finish or to delegate.`,
    reassign: `this issue stalled with ${former}, and a lead has reassigned it to you.`,
  };
  return withAttemptMarker(`${why[kind]}\n\n${CHECK_FIRST}`, { kind, number: count.nextNumber });
}
