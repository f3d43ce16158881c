import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { saveClosedAs } from "../../db/reaper/stalls.ts";
import { type ListedWatch, makeDue, recheckAll, saveListed, saveUnwatched } from "../../db/reaper/watches.ts";
import { oneLine } from "../base/text.ts";
import { DAY, earliest, elapsed, later, MINUTE, SECOND } from "../base/time.ts";
import { type Board, type BoardIssue, isOnBoard } from "../board/board.ts";
import { takeChanges } from "../board/poll.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import type { CompanyContext } from "../context.ts";
import { unavailability } from "../paperclip/agents.ts";
import { isChat } from "../paperclip/issue-detail.ts";
import { isClosed, priorityRank } from "../paperclip/issues.ts";
import { isLive } from "../paperclip/runs.ts";
import type { Assessment } from "./assess.ts";
import { CAUSES } from "./causes.ts";
import { type CompanyFacts, readCompanyFacts } from "./facts.ts";
import { waitsForOthers } from "./next-move.ts";
import { forgetResumedAgents } from "./pause.ts";

// Reading an issue takes about ten requests. This says when each is worth that.

const STATE = "reaper-company";

const seenSchema = z.object({
  /** Why no run starts, by the id of an agent, a project or the company. */
  stops: z.record(z.string(), z.string()),
  /** Of agents and projects, so that lists need not ask Paperclip. */
  names: z.record(z.string(), z.string()),
  policy: z.string(),
});

/** Undefined until the first sweep has taken in the whole board. */
export function readLastSeen(ctx: CompanyContext): Promise<z.output<typeof seenSchema> | undefined> {
  return readState(ctx, STATE, seenSchema);
}

/** Learns what changed in Paperclip, and so what falls due when. */
export async function syncWatches(ctx: CompanyContext): Promise<{ company: CompanyFacts; changed: boolean }> {
  const policy = ctx.company.reaper;
  const before = await readLastSeen(ctx);
  // Not before the poll, which is what notices that Paperclip is down.
  let read: CompanyFacts | undefined;
  const { board, company: polled } = await takeChanges(ctx, "reaper", async (issues, latest) => {
    read ??= await readCompanyFacts(ctx.paperclip, ctx.company.id);
    const given = { board: latest, company: read, policy, now: ctx.now() };
    const readsSoon = isSmall(latest) ? "all" : before ? "touched" : "none";
    const isWatched = (issue: BoardIssue): boolean => isOnBoard(issue) && !isChat(issue);
    const ids = (fits: (issue: BoardIssue) => boolean): string[] => issues.filter(fits).map(({ id }) => id);
    const listed = issues.filter(isWatched).map((issue) => watchOfRow(issue, given, readsSoon));
    await saveListed(ctx, listed, given.now);
    await saveUnwatched(
      ctx,
      ids((issue) => !isWatched(issue)),
      given.now,
    );
    for (const closedAs of ["done", "cancelled", null])
      await saveClosedAs(
        ctx,
        ids(({ status }) => (isClosed(status) ? status : null) === closedAs),
        closedAs,
      );
  });
  const company = read ?? (await readCompanyFacts(ctx.paperclip, ctx.company.id, polled));
  ctx.memory.swept = { company, at: ctx.now() };
  await forgetResumedAgents(ctx, company.agents);
  const seen = { stops: stopsIn(company), names: namesIn(company), policy: JSON.stringify(policy) };
  if (JSON.stringify(seen) === JSON.stringify(before)) return { company, changed: read !== undefined };

  if (before) {
    const known = Object.keys({ ...before.names, ...seen.names, [company.id]: "" });
    // A terminated agent is no longer listed.
    const moved = new Set(
      known.filter(
        (id) => before.stops[id] !== seen.stops[id] || (id in before.names && !(id in seen.names)),
      ),
    );
    const inScope = board
      .issues()
      .filter(({ projectId }) => moved.has(company.id) || moved.has(projectId ?? ""));
    await makeDue(ctx, [...moved, ...inScope.map(({ id }) => id)], ctx.now());
    if (before.policy !== seen.policy) await recheckAll(ctx, ctx.now());
  }
  await writeState(ctx, STATE, seen);
  return { company, changed: true };
}

function stopsIn({ id, pause, projects, agents }: CompanyFacts): Record<string, string> {
  const stops = [
    [id, pause],
    ...projects.map((project) => [project.id, project.pausedAt && (project.pauseReason ?? "manual")]),
    ...agents.map((agent) => [agent.id, unavailability(agent)]),
  ];
  return Object.fromEntries(stops.filter(([, reason]) => reason).sort());
}

