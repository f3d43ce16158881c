import { later } from "../base/time.ts";
import { type IssueEvent, readHistory } from "../board/history.ts";
import { type Agent, getAgent, listAgents, readDailyCapEnd } from "../paperclip/agents.ts";
import type { BoardIssue } from "../paperclip/board-rows.ts";
import { type BudgetPolicy, readBudgets } from "../paperclip/budgets.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { type Comment, listComments } from "../paperclip/comments.ts";
import { getCompany, listProjects, type PaperclipCompany, type Project } from "../paperclip/companies.ts";
import { unlessMissing } from "../paperclip/error.ts";
import {
  agentInCharge,
  findIssueDetail,
  type IssueDetail,
  type IssueWaits,
  isChat,
  listChildren,
  ownRuns,
  readSkippedWake,
  readWaits,
  type SkippedWake,
} from "../paperclip/issue-detail.ts";
import { findDocument } from "../paperclip/issue-documents.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";
import { type Firing, listFirings, routineOf, successorOf } from "../paperclip/routines.ts";
import {
  listRunningIds,
  type RunEnding,
  type RunLife,
  readLastLines,
  readLife,
  readRunEnding,
} from "../paperclip/run-output.ts";
import { hasFailed, isLive, listRuns, type Run } from "../paperclip/runs.ts";
import { NOTES_KEY, type Note, notesIn } from "../steering/markers.ts";

// Reads what Paperclip says about an issue. Only ever GETs.

const OUTPUT_LINES = 8;

/** What a company's issues share. Reading it also shows that the key still has its rights. */
export interface CompanyFacts {
  id: string;
  /** Why it is paused, if it is. */
  pause?: string;
  projects: readonly Project[];
  agents: readonly Agent[];
}

/** Lists are oldest first. */
export interface IssueFacts {
  issue: IssueDetail;
  /** The one in charge. Undefined if there is none, or it has been deleted. */
  agent?: Agent;
  company: CompanyFacts;
  pausedByHand?: "company" | "project" | "parent issue";
  /** `isOpen` is false once a person has chosen to keep it stopped. */
  budgetStop?: { of: "company" | "project" | "agent"; isOpen: boolean; policy?: BudgetPolicy };
  dailyCapEnd?: Date;
  waits: IssueWaits;
  events: IssueEvent[];
  comments: Comment[];
  children: BoardIssue[];
  /** Without the runs of other issues that merely wrote on this one. */
  runs: Run[];
  /** When its running runs last worked or, while its run is queued, the runs ahead of it. */
  outputs: (RunLife & { runId: string })[];
  /** How its last run ended, unless it succeeded. */
  ending?: RunEnding;
  /** The last output of a run that has gone quiet or was cut off. */
  lastLines?: string;
  skippedWake?: SkippedWake;
  notes: Note[];
  /** For a routine's firing: the later one that has its job now. */
  successor?: Firing["issue"];
}

export function isWatched(issue: IssueDetail): boolean {
  return OPEN_STATUSES.includes(issue.status) && !issue.hiddenAt && !isChat(issue);
}

export async function readCompanyFacts(
  paperclip: Paperclip,
  id: string,
  justRead?: PaperclipCompany,
): Promise<CompanyFacts> {
  const [company, projects, agents] = await Promise.all([
    justRead ?? getCompany(paperclip, id),
    listProjects(paperclip, id),
    listAgents(paperclip, id),
  ]);
  const pause = company.status === "active" ? undefined : (company.pauseReason ?? "manual");
  return { id, pause, projects, agents };
}

