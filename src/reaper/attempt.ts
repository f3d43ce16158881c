import { claimAttempt, dropAttempt, updateAttempt } from "../../db/reaper/attempts.ts";
import { updateWatch } from "../../db/reaper/watches.ts";
import type { AttemptKind } from "../../db/schema/reaper.ts";
import { oneLine } from "../base/text.ts";
import { elapsed, formatSpan, latest } from "../base/time.ts";
import type { Named } from "../config/company.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { asLiteral, asLiteralBlock } from "../paperclip/comments.ts";
import { hasStatus, PaperclipError } from "../paperclip/error.ts";
import {
  agentInCharge,
  findIssueDetail,
  hasPendingStage,
  scheduledRetryAt,
} from "../paperclip/issue-detail.ts";
import { updateIssue } from "../paperclip/issue-writes.ts";
import type { Assessment } from "./assess.ts";
import type { IssueFacts } from "./facts.ts";
import { withAttemptMarker, writeNote } from "./markers.ts";
import { type AttemptResult, loseAttempt, settleAttempt } from "./settle.ts";
import { agentName } from "./symptoms.ts";
import { addToTimeline } from "./timeline.ts";

// Every way in which Kiki asks an agent to work goes through here, so none can erase a review or a question.

interface Asking {
  kind: AttemptKind;
  /** A new assignee. */
  to?: Named;
  toTodo?: boolean;
  /** Set if a person asked for it. */
  order?: { key: string; by?: Named; note?: string };
}

/** A comment would erase a pending review stage, or expire a pending question. */
export function mustNotComment({ issue, waits }: IssueFacts): boolean {
  return hasPendingStage(issue) || Boolean(waits.question ?? waits.questionToAgent);
}

/** The last look before a write, as Paperclip has no compare-and-swap. */
export async function isUnchanged(ctx: CompanyContext, { facts: { issue } }: Assessment): Promise<boolean> {
  const fresh = await findIssueDetail(ctx.paperclip, issue.id);
  const fields = ["status", "assigneeAgentId", "executionRunId", "updatedAt", "hiddenAt"] as const;
  return fresh !== undefined && fields.every((field) => fresh[field]?.valueOf() === issue[field]?.valueOf());
}

/** Asks, and sees what comes of it. Throws if that is known not to have arrived. */
export async function makeAttempt(
  ctx: CompanyContext,
  assessment: Assessment,
  asking: Asking,
): Promise<AttemptResult> {
  const { facts, count } = assessment;
  const { issue } = facts;
  const { kind, to, order } = asking;
  // For a comment Paperclip replaces a scheduled retry by two runs, and the second reopens what the first finished.
  const keepsRetry = scheduledRetryAt(issue) && !to && !asking.toTodo;
  const bringsRetryForward = keepsRetry && !order?.note;
  const onlyWakes = bringsRetryForward || mustNotComment(facts);
  if (onlyWakes && to) return { kind: "refused", reason: "a review or a question is pending on it" };
  if (onlyWakes && order?.note) {
    const note = { kind: "reply", ref: String(count.nextNumber), at: ctx.now() } as const;
    const text = `${asLiteral(order.by?.name ?? "A person")} wrote in Slack: ${asLiteral(order.note, 4000)}`;
    if (!(await writeNote(ctx, issue.id, note, text)))
      return { kind: "refused", reason: "its notes are locked" };
  }
  const earlierRuns = facts.runs.filter(({ status }) => status !== "scheduled_retry");
  const unchanged = await isUnchanged(ctx, assessment);
  // After the read, which may be slow: the wait for a write in flight counts from here.
  const at = ctx.now();
  const attempt = await inTransaction(ctx, async (tx) => {
    await updateWatch(tx, issue.id, { nudgeDue: false, dueAt: at });
    if (!unchanged) return undefined;
    return claimAttempt(tx, {
      ...{ issueId: issue.id, number: count.nextNumber, kind, at, pending: true, orderKey: order?.key },
      agentId: to?.id ?? agentInCharge(issue) ?? "",
      formerAgentId: issue.assigneeAgentId ?? "",
      formerStatus: issue.status,
      wakesAfter: onlyWakes ? latest(issue.createdAt, ...earlierRuns.map((run) => run.createdAt)) : undefined,
    });
  });
  if (!attempt) return { kind: "changed" };
  const did = describeAsking(asking, assessment, ctx.company.reaper.limit);
  if (onlyWakes) {
    await addToTimeline(
      ctx,
      issue.identifier,
      "nudged",
      `${did} It was woken without a comment.`,
      order?.by?.id,
    );
    return settleAttempt(ctx, attempt, { expectRun: false, hasNote: Boolean(order?.note) });
  }

  const body = commentFor(asking, assessment, ctx.company.reaper.limit, at);
  const reply = await updateIssue(ctx.paperclip, issue.id, {
    assigneeAgentId: attempt.agentId || undefined,
    assigneeUserId: to && issue.assigneeUserId ? null : undefined,
    // With its status named, Paperclip keeps the retry and gives it the comment.
    status: asking.toTodo ? "todo" : keepsRetry ? issue.status : undefined,
    comment: { body, intentKey: `attempt:${issue.id}:${attempt.number}` },
  }).catch((error: PaperclipError) => error);
  const failure = reply instanceof PaperclipError ? reply : undefined;
  if (failure?.outcome === "not_sent") {
    // Not so when Paperclip is down or refuses the key: the leads hear of that in other ways.
    if (hasStatus(failure, 408, 429)) await loseAttempt(ctx, attempt, failure.reason);
    else await dropAttempt(ctx, attempt);
    throw failure;
  }
  if (failure?.outcome === "refused") {
    await updateAttempt(ctx, attempt, { pending: false, refusal: failure.reason });
    await addToTimeline(
      ctx,
      issue.identifier,
      "refused",
      `Paperclip refused Kiki's request: ${failure.reason}`,
    );
    return { kind: "refused", reason: failure.reason };
  }
  const doubt = failure ? ` Paperclip did not confirm that: ${failure.reason}` : "";
  await addToTimeline(ctx, issue.identifier, to ? "reassigned" : "nudged", did + doubt, order?.by?.id);
  // A release that does not report its changes starts no run for a comment either.
  const expectRun = reply instanceof PaperclipError || reply.changes !== null || to !== undefined;
  return settleAttempt(ctx, attempt, { expectRun, hasNote: Boolean(order?.note) });
}

