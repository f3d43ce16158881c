import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { type ListedWatch, makeDue, recheckAll, saveListed, saveUnwatched } from "../../db/reaper/due.ts";
import { saveClosedAs } from "../../db/reaper/stalls.ts";
import { nextTurn } from "../base/event-loop.ts";
import { later, MINUTE } from "../base/time.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import type { CompanyContext } from "../context.ts";
import { listAgents, unavailability } from "../paperclip/agents.ts";
import { advance, cursorFrom, cursorSchema } from "../paperclip/change-cursor.ts";
import { isClosed, priorityRank } from "../paperclip/issues.ts";
import { type ListedIssue, walkChangedIssues, walkOpenIssues } from "../paperclip/watched-issues.ts";
import { isWatched } from "./facts.ts";

const STATE = "reaper-cursor";
/** Time for Paperclip's follow-up runs to end, after which a question would be there to list. */
const AFTER_A_RUN = 2 * MINUTE;

/** It has no `since` until a walk of the whole board has found an issue. */
const stateSchema = cursorSchema.partial().extend({
  /** Whether each agent can run, or why not. */
  agents: z.record(z.string(), z.string()),
  policy: z.string(),
});

/**
 * Learns what changed in Paperclip, and so what falls due when. Two requests if nothing did.
 * Returns how many issues a first walk of the whole board listed.
 */
export async function syncWatches(ctx: CompanyContext): Promise<number> {
  const { paperclip, company } = ctx;
  const began = ctx.now();
  const state = await readState(ctx, STATE, stateSchema);
  const listed = await listAgents(paperclip, company.id);
  const agents = Object.fromEntries(listed.map((agent) => [agent.id, unavailability(agent) ?? "able"]));
  const policy = JSON.stringify(company.reaper);

  const cursor = state?.since && { since: state.since, candidate: state.candidate };
  const isFirst = !cursor;
  let newest: Date | undefined;
  let total = 0;
  const pages = cursor
    ? walkChangedIssues(paperclip, company.id, cursor.since)
    : walkOpenIssues(paperclip, company.id);
  for await (const issues of pages) {
    for (const { updatedAt } of issues) if (!newest || updatedAt > newest) newest = updatedAt;
    total += issues.length;
    const watched = issues
      .filter(isWatched)
      .map((issue) => watchOf(issue, { agents, isFirst }, company.reaper, began));
    await savePage(ctx, issues, watched, isFirst);
  }

  if (state) {
    const ids = Object.keys({ ...state.agents, ...agents });
    await makeDue(
      ctx,
      ids.filter((id) => (state.agents[id] ?? "able") !== (agents[id] ?? "terminated")),
      began,
    );
    if (state.policy !== policy) await recheckAll(ctx, began);
  }
  const moved = cursor
    ? advance(cursor, { beganAt: began, endedAt: ctx.now(), newest })
    : newest && cursorFrom(began, newest);
  const next = { ...moved, agents, policy };
  if (JSON.stringify(next) !== JSON.stringify(state)) await writeState(ctx, STATE, next);
  return isFirst ? total : 0;
}

async function savePage(
  ctx: CompanyContext,
  issues: ListedIssue[],
  watched: ListedWatch[],
  isFirst: boolean,
): Promise<void> {
  await nextTurn();
  await saveListed(ctx, watched, ctx.now());
  if (isFirst) return;
  const ids = (fits: (issue: ListedIssue) => boolean): string[] => issues.filter(fits).map(({ id }) => id);
  await saveUnwatched(
    ctx,
    ids((issue) => !isWatched(issue)),
    ctx.now(),
  );
  for (const closedAs of ["done", "cancelled", null]) {
    await saveClosedAs(
      ctx,
      ids(({ status }) => (isClosed(status) ? status : null) === closedAs),
      closedAs,
    );
  }
}

/** The earliest that an issue can need anything, by its row in a list alone. */
function watchOf(
  issue: ListedIssue,
  { agents, isFirst }: { agents: Record<string, string>; isFirst: boolean },
  { silentAfter, hungAfter, stageWarnAfter }: ReaperPolicy,
  now: Date,
): ListedWatch {
  const { id: issueId, status, updatedAt, activeRun } = issue;
  const agentId = issue.assigneeAgentId ?? "";
  const mayNeedPerson =
    status === "blocked" || issue.activeRecoveryAction !== null || agents[agentId] !== "able";
  const quiet = Math.min(silentAfter, hungAfter, stageWarnAfter);
  const rechecks = [
    status === "in_review" && now,
    isFirst && later(issue.createdAt, stageWarnAfter),
    !isFirst && status === "in_progress" && !activeRun && later(updatedAt, AFTER_A_RUN),
  ];
  return {
    issueId,
    identifier: issue.identifier,
    agentId,
    priority: priorityRank(issue.priority),
    updatedAt,
    dueAt: mayNeedPerson ? updatedAt : later(updatedAt, quiet),
    recheckAt: rechecks.find((at) => at !== false) ?? null,
  };
}

export async function hasSynced(ctx: CompanyContext): Promise<boolean> {
  return (await readState(ctx, STATE, stateSchema)) !== undefined;
}
