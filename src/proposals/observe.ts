import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Proposal } from "../../db/proposals.ts";
import type { ButtonsOnly, Skip } from "../../db/schema/proposals.ts";
import type { CompanyContext } from "../context.ts";
import { type Agent, listAgents } from "../paperclip/agents.ts";
import { listComments } from "../paperclip/comments.ts";
import { listProjects, type Project } from "../paperclip/companies.ts";
import { readIssueHistory } from "../paperclip/issue-history.ts";
import type { Issue } from "../paperclip/issues.ts";
import { getVisibleIssue } from "../paperclip/issues.ts";
import { listRuns, type Run } from "../paperclip/runs.ts";
import { readText } from "./checks/read-text.ts";
import { kikiComments, type ProposalHistory, replayHistory } from "./history.ts";
import { isOver } from "./stage.ts";

/** All that Paperclip shows of one proposal. */
export interface Facts {
  issue: Issue;
  history: ProposalHistory;
  /** Runs that were started for it or checked it out. */
  runs: Run[];
  agents: readonly Agent[];
  projects: readonly Project[];
}

/** Paperclip logs a change a moment after making it. */
const LOG_DELAY = 300;

export async function readFacts(ctx: CompanyContext, issue: Issue, isSecondLook = false): Promise<Facts> {
  const { paperclip, company } = ctx;
  const [log, agents, projects] = await Promise.all([
    readIssueHistory(paperclip, issue),
    listAgents(paperclip, company.id),
    listProjects(paperclip, company.id),
  ]);
  const comments = log.moves.length > 0 ? kikiComments(await listComments(paperclip, issue.id)) : [];
  const { status, assigneeAgentId, assigneeUserId } = issue;
  const placement = { status, assigneeAgentId, assigneeUserId };
  let history = replayHistory(issue, log, comments);
  if (!isDeepStrictEqual(history.placement, placement)) {
    if (!isSecondLook) {
      await sleep(LOG_DELAY);
      return readFacts(ctx, (await getVisibleIssue(paperclip, company.id, issue.id)) ?? issue, true);
    }
    // Paperclip logs nothing for some of its own moves, such as the checkout before a run.
    const at = new Date(Math.max(issue.updatedAt.getTime(), log.moves.at(-1)?.at.getTime() ?? 0));
    const unlogged = {
      at,
      by: "paperclip",
      agentId: assigneeAgentId,
      to: placement,
      editedText: false,
    } as const;
    history = replayHistory(issue, { ...log, moves: [...log.moves, unlogged] }, comments);
  }
  const checkoutRunIds = log.moves.map(({ checkoutRunId }) => checkoutRunId);
  const mayHaveRun = history.skip !== undefined || assigneeAgentId !== null;
  // The list also holds runs about other issues that only touched this one.
  const runs = (mayHaveRun ? await listRuns(paperclip, issue.id) : []).filter(
    ({ runId, contextIssueId }) =>
      (contextIssueId ?? issue.id) === issue.id || checkoutRunIds.includes(runId),
  );
  return { issue, history, runs, agents, projects };
}

/** The proposal as Paperclip shows it now. Its intent is left as it was. */
export function observe(before: Proposal, facts: Facts): Proposal {
  const { issue, history } = facts;
  const { decision } = history;
  const text = readText(issue);
  const isEdited = text.textHash !== before.textHash;
  const isSameRound = history.round === before.round;
  const isSameDecision = isSameRound && decision?.verdict === before.verdict;
  const isSameAgent = before.seenUpdatedAt === null || issue.assigneeAgentId === before.assigneeAgentId;
  const keepsChecks = !isEdited && issue.projectId === before.projectId && before.seenUpdatedAt !== null;
  const after: Proposal = {
    ...before,
    ...text,
    paths: keepsChecks ? before.paths : text.paths,
    textChanged: before.textChanged || (isEdited && before.place === "card"),
    identifier: issue.identifier,
    priority: issue.priority,
    projectId: issue.projectId,
    projectName: facts.projects.find(({ id }) => id === issue.projectId)?.name ?? null,
    authorName: agentName(facts, issue.createdByAgentId),
    proposedAt: issue.createdAt,
    status: issue.status,
    assigneeAgentId: issue.assigneeAgentId,
    assigneeName: issue.assigneeAgentId
      ? agentName(facts, issue.assigneeAgentId)
      : issue.assigneeUserId && "a person",
    gone: false,
    stalled: before.stalled && isSameAgent,
    seenUpdatedAt: issue.updatedAt,
    round: history.round,
    verdict: decision?.verdict ?? null,
    decidedAt: decision?.at ?? null,
    // What Kiki knew comes first: the comment may have been deleted, and holds the reason less exactly.
    decidedBy: (isSameDecision ? before.decidedBy : null) ?? decision?.userId ?? null,
    reason: (isSameDecision ? before.reason : null) ?? decision?.reason ?? null,
    editedSinceDecision: decision?.editedSince ?? false,
    skip: skipIn(facts),
    assignedBy: isSameRound && isSameAgent ? before.assignedBy : null,
    assignedAt: history.assignedAt ?? null,
    startedAt: firstStart(facts, issue.assigneeAgentId),
    doneAt: history.doneAt ?? null,
    remindedUnassigned: before.remindedUnassigned && isSameRound,
  };
  return { ...after, place: placeOf(after, isEdited), buttonsOnly: buttonsOnlyOf(before, after, isEdited) };
}

