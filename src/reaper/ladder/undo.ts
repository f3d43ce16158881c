import type { Attempt } from "../../../db/reaper/attempts.ts";
import type { CompanyContext } from "../../context.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { cancelRun, isLive } from "../../paperclip/runs.ts";
import { type IssueUpdate, updateIssue } from "../../paperclip/update-issue.ts";
import { isClosed } from "../../paperclip/watched-issues.ts";
import { type Aftermath, awaitAftermath, readAftermath } from "./aftermath.ts";

type Overwritten = Pick<IssueUpdate, "status" | "assigneeAgentId">;

/** What someone had set between Kiki's last read and its comment, if anything. */
export function overwrittenBy(attempt: Attempt, { seen, changes }: Aftermath): Overwritten | undefined {
  if (!seen?.edit) return undefined;
  const { edit } = seen;
  const move = changes.slice(0, changes.indexOf(edit)).findLast(({ status }) => status);
  // The move's own entry can be logged after Kiki's.
  const before = edit.status?.from ?? move?.status?.to;
  const blockedByChoice = before === "blocked" && move?.status?.to === "blocked" && move.actor !== "system";
  const status = isClosed(before) || before === "backlog" || blockedByChoice ? before : undefined;
  const reassigned = edit.formerAgentId !== undefined && edit.formerAgentId !== attempt.formerAgentId;
  if (!status && !reassigned) return undefined;
  return {
    status,
    assigneeAgentId: reassigned || attempt.agentId !== attempt.formerAgentId ? edit.formerAgentId : undefined,
  };
}

/** Puts back what an attempt overwrote, and cancels the run that it caused. Safe to repeat. */
export async function undoAttempt(
  ctx: CompanyContext,
  attempt: Attempt,
  overwritten: Overwritten,
): Promise<{ kind: "undone" } | { kind: "refused"; reason: string }> {
  const { paperclip } = ctx;

  async function putBack(): Promise<void> {
    const found = await readAftermath(paperclip, attempt);
    if (!found || hasMovedOn(found, overwritten)) return;
    const status = overwritten.status === found.issue.status ? undefined : overwritten.status;
    const assigneeAgentId =
      found.issue.assigneeAgentId === attempt.agentId ? overwritten.assigneeAgentId : undefined;
    if (status || assigneeAgentId !== undefined)
      await updateIssue(paperclip, attempt.issueId, { status, assigneeAgentId });
  }

  try {
    await putBack();
    const found = await awaitAftermath(paperclip, attempt, ({ runs }) => runs.length > 0);
    const [caused] = found?.runs ?? [];
    if (caused && isLive(caused) && found && !hasMovedOn(found, overwritten))
      await cancelRun(paperclip, caused.runId);
    // The run may have checked the issue out meanwhile.
    await putBack();
    return { kind: "undone" };
  } catch (error) {
    if (error instanceof PaperclipError && error.outcome === "refused")
      return { kind: "refused", reason: error.reason };
    throw error;
  }
}

/** A person has set another status since, and theirs is the last word. */
function hasMovedOn({ seen, changes }: Aftermath, overwritten: Overwritten): boolean {
  const move = changes.findLast(
    ({ actor, status, at }) => actor === "user" && status && seen && at > seen.at,
  );
  return overwritten.status !== undefined && move !== undefined && move.status?.to !== overwritten.status;
}
