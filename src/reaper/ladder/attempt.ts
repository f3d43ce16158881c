import { claimAttempt, dropAttempt, updateAttempt } from "../../../db/reaper/attempts.ts";
import { updateWatch } from "../../../db/reaper/watches.ts";
import type { AttemptKind } from "../../../db/schema/reaper.ts";
import { oneLine } from "../../base/text.ts";
import type { Named } from "../../config/company.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { hasStatus, PaperclipError } from "../../paperclip/error.ts";
import { updateIssue } from "../../paperclip/issue-writes.ts";
import { findIssueDetail } from "../../paperclip/watched-issues.ts";
import type { Assessment } from "../assess.ts";
import { addToTimeline } from "../timeline.ts";
import { commentFor } from "./comments.ts";
import { loseAttempt } from "./lost.ts";
import { type AttemptResult, settleAttempt } from "./settle.ts";

interface Request {
  kind: AttemptKind;
  /** A new assignee. */
  to?: Named;
  reset?: boolean;
  /** The Slack user who asked for it. */
  by?: string;
}

/** The last look before a write, as Paperclip has no compare-and-swap. */
export async function isUnchanged(ctx: CompanyContext, { facts: { issue } }: Assessment): Promise<boolean> {
  const fresh = await findIssueDetail(ctx.paperclip, issue.id);
  const fields = ["status", "assigneeAgentId", "executionRunId", "updatedAt", "hiddenAt"] as const;
  return fresh !== undefined && fields.every((field) => fresh[field]?.valueOf() === issue[field]?.valueOf());
}

/** Asks an agent to work on an issue, and sees what comes of it. Throws if that is known not to have arrived. */
export async function makeAttempt(
  ctx: CompanyContext,
  assessment: Assessment,
  request: Request,
): Promise<AttemptResult> {
  const { facts, count, finding } = assessment;
  const { id: issueId, assigneeAgentId: formerAgentId, identifier } = facts.issue;
  const { kind, to } = request;
  const unchanged = await isUnchanged(ctx, assessment);
  // After the read, which may be slow: the wait for a write in flight counts from here.
  const at = ctx.now();
  const attempt = await inTransaction(ctx, async (tx) => {
    await updateWatch(tx, issueId, { nudgeDue: false, dueAt: at });
    if (!unchanged || !formerAgentId) return undefined;
    const agentId = to?.id ?? formerAgentId;
    return claimAttempt(tx, {
      issueId,
      number: count.nextNumber,
      kind,
      agentId,
      formerAgentId,
      at,
      pending: true,
    });
  });
  if (!attempt) return { kind: "changed" };

  const body = commentFor(kind, assessment, ctx.company.reaper.limit, at);
  const reply = await updateIssue(ctx.paperclip, issueId, {
    assigneeAgentId: attempt.agentId,
    status: request.reset ? "todo" : undefined,
    comment: { body, intentKey: `attempt:${issueId}:${attempt.number}` },
  }).catch((error: PaperclipError) => error);
  const failure = reply instanceof PaperclipError ? reply : undefined;
  if (failure?.outcome === "not_sent") {
    // Not so when Paperclip is down or refuses the key: the leads hear of that in other ways.
    if (hasStatus(failure, 408, 429)) await loseAttempt(ctx, attempt, failure.reason);
    else await dropAttempt(ctx, attempt);
    throw failure;
  }
  if (failure?.outcome === "refused") {
    // Only a refused nudge says something about the stall.
    if (kind === "reassign") await dropAttempt(ctx, attempt);
    else await updateAttempt(ctx, attempt, { pending: false, refusal: failure.reason });
    await addToTimeline(ctx, identifier, "refused", `Paperclip refused the ${kind}: ${failure.reason}`);
    return { kind: "refused", reason: failure.reason };
  }

  const agent = oneLine(to?.name ?? finding.agentName, 80);
  const did: Record<AttemptKind, string> = {
    nudge: `Nudged ${agent} (${count.nudges.length + 1} of ${ctx.company.reaper.limit}).`,
    probe: `Probed ${agent} after the cooldown.`,
    retry: `Asked ${agent} afresh.`,
    handover: `Handed it to the manager, ${agent}.`,
    reassign: `Reassigned it to ${agent}.`,
  };
  const doubt = failure ? ` Paperclip did not confirm that: ${failure.reason}` : "";
  await addToTimeline(ctx, identifier, to ? "reassigned" : "nudged", did[kind] + doubt, request.by);
  // A release that does not report its changes starts no run for a comment either.
  const expectRun = reply instanceof PaperclipError || reply.changes !== null || to !== undefined;
  return settleAttempt(ctx, attempt, expectRun);
}
