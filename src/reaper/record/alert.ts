import { closeAlert, raiseAlert, reviseAlert } from "../../../db/reaper/alerts.ts";
import { addMark } from "../../../db/reaper/marks.ts";
import { updateOpenStall } from "../../../db/reaper/stalls.ts";
import type { CompanyContext } from "../../context.ts";
import { inline } from "../../slack/text.ts";
import type { Assessment } from "../assess.ts";
import { addToTimeline } from "../timeline.ts";
import { wantedAlert } from "../wanted-alert.ts";
import { endingOf } from "./stall.ts";

/** Brings the issue's alert in line with what the leads should see. */
export async function recordAlert(tx: CompanyContext, assessment: Assessment): Promise<void> {
  const { facts, memory, step, count } = assessment;
  const { id: issueId, identifier } = facts.issue;
  const now = tx.now();
  if (step.kind === "escalate") await addMark(tx, { issueId, kind: "escalated", ref: count.ref, at: now });

  const wanted = wantedAlert(assessment, tx.company.reaper, now);
  const { alert } = memory;
  if (alert && wanted?.topic === alert.topic && wanted.ref === alert.ref)
    return reviseAlert(tx, issueId, wanted.view);
  // A pause makes no listed stall any younger.
  if (alert?.topic === "old" && step.kind === "wait" && step.why === "paused") return;
  if (alert) await closeAlert(tx, issueId, inline(whyClosed(assessment), 400), now);
  if (!wanted || memory.paused) return;

  await raiseAlert(tx, wanted);
  await updateOpenStall(tx, issueId, { escalatedAt: memory.stall?.escalatedAt ?? wanted.raisedAt });
  const why = wanted.view.done || wanted.view.evidence;
  const what =
    wanted.topic === "old"
      ? "Listed for a lead to revive, as it is over 7 days old."
      : `Escalated to the leads. ${why}`;
  await addToTimeline(tx, identifier, "escalated", what);
}

function whyClosed(assessment: Assessment): string {
  const { diagnosis, memory, finding, step } = assessment;
  if (assessment.stallEnded || diagnosis.kind === "unwatched") return endingOf(assessment).words;
  if (step.kind === "escalate") return `${finding.agentName} made no progress either.`;
  if (memory.alert?.topic === "agent_unavailable" && assessment.retryAsked)
    return `${finding.agentName} can run again.`;
  return diagnosis.evidence;
}
