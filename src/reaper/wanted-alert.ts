import type { NewAlert } from "../../db/reaper/alerts.ts";
import type { Cause, Remedy, Topic } from "../../db/schema/reaper.ts";
import { sentences } from "../base/text.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import type { Assessment } from "./assess.ts";
import type { Stall } from "./diagnosis/diagnose.ts";
import { cappedUntil } from "./ladder/next-step.ts";
import { describeAttempts } from "./ladder/step-words.ts";

const TOPICS: Record<Cause, Topic> = {
  agent_unavailable: "agent_unavailable",
  held: "held",
  hung: "hung",
  queued: "hung",
  looping: "looping",
  parked: "unanswered",
  silent: "unanswered",
};

/** What the leads should be looking at for this issue now, if anything. */
export function wantedAlert(assessment: Assessment, policy: ReaperPolicy, now: Date): NewAlert | undefined {
  const { facts, diagnosis, count, step, finding, history, memory } = assessment;
  const { id: issueId, assigneeAgentId: agentId, status } = facts.issue;
  if (!agentId || ["unwatched", "excused", "waiting"].includes(diagnosis.kind)) return undefined;
  if (step.kind === "nudge" && step.as === "retry") return undefined;
  const remedies = remediesFor(assessment, policy);

  if (diagnosis.kind === "stall" && (step.kind === "list" || TOPICS[diagnosis.cause] !== "unanswered")) {
    const { cause, since, runId } = diagnosis;
    const view = { ...finding, cause, since: Number(since), runId, remedies, done: "" };
    const topic = step.kind === "list" ? "old" : TOPICS[cause];
    return { issueId, agentId, topic, ref: `${agentId}.${runId ?? ""}`, view, raisedAt: now };
  }

  // After a handover the escalation stands, until the manager makes progress or reaches the limit too.
  const ownEscalation = step.kind === "escalate" ? now : count.escalatedAt;
  const handedOver = ownEscalation ? undefined : count.handedOver;
  const escalated = handedOver ?? count;
  const escalatedAt = ownEscalation ?? handedOver?.escalatedAt;
  if (!escalatedAt) return undefined;
  const raisedAt =
    memory.snoozedUntil && memory.snoozedUntil > escalatedAt ? memory.snoozedUntil : escalatedAt;
  const standing = memory.alert?.ref === escalated.ref ? memory.alert.view : undefined;
  const agentName = handedOver ? (standing?.agentName ?? "its former agent") : finding.agentName;
  const view = {
    ...finding,
    agentName,
    cause: status === "blocked" ? "parked" : "silent",
    since: standing?.since ?? Number(assessment.stalled?.since ?? history.lastSignal.at),
    remedies,
    done: sentences(
      describeAttempts(escalated, agentName, policy),
      handedOver && `Kiki then handed it to its manager, ${finding.agentName}.`,
    ),
  } as const;
  return {
    issueId,
    agentId: handedOver?.fromAgentId ?? agentId,
    topic: "unanswered",
    ref: escalated.ref,
    view,
    raisedAt,
  };
}

/** The buttons that can help, best first. Snoozing always can. */
export function remediesFor({ diagnosis, count, facts }: Assessment, policy: ReaperPolicy): Remedy[] {
  const stall: Partial<Stall> = diagnosis.kind === "stall" ? diagnosis : {};
  switch (stall.cause) {
    case "agent_unavailable":
      return stall.unavailable === "paused" ? ["resume", "reassign"] : ["reassign"];
    case "held":
      return facts.issue.executionBlocker?.recoveryActionId ? ["vouch"] : [];
    case "hung":
    case "queued":
      return ["stop", "reassign"];
    case "looping":
      return ["reassign"];
    default:
      return cappedUntil(count, policy) ? ["reassign"] : ["retry", "reassign"];
  }
}
