import { elapsed } from "../../base/time.ts";
import type { ReaperPolicy } from "../../config/reaper-settings.ts";
import { unavailability } from "../../paperclip/agents.ts";
import { priorityRank } from "../../paperclip/issues.ts";
import type { ListedIssue } from "../../paperclip/watched-issues.ts";
import type { Board } from "../facts.ts";

export interface Candidate {
  issue: ListedIssue;
  /** Its row hints at a stall. Any other can still be in a loop, between nudges or waiting on a person. */
  isSuspect: boolean;
}

/** The issues whose details are worth reading: suspects first, then by priority, then the latest to change. */
export function candidatesAmong(
  issues: ListedIssue[],
  board: Board,
  policy: ReaperPolicy,
  now: Date,
): Candidate[] {
  const ableIds = new Set(board.agents.filter((agent) => !unavailability(agent)).map(({ id }) => id));
  const isRecent = (at: Date): boolean => elapsed(at, now) < Math.min(policy.silentAfter, policy.hungAfter);
  const isUnhindered = ({ status, activeRecoveryAction, assigneeAgentId }: ListedIssue): boolean =>
    status !== "blocked" && !activeRecoveryAction && ableIds.has(assigneeAgentId ?? "");
  const isTooNew = (issue: ListedIssue): boolean =>
    issue.status === "todo" && !issue.startedAt && isRecent(issue.createdAt) && isUnhindered(issue);
  return issues
    .filter((issue) => !isTooNew(issue))
    .map((issue) => ({ issue, isSuspect: !(isRecent(issue.updatedAt) && isUnhindered(issue)) }))
    .sort(
      (a, b) =>
        Number(b.isSuspect) - Number(a.isSuspect) ||
        priorityRank(a.issue.priority) - priorityRank(b.issue.priority) ||
        elapsed(a.issue.updatedAt, b.issue.updatedAt),
    );
}
