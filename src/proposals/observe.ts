import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Proposal } from "../../db/proposals.ts";
import type { ButtonsOnly, Skip } from "../../db/schema/proposals.ts";
import { createdAs, readHistory } from "../board/history.ts";
import type { CompanyContext } from "../context.ts";
import { type Agent, listAgents } from "../paperclip/agents.ts";
import { listComments } from "../paperclip/comments.ts";
import { listProjects, type Project } from "../paperclip/companies.ts";
import { getVisibleIssue, type Issue, isClosed } from "../paperclip/issues.ts";
import { listRuns, type Run } from "../paperclip/runs.ts";
import { proposerOf } from "./by-people.ts";
import { readText } from "./checks/read-text.ts";
import {
  hasComment,
  kikiComments,
  type ProposalHistory,
  type ProposalMove,
  replayHistory,
} from "./history.ts";
import { isOver } from "./stage.ts";

// Reads all that Paperclip shows of a proposal, and works out Kiki's row from it.

export interface ProposalFacts {
  issue: Issue;
  history: ProposalHistory;
  /** Runs that were started for it or checked it out. */
  runs: Run[];
  agents: readonly Agent[];
  projects: readonly Project[];
}

/** Paperclip logs a change a moment after making it. */
const LOG_DELAY = 300;
const UNLOGGED = "unlogged";
const WORK_STATUSES = ["in_progress", "in_review", "done"];

export async function readProposalFacts(
  ctx: CompanyContext,
  issue: Issue,
  pendingChange: Proposal["pendingChange"],
  isSecondLook = false,
): Promise<ProposalFacts> {
  const { paperclip, company } = ctx;
  const [events, agents, projects] = await Promise.all([
    readHistory(paperclip, issue.id),
    listAgents(paperclip, company.id),
    listProjects(paperclip, company.id),
  ]);
  const moves: ProposalMove[] = events.filter(
    ({ kind, to, editedText }) => kind !== "created" && (editedText || Object.keys(to).length > 0),
  );
  const comments = moves.length > 0 ? kikiComments(await listComments(paperclip, issue.id)) : [];
  const creation = { at: issue.createdAt, agentId: issue.createdByAgentId, to: createdAs(issue, events) };
  const isWriting = pendingChange?.kind === "decide" || pendingChange?.kind === "restore";
  const { status, assigneeAgentId, assigneeUserId } = issue;
  const placement = { status, assigneeAgentId, assigneeUserId };
  let history = replayHistory(creation, moves, comments, isWriting);
  if (!isDeepStrictEqual(history.placement, placement)) {
    if (!isSecondLook) {
      await sleep(LOG_DELAY);
      return readProposalFacts(
        ctx,
        (await getVisibleIssue(paperclip, company.id, issue.id)) ?? issue,
        pendingChange,
        true,
      );
    }
    // Paperclip logs nothing for some of its own moves, such as the checkout before a run.
    const at = new Date(Math.max(issue.updatedAt.getTime(), moves.at(-1)?.at.getTime() ?? 0));
    const unlogged = { at, agentId: assigneeAgentId, to: placement, runId: null, editedText: false };
    moves.push({ ...unlogged, by: "paperclip", action: UNLOGGED });
    history = replayHistory(creation, moves, comments, isWriting);
  }
  const wasAssigned = assigneeAgentId !== null || moves.some(({ to }) => to.assigneeAgentId);
  const runs = wasAssigned || history.skip ? await listRuns(paperclip, issue.id) : [];
  // The list also holds runs about other issues that only touched this one.
  const isForIssue = ({ runId, contextIssueId }: Run): boolean =>
    (contextIssueId ?? issue.id) === issue.id ||
    moves.some((move) => move.action === "checked_out" && move.runId === runId);
  return { issue, history, runs: runs.filter(isForIssue), agents, projects };
}