function agentName({ agents }: Facts, agentId: string | null): string {
  return agents.find(({ id }) => id === agentId)?.name ?? "An agent";
}

/** When work began in this round: by one agent, or with `undefined` by any. */
function firstStart({ history, runs }: Facts, by: string | null | undefined): Date | null {
  const starts = [...runs, ...history.checkouts.map(({ at, agentId }) => ({ agentId, startedAt: at }))]
    .filter(({ agentId }) => by === undefined || agentId === by)
    .flatMap(({ startedAt }) =>
      startedAt && startedAt >= history.roundBeganAt ? [startedAt.getTime()] : [],
    );
  return starts.length > 0 ? new Date(Math.min(...starts)) : null;
}

function skipIn(facts: Facts): Skip | null {
  if (!facts.history.skip) return null;
  const { round, agentId, personMoved, returnedBy } = facts.history.skip;
  const workBegan = firstStart(facts, undefined) !== null || facts.issue.status === "done";
  return {
    round,
    agentName: agentName(facts, agentId),
    workBegan,
    personMoved,
    ...(returnedBy && { returnedBy }),
  };
}

export function mustBeReturned(proposal: Proposal): boolean {
  const { verdict, skip } = proposal;
  return verdict === "skipped" && !isOver(proposal) && !skip?.workBegan && !skip?.personMoved;
}

/** Work that is under way does not wait its turn. What ended before it had a card needs none. */
function placeOf(proposal: Proposal, isEdited: boolean): Proposal["place"] {
  const isUnderWay =
    proposal.verdict === "skipped" ? !mustBeReturned(proposal) : proposal.verdict && !isOver(proposal);
  if (isUnderWay) return "card";
  return proposal.place === "repeat" && isEdited ? "waiting" : proposal.place;
}

function buttonsOnlyOf(before: Proposal, after: Proposal, isEdited: boolean): ButtonsOnly | null {
  if (before.place !== "card") return null;
  if (isEdited) return "text_changed";
  return after.round !== before.round || before.gone ? "reopened" : before.buttonsOnly;
}

/** A proposal of which nothing is known yet. */
export function blankProposal(companyId: string, issueId: string, now: Date): Proposal {
  return {
    companyId,
    issueId,
    identifier: "",
    proposedAt: now,
    readAt: now,
    seenUpdatedAt: null,
    title: "",
    summary: "",
    textHash: "",
    textChanged: false,
    paths: [],
    migration: false,
    risk: null,
    size: null,
    priority: "",
    projectId: null,
    projectName: null,
    authorName: "",
    status: "backlog",
    assigneeAgentId: null,
    assigneeName: null,
    gone: false,
    stalled: false,
    round: 0,
    verdict: null,
    decidedBy: null,
    decidedAt: null,
    reason: null,
    editedSinceDecision: false,
    skip: null,
    assignedBy: null,
    assignedAt: null,
    startedAt: null,
    doneAt: null,
    intent: null,
    place: "waiting",
    repeatOf: null,
    buttonsOnly: null,
    told: [],
    reactionsRead: null,
    remindedUnassigned: false,
  };
}
