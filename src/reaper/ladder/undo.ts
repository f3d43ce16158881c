import type { Attempt } from "../../../db/reaper/attempts.ts";
import type { CompanyContext } from "../../context.ts";
import { type IssueUpdate, updateIssue } from "../../paperclip/issue-writes.ts";
import { isClosed } from "../../paperclip/issues.ts";
import { cancelRun } from "../../paperclip/runs.ts";
import { addToTimeline } from "../timeline.ts";
import { type Aftermath, awaitAftermath, readAftermath } from "./aftermath.ts";

type Overwritten = Pick<IssueUpdate, "status" | "assigneeAgentId">;

/** What someone had set between Kiki's last read and its comment, if anything. */
export function overwrittenBy(attempt: Attempt, { seen, changes }: Aftermath): Overwritten | undefined {
  if (!seen?.edit) return undefined;
  const { edit } = seen;
  const move = changes.slice(0, changes.indexOf(edit)).findLast(({ status }) => status);
  // The move's own entry can be logged after Kiki's.
  const before = edit.status?.from ?? move?.status?.to;
  const blockedByChoice = before === "blocked" && move?.status?.to === "blocked" && move.by !== "paperclip";
  const status = isClosed(before) || before === "backlog" || blockedByChoice ? before : undefined;
  const reassigned = edit.formerAgentId !== undefined && edit.formerAgentId !== attempt.formerAgentId;
  if (!status && !reassigned) return undefined;
  return {
    status,
    assigneeAgentId: reassigned || attempt.agentId !== attempt.formerAgentId ? edit.formerAgentId : undefined,
  };
}

/** Puts back what an attempt overwrote, and cancels the runs that it caused. Safe to repeat. */
export async function undoAttempt(
  ctx: CompanyContext,
  attempt: Attempt,
  overwritten: Overwritten,
): Promise<void> {
  const { paperclip } = ctx;

  async function putBack(): Promise<void> {
    const found = await readAftermath(paperclip, attempt);
    if (!found || hasMovedOn(found, overwritten)) return;
    const status = overwritten.status === found.issue.status ? undefined : overwritten.status;
    const assigneeAgentId =
      found.issue.assigneeAgentId === attempt.agentId ? overwritten.assigneeAgentId : undefined;
    if (!status && assigneeAgentId === undefined) return;
    await updateIssue(paperclip, attempt.issueId, { status, assigneeAgentId });
    const words =
      "Someone had changed it in the instant before Kiki's comment, so Kiki put their change back.";
    await addToTimeline(ctx, found.issue.identifier, "undone", words);
  }

  await putBack();
  const found = await awaitAftermath(paperclip, attempt, ({ runs }) => runs.length > 0);
  if (!found || hasMovedOn(found, overwritten)) return;
  // A run that fails on the closed issue is followed by a scheduled retry, for the same comment.
  const caused = found.runs.filter(
    ({ wakeCommentId }, index) => index === 0 || wakeCommentId === found.seen?.commentId,
  );
  for (const { runId, finishedAt } of caused) if (!finishedAt) await cancelRun(paperclip, runId);
  await putBack();
}

/** A person has set another status or assignee since, and theirs is the last word. */
function hasMovedOn({ seen, changes }: Aftermath, { status, assigneeAgentId }: Overwritten): boolean {
  return changes.some(
    (change) =>
      change.by === "person" &&
      seen !== undefined &&
      change.at > seen.at &&
      ((status !== undefined && change.status !== undefined && change.status.to !== status) ||
        (assigneeAgentId !== undefined && change.formerAgentId === assigneeAgentId)),
  );
}
