import type { Board, BoardIssue } from "../board/board.ts";
import type { CompanyContext } from "../context.ts";
import {
  type Approval,
  BUDGET_APPROVAL,
  listApprovals,
  listIssuesOfApproval,
  type StandaloneDecision,
} from "../paperclip/approvals.ts";
import { type BudgetPolicy, type Budgets, stoppedBudgets } from "../paperclip/budgets.ts";
import { isClosed, issueSchema, priorityRank } from "../paperclip/issues.ts";
import { routineTitles } from "../paperclip/routines.ts";
import type { Names } from "./names.ts";
import { type AgentRequest, issueRef, requestKey } from "./request.ts";
import { subjectOf, wordsOfApproval, wordsOfDecision } from "./words.ts";

// What is asked of people apart from any one issue: approvals, decisions and budgets.

const MOST_STOPPED = 50;

export async function requestOfApproval(
  ctx: CompanyContext,
  names: Names,
  approval: Approval,
): Promise<AgentRequest> {
  const { id, type, payload } = approval;
  const issues = await listIssuesOfApproval(ctx.paperclip, id, issueSchema);
  const hire = type === "hire_agent" ? String(payload.name ?? "a new agent") : undefined;
  return {
    key: requestKey("approval", id),
    since: approval.updatedAt.getTime(),
    ask: { kind: "approval", id, type, hire },
    words: wordsOfApproval(approval, await names.ofAgents()),
    subject: hire ? undefined : subjectOf(payload.title, payload.summary, payload.plan),
    agent: await names.agent(approval.requestedByAgentId),
    issues: await Promise.all(
      issues.filter(({ status }) => !isClosed(status)).map((issue) => names.issue(issue)),
    ),
  };
}

export async function requestOfDecision(
  names: Names,
  board: Board,
  decision: StandaloneDecision,
): Promise<AgentRequest> {
  const issue = board.get(decision.originIssueId ?? "");
  return {
    key: requestKey("decision", decision.id),
    since: decision.createdAt.getTime(),
    ask: { kind: "decision", id: decision.id },
    words: wordsOfDecision(decision),
    subject: subjectOf(decision.title),
    agent: await names.agent(decision.originAgentId),
    issues: issue ? [await names.issue(issue)] : [],
    notInSlack: "Each choice can change issues at once, so make it in Paperclip, which shows how.",
  };
}

/** The stops that nobody has chosen, in Paperclip, to keep. */
export async function requestsOfBudgets(
  ctx: CompanyContext,
  board: Board,
  budgets: Budgets,
): Promise<AgentRequest[]> {
  const requests: AgentRequest[] = [];
  for (const policy of stoppedBudgets(budgets)) {
    const incident = budgets.activeIncidents.find(
      ({ policyId, thresholdType }) => policyId === policy.policyId && thresholdType === "hard",
    );
    if (!incident && (await wasKeptPaused(ctx, policy))) continue;
    const stopped = workStoppedBy(board, policy);
    const stoppedRoutines = await routineTitles(
      ctx.paperclip,
      ctx.company.id,
      ({ projectId, assigneeAgentId }) =>
        [ctx.company.id, projectId, assigneeAgentId].includes(policy.scopeId),
    );
    requests.push({
      key: requestKey("budget", policy.policyId),
      since: (incident?.createdAt ?? ctx.now()).getTime(),
      ask: { kind: "budget", policy, incidentId: incident?.id, stoppedIssues: stopped.length },
      words: "",
      issues: stopped.slice(0, MOST_STOPPED).map(issueRef),
      stoppedRoutines: stoppedRoutines.length > 0 ? stoppedRoutines : undefined,
    });
  }
  return requests;
}

async function wasKeptPaused({ paperclip, company }: CompanyContext, policy: BudgetPolicy): Promise<boolean> {
  return (await listApprovals(paperclip, company.id, "rejected")).some(
    ({ type, requestedByAgentId, payload }) =>
      type === BUDGET_APPROVAL &&
      !requestedByAgentId &&
      payload.policyId === policy.policyId &&
      payload.budgetAmount === policy.amount &&
      payload.windowStart === policy.windowStart,
  );
}

/** Most urgent first. */
export function workStoppedBy(board: Board, { scopeType, scopeId }: BudgetPolicy): BoardIssue[] {
  const isInScope = ({ assigneeAgentId, projectId }: BoardIssue): boolean =>
    scopeType === "company" || (scopeType === "agent" ? assigneeAgentId : projectId) === scopeId;
  return board
    .issues()
    .filter((issue) => issue.assigneeAgentId && isInScope(issue))
    .sort(
      (a, b) =>
        priorityRank(a.priority) - priorityRank(b.priority) || Number(a.createdAt) - Number(b.createdAt),
    );
}
