import { later } from "../base/time.ts";
import { type Agent, getAgent, listAgents } from "../paperclip/agents.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { type Comment, listComments } from "../paperclip/comments.ts";
import { getCompany, listProjects } from "../paperclip/companies.ts";
import { unlessMissing } from "../paperclip/error.ts";
import { type Change, listChanges } from "../paperclip/issue-changes.ts";
import { findDocument } from "../paperclip/issue-documents.ts";
import { type IssueWaits, readSkippedWake, readWaits } from "../paperclip/issue-waits.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";
import { listRunningIds, readLastOutput, readRunError } from "../paperclip/run-output.ts";
import { isLive, listRuns, type Run } from "../paperclip/runs.ts";
import {
  findIssueDetail,
  type IssueDetail,
  isChat,
  type ListedIssue,
  listIssuesWhere,
} from "../paperclip/watched-issues.ts";
import { NOTES_KEY, type Note, notesIn } from "./markers.ts";

/** What a company's issues share. Reading it also shows that the key still has its rights. */
export interface Board {
  companyId: string;
  paused: boolean;
  pausedProjectIds: string[];
  agents: readonly Agent[];
}

interface RunOutput {
  runId: string;
  at: Date;
}

/** All that Paperclip says about one issue. Lists are oldest first. */
export interface Facts {
  issue: IssueDetail;
  /** Undefined if there is none, or it has been deleted. */
  agent?: Agent;
  paused?: "company" | "project" | "subtree";
  waits: IssueWaits;
  changes: Change[];
  comments: Comment[];
  children: ListedIssue[];
  runs: Run[];
  /** The last output of its own running runs or, while its run is queued, of the runs ahead. */
  outputs: RunOutput[];
  runError?: string;
  skippedWake?: string;
  notes: Note[];
}

export function isWatched(issue: ListedIssue | IssueDetail): boolean {
  return (
    OPEN_STATUSES.includes(issue.status) &&
    issue.assigneeAgentId !== null &&
    !issue.hiddenAt &&
    !isChat(issue)
  );
}

/** Without the runs of other issues that merely wrote on this one. */
export function ownRuns({ issue, runs }: Pick<Facts, "issue" | "runs">): Run[] {
  return runs.filter(
    (run) =>
      run.runId === issue.executionRunId ||
      (run.contextIssueId ? run.contextIssueId === issue.id : run.agentId === issue.assigneeAgentId),
  );
}

export async function readBoard(paperclip: Paperclip, companyId: string): Promise<Board> {
  const [company, projects, agents] = await Promise.all([
    getCompany(paperclip, companyId),
    listProjects(paperclip, companyId),
    listAgents(paperclip, companyId),
  ]);
  const pausedProjectIds = projects.filter(({ pausedAt }) => pausedAt).map(({ id }) => id);
  return { companyId, paused: company.status !== "active", pausedProjectIds, agents };
}

/** Only ever GETs. Undefined if the issue is deleted, or another company's. */
export async function readFacts(
  paperclip: Paperclip,
  board: Board,
  idOrIdentifier: string,
  { now, hungAfter }: { now: Date; hungAfter: number },
): Promise<Facts | undefined> {
  const issue = await findIssueDetail(paperclip, idOrIdentifier);
  if (issue?.companyId !== board.companyId) return undefined;
  const [agent, waits, changes, comments, children, runs] = await Promise.all([
    findAgent(paperclip, board, issue.assigneeAgentId),
    readWaits(paperclip, issue.id),
    listChanges(paperclip, issue.id),
    listComments(paperclip, issue.id),
    listIssuesWhere(paperclip, board.companyId, { parentId: issue.id }),
    listRuns(paperclip, issue.id),
  ]);
  const own = ownRuns({ issue, runs });
  const last = own.findLast(({ finishedAt }) => finishedAt);
  const hasNotes = changes.some(({ documentKey }) => documentKey === NOTES_KEY);
  const [outputs, runError, skippedWake, document] = await Promise.all([
    readOutputs(paperclip, board, own.filter(isLive), later(now, -hungAfter)),
    last && last.status !== "succeeded" ? readRunError(paperclip, last.runId) : undefined,
    isWatched(issue) && !own.some(isLive) ? readSkippedWake(paperclip, issue.id) : undefined,
    hasNotes ? findDocument(paperclip, issue.id, NOTES_KEY) : undefined,
  ]);
  const paused = pauseOver(issue, board, waits);
  const notes = notesIn(document?.body ?? "");
  return {
    issue,
    agent,
    paused,
    waits,
    changes,
    comments: comments.reverse(),
    children,
    runs,
    outputs,
    runError,
    skippedWake,
    notes,
  };
}

function pauseOver(issue: IssueDetail, board: Board, waits: IssueWaits): Facts["paused"] {
  if (board.paused) return "company";
  if (board.pausedProjectIds.includes(issue.projectId ?? "")) return "project";
  return waits.subtreePaused ? "subtree" : undefined;
}

async function findAgent(
  paperclip: Paperclip,
  board: Board,
  agentId: string | null,
): Promise<Agent | undefined> {
  if (!agentId) return undefined;
  // A terminated agent is not listed.
  return board.agents.find(({ id }) => id === agentId) ?? unlessMissing(getAgent(paperclip, agentId));
}

async function readOutputs(
  paperclip: Paperclip,
  board: Board,
  live: Run[],
  hungBefore: Date,
): Promise<RunOutput[]> {
  const running = live.filter(({ status }) => status === "running").map(({ runId }) => runId);
  const runIds =
    live[0] && running.length === 0
      ? await listRunningIds(paperclip, board.companyId, live[0].agentId)
      : running;
  return Promise.all(
    runIds.map(async (runId) => ({ runId, at: await readLastOutput(paperclip, runId, hungBefore) })),
  );
}