function describeAsking({ kind, to, order }: Asking, { facts, count }: Assessment, limit: number): string {
  const agent = to ? oneLine(to.name, 80) : agentName(facts);
  const did: Record<AttemptKind, string> = {
    nudge: `Nudged ${agent} (${count.nudges.length + 1} of ${limit}).`,
    probe: `Asked ${agent} once more.`,
    retry: `Asked ${agent} afresh.`,
    handover: `Handed it to the manager, ${agent}.`,
    reassign: `Assigned it to ${agent}.`,
    reply: order?.note ? `Passed a person's words to ${agent}.` : `Asked ${agent} to go on.`,
  };
  return did[kind];
}

const CHECK_FIRST =
  "Check the existing work first: comments, documents, branches and child issues. Do not redo what is done. " +
  "Then carry on, and end by setting the status: `done`, `in_review`, or `blocked` with what you need. " +
  "A reply alone does not count as progress.";

/** What the agent reads. It says why it was woken. */
function commentFor({ kind, order }: Asking, assessment: Assessment, limit: number, now: Date): string {
  const { count, facts, history, cause } = assessment;
  const span = formatSpan(elapsed(history.lastSignalAt, now));
  const state =
    cause === "crashing"
      ? "the last runs on this issue failed"
      : facts.issue.status === "blocked"
        ? `Paperclip stopped retrying this issue ${span} ago`
        : `this issue has been silent for ${span}`;
  const former = asLiteral(agentName(facts));
  const person = order?.by ? asLiteral(order.by.name) : "a person";
  const why: Record<AttemptKind, string> = {
    nudge: `${state}, and it is still yours. This is nudge ${count.nudges.length + 1} of ${limit}.`,
    probe: `${state}, and it is still yours. The leads have been told, and this is one more try.`,
    retry: "this issue had stalled, and you are asked to take it up again.",
    handover: `this issue stalled with ${former}, who reports to you, and nudges did not help. It is now yours to finish or to delegate.`,
    reassign: `${person} has assigned this issue to you${facts.agent ? `. It was with ${former}` : ""}.`,
    reply: order?.note
      ? "there is a message for you."
      : "what this issue waited for is settled, so it can go on.",
  };
  const words = order?.note ? [`${person} wrote in Slack:\n\n${asLiteralBlock(order.note)}`] : [];
  return withAttemptMarker([why[kind], ...words, CHECK_FIRST].join("\n\n"), {
    kind,
    number: count.nextNumber,
  });
}
