import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { type ListedWatch, makeDue, recheckAll, saveListed, saveUnwatched } from "../../db/reaper/due.ts";
import { saveClosedAs } from "../../db/reaper/stalls.ts";
import { later, MINUTE, SECOND } from "../clock.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import type { CompanyContext } from "../context.ts";
import { listAgents, unavailability } from "../paperclip/agents.ts";
import { priorityRank } from "../paperclip/issues.ts";
import {
  isClosed,
  type ListedIssue,
  walkChangedIssues,
  walkOpenIssues,
} from "../paperclip/watched-issues.ts";
import { giveWay } from "../right-of-way.ts";
import { isWatched } from "./facts.ts";

const STATE = "reaper-cursor";
/** A write can commit this long after the time that it stamps. */
const OVERLAP = 5 * SECOND;
/** Time for Paperclip's follow-up runs to end, after which a question would be there to list. */
const AFTER_A_RUN = 2 * MINUTE;

const cursorSchema = z.object({
  since: z.coerce.date().optional(),
  newest: z.coerce.date().optional(),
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
  const cursor = await readState(ctx, STATE, cursorSchema);
  const listed = await listAgents(paperclip, company.id);
  const agents = Object.fromEntries(listed.map((agent) => [agent.id, unavailability(agent) ?? "able"]));
  const policy = JSON.stringify(company.reaper);

  let newest = cursor?.newest;
  let total = 0;
  const isFirst = !cursor?.since;
  const pages = cursor?.since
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

  if (cursor) {
    const ids = Object.keys({ ...cursor.agents, ...agents });
    await makeDue(
      ctx,
      ids.filter((id) => (cursor.agents[id] ?? "able") !== (agents[id] ?? "terminated")),
      began,
    );
    if (cursor.policy !== policy) await recheckAll(ctx, began);
  }
  // Once the overlap has passed, the newest issue is not sent again. Paperclip's times are finer than ours.
  const since = newest && new Date(Math.min(Number(newest) + 1, Number(began) - OVERLAP));
  const next = { since, newest, agents, policy };
  if (JSON.stringify(next) !== JSON.stringify(cursor)) await writeState(ctx, STATE, next);
  return isFirst ? total : 0;
}

async function savePage(
  ctx: CompanyContext,
  issues: ListedIssue[],
  watched: ListedWatch[],
  isFirst: boolean,
): Promise<void> {
  await giveWay();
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
  return (await readState(ctx, STATE, cursorSchema)) !== undefined;
}
