import type { Proposal } from "../../../db/proposals.ts";
import type { ButtonsOnly, Skip } from "../../../db/schema/proposals.ts";
import { readText } from "../checks/read-text.ts";
import { isOver } from "../stage.ts";
import type { Facts } from "./facts.ts";

/** The proposal as Paperclip shows it now. Its intent is left as it was. */
export function observe(before: Proposal, facts: Facts): Proposal {
  const { issue, story } = facts;
  const { decision } = story;
  const text = readText(issue);
  const isEdited = text.textHash !== before.textHash;
  const isSameRound = story.round === before.round;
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
    round: story.round,
    verdict: decision?.verdict ?? null,
    decidedAt: decision?.at ?? null,
    // What Kiki knew comes first: the comment may have been deleted, and holds the reason less exactly.
    decidedBy: (isSameDecision ? before.decidedBy : null) ?? decision?.userId ?? null,
    reason: (isSameDecision ? before.reason : null) ?? decision?.reason ?? null,
    editedSinceDecision: decision?.editedSince ?? false,
    skip: skipIn(facts),
    assignedBy: isSameRound && isSameAgent ? before.assignedBy : null,
    assignedAt: story.assignedAt ?? null,
    startedAt: firstStart(facts, issue.assigneeAgentId),
    doneAt: story.doneAt ?? null,
    remindedUnassigned: before.remindedUnassigned && isSameRound,
  };
  return { ...after, place: placeOf(after, isEdited), buttonsOnly: buttonsOnlyOf(before, after, isEdited) };
}

function agentName({ agents }: Facts, agentId: string | null): string {
  return agents.find(({ id }) => id === agentId)?.name ?? "An agent";
}

/** When work began in this round: by one agent, or with `undefined` by any. */
function firstStart({ story, runs }: Facts, by: string | null | undefined): Date | null {
  const starts = [...runs, ...story.checkouts.map(({ at, agentId }) => ({ agentId, startedAt: at }))]
    .filter(({ agentId }) => by === undefined || agentId === by)
    .flatMap(({ startedAt }) => (startedAt && startedAt >= story.roundBeganAt ? [startedAt.getTime()] : []));
  return starts.length > 0 ? new Date(Math.min(...starts)) : null;
}

function skipIn(facts: Facts): Skip | null {
  if (!facts.story.skip) return null;
  const { round, agentId, personMoved, returnedBy } = facts.story.skip;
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