export function namesIn({ projects, agents }: CompanyFacts): Record<string, string> {
  return Object.fromEntries([...projects, ...agents].map(({ id, name }) => [id, oneLine(name, 80)]).sort());
}

export interface RowContext {
  board: Board;
  company: CompanyFacts;
  policy: ReaperPolicy;
  now: Date;
}

/** Small enough to read each issue before anything falls due, so that it can be said to be moving. */
export function isSmall(board: Board): boolean {
  return board.size <= 50;
}

/** The earliest that an issue can need anything, by its row in a list alone. */
export function watchOfRow(
  issue: BoardIssue,
  { board, company, policy, now }: RowContext,
  readsSoon: "all" | "touched" | "none" = "touched",
): ListedWatch {
  const { id: issueId, identifier, status, updatedAt, assigneeAgentId } = issue;
  const agent = company.agents.find(({ id }) => id === assigneeAgentId);
  const showsTrouble =
    (status === "blocked" && !waitsForOthers(board, issue)) ||
    issue.activeRecoveryAction !== null ||
    issue.reviewAttention?.state === "stalled";
  const isDeadEnd = board.blockersOf(issueId).some(({ id }) => !board.get(id));
  const agentFails =
    assigneeAgentId !== null && (!agent || agent.status === "error" || unavailability(agent));
  // A quick agent can take a new issue and give it up again within its first second.
  const isUntouched = elapsed(issue.createdAt, updatedAt) < (assigneeAgentId ? SECOND : SECOND / 20);
  const quiet = Math.min(policy.silentAfter, policy.hungAfter, policy.stageWarnAfter);
  // Without an agent, only its past can hold what its row does not say.
  const mayStallAt =
    assigneeAgentId || (!issue.assigneeUserId && !isUntouched) ? later(updatedAt, quiet) : null;
  // By then Paperclip's follow-up runs have ended, or a loop has begun to show.
  const settled = later(now, Math.min(2 * MINUTE, quiet / 2));
  const isReadSoon = readsSoon === "all" ? mayStallAt !== null : readsSoon === "touched" && !isUntouched;
  return {
    ...{ issueId, identifier, agentId: assigneeAgentId ?? "", priority: priorityRank(issue.priority) },
    rank: showsTrouble || isDeadEnd ? 0 : agentFails || issue.activeRun ? 1 : 2,
    dueAt: showsTrouble || agentFails ? updatedAt : mayStallAt,
    recheckAt: status === "in_review" ? now : isReadSoon ? settled : null,
  };
}

/** When something may be due on an issue that has just been read. */
export function nextReading(
  { step, reading, history }: Assessment,
  policy: ReaperPolicy,
  now: Date,
): Date | null {
  const { move, open, unnoticedSince } = reading;
  const soon = later(now, Math.min(MINUTE, policy.every, policy.silentAfter));
  // The cost of a nudge is known only when its run ends.
  if (move.whose === "aside" && move.why === "closed") return history.runs.some(isLive) ? soon : null;
  if (move.whose === "person") return unnoticedSince ? later(unnoticedSince, policy.silentAfter) : null;
  const until = step.kind === "wait" ? step.until : move.whose === "nobody" ? move.stall.until : undefined;
  if (move.whose !== "agent" || !move.running)
    return until && (until > now || step.kind === "wait") ? until : null;
  // Should the run end unnoticed, the silence begins.
  const ended = open && reading.trial === "open" ? soon : later(now, policy.silentAfter);
  return earliest(until ?? ended, ended);
}

/** No list shows a document, a lifted hold or a decided approval, so what rests is read now and then. */
export function nextRecheck(
  { facts, reading, step, warnAt }: Assessment,
  policy: ReaperPolicy,
  now: Date,
): Date | null {
  const { move } = reading;
  const { silentAfter } = policy;
  const waits = {
    agent: Infinity,
    clock: DAY,
    issue: DAY,
    aside: facts.waits.subtreePaused || facts.budgetStop ? silentAfter : DAY,
    person: facts.waits.approval || facts.budgetStop ? silentAfter : 4 * silentAfter,
    nobody:
      move.whose === "nobody" && step.kind !== "list" ? CAUSES[move.stall.cause].lookAgain(silentAfter) : DAY,
  };
  const wait = Math.min(
    step.kind === "nudge" ? Infinity : waits[move.whose],
    warnAt && warnAt > now ? elapsed(now, warnAt) : Infinity,
  );
  return Number.isFinite(wait) ? later(now, wait) : null;
}