/** Undefined if the issue is deleted, or another company's. */
export async function readIssueFacts(
  paperclip: Paperclip,
  company: CompanyFacts,
  idOrIdentifier: string,
  { now, hungAfter }: { now: Date; hungAfter: number },
): Promise<IssueFacts | undefined> {
  const issue = await findIssueDetail(paperclip, idOrIdentifier);
  if (issue?.companyId !== company.id) return undefined;
  const [agent, waits, events, comments, children, allRuns] = await Promise.all([
    findAgent(paperclip, company, agentInCharge(issue)),
    readWaits(paperclip, issue.id),
    readHistory(paperclip, issue.id),
    listComments(paperclip, issue.id),
    listChildren(paperclip, issue),
    listRuns(paperclip, issue.id),
  ]);
  const runs = ownRuns(issue, allRuns);
  const live = runs.filter(isLive);
  // Paperclip also cancels runs that never started, for reasons of its own that say nothing of the work.
  const last = runs.findLast(
    (run) => run.finishedAt && (run.startedAt || hasFailed(run) || run.errorCode === "cancelled"),
  );
  const isIdle = agent !== undefined && isWatched(issue) && live.length === 0;
  const hungBefore = later(now, -hungAfter);
  const routineId = live.length === 0 && isWatched(issue) && routineOf(issue);
  const [outputs, ending, skippedWake, dailyCapEnd, budgetStop, notes, firings] = await Promise.all([
    readOutputs(paperclip, company, live, hungBefore),
    last && last.status !== "succeeded"
      ? readRunEnding(paperclip, last, adapterOf(company, last))
      : undefined,
    isIdle ? readSkippedWake(paperclip, issue.id) : undefined,
    isIdle ? readDailyCapEnd(paperclip, company.id, agent, now) : undefined,
    readBudgetStop(paperclip, company, issue, agent),
    readNotes(paperclip, issue.id, events, now),
    routineId ? listFirings(paperclip, routineId) : [],
  ]);
  const quietRunId = outputs.find(({ at }) => at <= hungBefore)?.runId ?? issue.executionBlocker?.runId;
  return {
    ...{ issue, agent, company, waits, events, children, runs },
    ...{ outputs, ending, skippedWake, dailyCapEnd, budgetStop, notes },
    successor: successorOf(issue.id, firings),
    comments: comments.toReversed(),
    pausedByHand: pauseByHand(issue, company, waits),
    lastLines: quietRunId ? await readLastLines(paperclip, quietRunId, OUTPUT_LINES) : undefined,
  };
}

function pauseByHand(
  issue: IssueDetail,
  company: CompanyFacts,
  waits: IssueWaits,
): IssueFacts["pausedByHand"] {
  const project = company.projects.find(({ id }) => id === issue.projectId);
  if (company.pause && company.pause !== "budget") return "company";
  if (project?.pausedAt && project.pauseReason !== "budget") return "project";
  return waits.subtreePaused ? "parent issue" : undefined;
}

async function readBudgetStop(
  paperclip: Paperclip,
  company: CompanyFacts,
  issue: IssueDetail,
  agent: Agent | undefined,
): Promise<IssueFacts["budgetStop"]> {
  const project = company.projects.find(({ id }) => id === issue.projectId);
  const scopes = [
    { of: "company", id: company.id, reason: company.pause },
    { of: "project", id: project?.id, reason: project?.pausedAt && project.pauseReason },
    { of: "agent", id: agent?.id, reason: agent?.status === "paused" && agent.pauseReason },
  ] as const;
  const scope = scopes.find(({ reason }) => reason === "budget");
  if (!scope) return undefined;
  const { policies, activeIncidents } = await readBudgets(paperclip, company.id);
  const own = policies.filter(({ scopeId }) => scopeId === scope.id);
  const isOpen = activeIncidents.some(
    (one) => one.thresholdType === "hard" && own.some(({ policyId }) => policyId === one.policyId),
  );
  return { of: scope.of, isOpen, policy: own.find(({ status }) => status === "hard_stop") };
}

async function findAgent(
  paperclip: Paperclip,
  company: CompanyFacts,
  agentId: string | null,
): Promise<Agent | undefined> {
  if (!agentId) return undefined;
  // A terminated agent is not listed.
  return company.agents.find(({ id }) => id === agentId) ?? unlessMissing(getAgent(paperclip, agentId));
}

async function readOutputs(
  paperclip: Paperclip,
  company: CompanyFacts,
  live: Run[],
  hungBefore: Date,
): Promise<IssueFacts["outputs"]> {
  const running = live.filter(({ status }) => status === "running").map(({ runId }) => runId);
  const runIds =
    live[0] && running.length === 0 ? await listRunningIds(paperclip, company.id, live[0].agentId) : running;
  const adapter = live[0] && adapterOf(company, live[0]);
  return Promise.all(
    runIds.map(async (runId) => ({ runId, ...(await readLife(paperclip, runId, adapter, hungBefore)) })),
  );
}

function adapterOf({ agents }: CompanyFacts, run: Run): string | undefined {
  return agents.find(({ id }) => id === run.agentId)?.adapterType;
}

/** An agent can write Kiki's document too. Once one has, only Kiki's database is believed. */
async function readNotes(
  paperclip: Paperclip,
  issueId: string,
  events: IssueEvent[],
  now: Date,
): Promise<Note[]> {
  const writes = events.filter(({ documentKey }) => documentKey === NOTES_KEY);
  if (writes.length === 0 || writes.some(({ by }) => by !== "person")) return [];
  const document = await findDocument(paperclip, issueId, NOTES_KEY);
  return notesIn(document?.body ?? "").filter(({ at }) => at <= now);
}