/** The proposal as Paperclip shows it now. It names only the people that `before` names. */
export function observe(before: Proposal, facts: ProposalFacts): Proposal {
  const { issue, history } = facts;
  const { decision } = history;
  const text = readText(issue);
  const isFirstRead = before.seenUpdatedAt === null;
  const isEdited = text.textHash !== before.textHash;
  const isSameRound = history.round === before.round;
  const isSameDecision = isSameRound && decision?.verdict === before.verdict;
  const isSameAgent = isFirstRead || issue.assigneeAgentId === before.assigneeAgentId;
  const keepsChecks = !isEdited && issue.projectId === before.projectId && !isFirstRead;
  const workBegan =
    firstStart(facts, history.roundBeganAt) !== null ||
    [issue.status, history.formerStatus].some((status) => decision && WORK_STATUSES.includes(status));
  const after: Proposal = {
    ...before,
    ...text,
    paths: keepsChecks ? withResults(text.paths, before.paths) : text.paths,
    textChanged: before.textChanged || (isEdited && before.place === "card"),
    identifier: issue.identifier,
    priority: issue.priority,
    projectId: issue.projectId,
    projectName: facts.projects.find(({ id }) => id === issue.projectId)?.name ?? null,
    authorName: proposerOf(issue) ?? agentName(facts, issue.createdByAgentId),
    proposedAt: issue.createdAt,
    filingRunId: isFirstRead ? issue.originRunId : before.filingRunId,
    status: issue.status,
    assigneeAgentId: issue.assigneeAgentId,
    assigneeName: issue.assigneeAgentId
      ? agentName(facts, issue.assigneeAgentId)
      : issue.assigneeUserId && "a person",
    gone: false,
    seenUpdatedAt: issue.updatedAt,
    round: history.round,
    verdict: decision?.verdict ?? null,
    decidedAt: decision?.at ?? null,
    decidedBy: isSameDecision ? before.decidedBy : null,
    reason: isSameDecision ? before.reason : null,
    editedSinceDecision: decision?.editedSince ?? false,
    undoneBy: isSameRound ? before.undoneBy : null,
    skip: skipIn(before, facts),
    skipAllowedBy: isSameRound ? before.skipAllowedBy : null,
    assignedBy: isSameRound && isSameAgent ? before.assignedBy : null,
    selfAssigned: selfAssignedIn(facts),
    assignedAt: history.assignedAt ?? null,
    startedAt: firstStart(facts, history.reopenedAt ?? history.roundBeganAt, issue.assigneeAgentId),
    workBegan,
    // It names the result, so it stays as first read even if the log dates it a little later.
    doneAt: history.doneAt ? (isStillDone(before, history) ? before.doneAt : history.doneAt) : null,
  };
  after.place = placeOf(after, isEdited);
  return {
    ...after,
    resultDue: isResultDue(before, after),
    buttonsOnly: buttonsOnlyOf(before, after, isEdited),
  };
}

function isStillDone({ doneAt }: Proposal, history: ProposalHistory): boolean {
  return doneAt !== null && history.doneAt !== undefined && (history.reopenedAt ?? 0) <= doneAt;
}

/** Only the log can say who assigned it. */
function selfAssignedIn({ issue, history }: ProposalFacts): Proposal["selfAssigned"] {
  const move = history.selfAssignment;
  if (history.decision?.verdict !== "approved" || !move || move.action === UNLOGGED) return null;
  if (move.by === "agent") return "agent";
  return move.to.assigneeAgentId === issue.createdByAgentId ? "paperclip" : null;
}

function withResults(paths: Proposal["paths"], checked: Proposal["paths"]): Proposal["paths"] {
  const results = new Map(checked.map(({ path, result }) => [path, result]));
  return paths.map((named) => ({ ...named, result: results.get(named.path) ?? "unasked" }));
}

function agentName({ agents }: ProposalFacts, agentId: string | null): string {
  return agents.find(({ id }) => id === agentId)?.name ?? "An agent";
}

/** The first run or checkout since then: by one agent, or without `by` by any. */
function firstStart({ history, runs }: ProposalFacts, since: Date, by?: string | null): Date | null {
  const starts = [...runs, ...history.checkouts.map(({ at, agentId }) => ({ agentId, startedAt: at }))]
    .filter(({ agentId }) => by === undefined || agentId === by)
    .flatMap(({ startedAt }) => (startedAt && startedAt >= since ? [startedAt.getTime()] : []));
  return starts.length > 0 ? new Date(Math.min(...starts)) : null;
}

function skipIn({ skip: known, pendingChange }: Proposal, facts: ProposalFacts): Skip | null {
  const { history, issue } = facts;
  if (!history.skip) return null;
  const { round, agentId, personMoved } = history.skip;
  const isOwnReturn =
    pendingChange?.kind === "return" &&
    hasComment(history, { kind: "return", userId: pendingChange.userId, round: round + 1 });
  const returnedBy = isOwnReturn
    ? (pendingChange.userId ?? "kiki")
    : known?.round === round && known.returnedBy;
  return {
    round,
    agentName: agentName(facts, agentId),
    workBegan: firstStart(facts, history.roundBeganAt) !== null || issue.status === "done",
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

function isResultDue(before: Proposal, { place, status, verdict, doneAt }: Proposal): boolean {
  if (place !== "card" || !isClosed(status) || (status === "cancelled" && verdict !== "approved"))
    return false;
  const isDoneAgain = before.doneAt !== null && doneAt !== null && doneAt > before.doneAt;
  return before.resultDue || before.status !== status || isDoneAgain;
}

function buttonsOnlyOf(before: Proposal, after: Proposal, isEdited: boolean): ButtonsOnly | null {
  if (before.place !== "card") return null;
  if (isEdited) return "text_changed";
  // Within a round, only a restore of Paperclip takes a decision away. Its reaction is still on the card.
  if (before.verdict && !after.verdict && after.round <= before.round) return "restored";
  return after.round !== before.round || before.gone ? "reopened" : before.buttonsOnly;
}
