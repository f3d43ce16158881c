import type { Snapshot, Subtask } from "../../db/schema/work.ts";
import type { Deliverable } from "../base/deliverable.ts";
import { oneLine } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { listAgents } from "../paperclip/agents.ts";
import { readTreeCost } from "../paperclip/costs.ts";
import { listDeliverables } from "../paperclip/deliverables.ts";
import { findIssueDetail, hasPendingStage, isChat, ownRuns } from "../paperclip/issue-detail.ts";
import { walkIssues } from "../paperclip/issue-lists.ts";
import { closedAtOf, issueSchema } from "../paperclip/issues.ts";
import { isLive, listRuns } from "../paperclip/runs.ts";
import { listUsers } from "../paperclip/users.ts";
import { belongingOf } from "../projects/belonging.ts";
import { isHidden } from "../projects/sight.ts";
import { seenWith } from "../slack/access.ts";
import { showableLine } from "../slack/text.ts";
import { type AgentComment, agentComments } from "./agent-words.ts";

// Reads all that an issue's card and its result show.

const LATEST_WORDS = 300;
/** Each takes three requests. */
const MOST_SUBTASKS_READ = 30;

export interface FullSnapshot {
  snapshot: Snapshot;
  /** Oldest first. They are not stored. */
  comments: AgentComment[];
}

/** Undefined if the issue is hidden, private, deleted or another company's. */
export async function readIssue(
  ctx: CompanyContext,
  idOrIdentifier: string,
): Promise<FullSnapshot | undefined> {
  const { paperclip, company } = ctx;
  const issue = await findIssueDetail(paperclip.within(company.id), idOrIdentifier);
  if (!issue || issue.hiddenAt || issue.companyId !== company.id) return undefined;
  const { id, identifier, title, status, priority, projectId, assigneeAgentId, assigneeUserId } = issue;
  const [allRuns, agents, subtasks, cost, users] = await Promise.all([
    listRuns(paperclip, id),
    listAgents(paperclip, company.id),
    readSubtasks(ctx, id),
    readTreeCost(paperclip, id),
    assigneeUserId ? listUsers(paperclip, company.id) : [],
  ]);
  // After the runs, so that all of a run that has ended is in them.
  const [comments, deliverables] = await Promise.all([
    agentComments(ctx, id),
    readDelivered(ctx, id, status === "done" ? subtasks : []),
  ]);
  const nameOf = (agentId: string | null | undefined): string =>
    oneLine(agents.find((agent) => agent.id === agentId)?.name ?? "An agent", 80);
  // A terminated agent is not listed.
  const agentOf = (agentId: string): NonNullable<Snapshot["worker"]> => ({
    ...{ name: nameOf(agentId), agentId },
    ...(!agents.some(({ id }) => id === agentId) && { isTerminated: true }),
  });
  const runs = ownRuns(issue, allRuns);
  const begun = runs.filter(({ startedAt }) => startedAt);
  const live = runs.find(isLive);
  const last = comments.at(-1);
  const lastAuthorId = last?.authorAgentId ?? last?.derivedAuthorAgentId;
  // A reviewer may have run last.
  const workerId =
    issue.executionState?.returnAssignee?.agentId ??
    begun.findLast(({ agentId }) => agentId === assigneeAgentId)?.agentId ??
    begun.at(-1)?.agentId;
  const person = users.find((user) => user.id === assigneeUserId)?.name ?? "a person";
  const billed = runs.reduce((sum, { costUsd }) => sum + costUsd, 0);
  const snapshot: Snapshot = {
    ...{ id, identifier, title, status, priority, projectId, subtasks, deliverables },
    holder: assigneeAgentId
      ? agentOf(assigneeAgentId)
      : assigneeUserId
        ? { name: oneLine(person, 80) }
        : undefined,
    worker: workerId ? agentOf(workerId) : undefined,
    liveRun: live && {
      ...{ id: live.runId, agent: nameOf(live.agentId), since: live.startedAt?.getTime() },
      endsUnseen: live.status === "running" && live.runId !== issue.executionRunId,
    },
    latestWords: last && {
      by: nameOf(lastAuthorId ?? workerId),
      at: Number(last.createdAt),
      text: showableLine(last.body, LATEST_WORDS),
    },
    blockers: issue.blockedBy.filter((one) => one.status !== "done").map((one) => one.identifier),
    hasPendingReview: hasPendingStage(issue),
    isChat: isChat(issue),
    effort: {
      runs: begun.length,
      // Paperclip books a run's cost a moment after its end.
      costUsd: Math.max((cost?.costCents ?? 0) / 100, billed),
      tokens: runs.reduce((sum, { tokens }) => sum + tokens, 0),
      beganAt: begun[0]?.startedAt?.getTime(),
    },
    closedAt: closedAtOf(issue),
  };
  return { snapshot, comments };
}

/** At any depth and in any status. */
export async function readSubtasks(
  { paperclip, company }: CompanyContext,
  issueId: string,
): Promise<Subtask[]> {
  const childrenOf = new Map<string | null, Subtask[]>();
  for await (const page of walkIssues(paperclip, company.id, { descendantOf: issueId }, issueSchema))
    for (const { id, identifier, title, status, parentId } of page)
      childrenOf.set(parentId, [...(childrenOf.get(parentId) ?? []), { id, identifier, title, status }]);
  // Older releases ignore the filter. The loop also visits what it adds.
  const subtasks = new Set(childrenOf.get(issueId));
  for (const { id } of subtasks) for (const child of childrenOf.get(id) ?? []) subtasks.add(child);
  return [...subtasks].sort((a, b) => a.identifier.localeCompare(b.identifier, "en", { numeric: true }));
}

/** With what the subtasks that are done have delivered, since an agent may hand all the work on. */
export async function readDelivered(
  ctx: CompanyContext,
  issueId: string,
  subtasks: Subtask[],
): Promise<Deliverable[]> {
  const { paperclip } = ctx;
  const seen = await seenWith(ctx, await belongingOf(ctx, { issueId }));
  const done: Subtask[] = [];
  for (const one of subtasks.filter(({ status }) => status === "done").slice(0, MOST_SUBTASKS_READ))
    if (!isHidden(seen, await belongingOf(ctx, { issueId: one.id }))) done.push(one);
  const all: Deliverable[] = [];
  for (const id of [issueId, ...done.map((subtask) => subtask.id)])
    all.push(
      ...(await listDeliverables(paperclip, id)).filter(
        ({ url }) => !url || !all.some((one) => one.url === url),
      ),
    );
  return all;
}
