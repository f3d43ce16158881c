import type { Order } from "../../db/orders.ts";
import type { Creation } from "../../db/schema/orders.ts";
import { type IssueEvent, readHistory } from "../board/history.ts";
import type { CompanyContext } from "../context.ts";
import { type Accounts, readAccounts } from "../paperclip/accounts.ts";
import { type Agent, listAgents } from "../paperclip/agents.ts";
import { listApprovalRuns } from "../paperclip/approvals.ts";
import { type Comment, isByUser, isHeldBack, listComments } from "../paperclip/comments.ts";
import { listInteractions } from "../paperclip/interactions.ts";
import { agentInCharge, findIssueDetail, type IssueDetail, ownRuns } from "../paperclip/issue-detail.ts";
import { findOwnTasks } from "../paperclip/issue-lists.ts";
import type { Issue } from "../paperclip/issues.ts";
import { listRuns, type Run, type RunStage, stageOfRun } from "../paperclip/runs.ts";
import { markerOf } from "./markers.ts";
import { type ChangeOrder, changesAssignee, isNumbered } from "./order.ts";

// Reads as much of Paperclip as an order's state needs. Only ever GETs.

export type SeenRun = Pick<Run, "runId" | "agentId" | "status" | "createdAt" | "startedAt"> &
  Partial<Pick<Run, "finishedAt" | "wakeCommentId" | "errorCode">>;

/** What Paperclip shows. Lists are oldest first. */
export interface Sight {
  /** Undefined if it is deleted or hidden, or if the order has none. */
  issue?: IssueDetail;
  agents: readonly Agent[];
  runs: SeenRun[];
  /** A comment would expire it. */
  hasQuestion?: boolean;
  accounts?: Accounts;
  /** The highest in the markers of Kiki's comments. */
  lastNumber?: number;
  events?: IssueEvent[];
  /** The comment that the order wrote. */
  commentId?: string;
  /** That comment waits for another run to be over. */
  isHeld?: boolean;
  /** Of the runs that may have to be stopped. */
  stages?: Record<string, RunStage>;
  /** The issue that the order made. */
  created?: Issue;
}

export async function look(ctx: CompanyContext, order: Order): Promise<Sight> {
  const { paperclip, company } = ctx;
  const { action, issueId, agentId } = order;
  if (action?.do === "create") return { agents: [], runs: [], created: await findTask(ctx, order, action) };
  const agents = listAgents(paperclip, company.id);
  if (action?.do === "stop") {
    const [stage, issue] = await Promise.all([
      stageOfRun(paperclip, action.runId),
      findIssueDetail(paperclip, issueId ?? ""),
      agents,
    ]);
    return { issue, agents: await agents, runs: [], stages: { [action.runId]: stage } };
  }
  if (!issueId) {
    const [runs] = await Promise.all([listApprovalRuns(paperclip, company.id, agentId ?? ""), agents]);
    return { agents: await agents, runs: runs.map(({ id, ...run }) => ({ ...run, runId: id })) };
  }
  const [sight] = await Promise.all([lookAtIssue(ctx, order as ChangeOrder, issueId), agents]);
  return { ...sight, agents: await agents };
}

async function lookAtIssue(
  { paperclip, company }: CompanyContext,
  order: ChangeOrder,
  issueId: string,
): Promise<Omit<Sight, "agents">> {
  const { state, action } = order;
  const isUnsent = ["queued", "behind_run", "interrupting"].includes(state.is);
  const isUndoing = state.is === "undoing" || state.is === "guarding";
  const isWriting = state.is === "sending" && !state.after;
  const needsNumber = isUnsent && isNumbered(order.kind) && order.number === null;
  const parts = Promise.all([
    listRuns(paperclip, issueId),
    isUnsent && action.do === "wake" ? listInteractions(paperclip, issueId) : [],
    needsNumber || isWriting ? listComments(paperclip, issueId) : [],
    isWriting || isUndoing ? readHistory(paperclip, issueId) : [],
  ]);
  // They fail too if the issue is gone.
  parts.catch(() => {});
  const issue = await findIssueDetail(paperclip, issueId);
  if (issue?.companyId !== company.id || issue.hiddenAt) return { runs: [] };
  const [listed, interactions, comments, events] = await parts;

  const agentId = order.agentId ?? action.move?.assigneeAgentId ?? agentInCharge(issue);
  const runs = ownRuns(issue, listed, agentId);
  const commentId = isWriting
    ? comments.find((comment) => Number(comment.createdAt) > state.since && isCommentOf(order, comment))?.id
    : state.is === "landed"
      ? state.commentId
      : undefined;
  const mayBeHeld = commentId && !runs.some((run) => run.wakeCommentId === commentId);
  const mayEndRuns = isUndoing || state.is === "interrupting" || (isUnsent && changesAssignee(action, issue));
  const stoppable = mayEndRuns ? runs.filter((run) => !run.finishedAt) : [];
  const [isHeld, accounts, ...stages] = await Promise.all([
    mayBeHeld ? isHeldBack(paperclip, issueId, commentId) : false,
    agentId && action.do !== "move" && !order.words ? readAccounts(paperclip, issue, agentId) : undefined,
    ...stoppable.map(async ({ runId }) => [runId, await stageOfRun(paperclip, runId)] as const),
  ]);
  return {
    ...{ issue, runs, events, commentId, isHeld, accounts },
    hasQuestion: interactions.some(({ status }) => status === "pending"),
    lastNumber: comments.reduce((last, comment) => Math.max(last, markerOf(comment)?.number ?? 0), 0),
    stages: Object.fromEntries(stages),
  };
}

function isCommentOf({ number, action }: ChangeOrder, comment: Comment): boolean {
  if (number !== null) return markerOf(comment)?.number === number;
  return action.say !== undefined && isByUser(comment) && comment.body.startsWith(action.say);
}

/** Paperclip forgets an idempotency key after a week, so a task is known by its mark or its title too. */
async function findTask(
  { paperclip, company }: CompanyContext,
  { route }: Order,
  { task, mark }: Creation,
): Promise<Issue | undefined> {
  // A mark is new with its order, so no issue has it before the first try.
  if (mark && !route) return undefined;
  const alike = await findOwnTasks(paperclip, company.id, {
    words: mark ?? task.title,
    projectId: task.projectId,
  });
  return alike.find(({ title, description }) =>
    mark ? description?.split("\n")[0]?.includes(mark) : title === task.title,
  );
}
