import { money, plural } from "../base/text.ts";
import { HOUR, later } from "../base/time.ts";
import { agentRuns } from "../board/agent-runs.ts";
import type { BoardIssue } from "../board/board.ts";
import type { Agent } from "../paperclip/agents.ts";
import { readRow } from "../paperclip/board-rows.ts";
import { readOwnCost } from "../paperclip/costs.ts";
import { agentOf, markPassed, type Survey, standingIds, type Waste } from "./waste.ts";

// Paperclip lists no spend by issue. So an issue's is read only when its agent's has moved.

/** Of an agent's open issues, when no run accounts for what it has spent. */
const MOST_GUESSED = 10;

export async function findCostlyIssues(survey: Survey): Promise<Waste[]> {
  const { company, board, seen, paperclip } = survey;
  if (!company.spend.warnPerIssue) return [];
  const limit = Math.round(100 * company.spend.warnPerIssue);
  async function read(issueId: string): Promise<void> {
    const cost = await readOwnCost(paperclip, issueId);
    const since = seen.costs.get(issueId)?.since ?? survey.now();
    if (cost && cost.cents >= limit) seen.costs.set(issueId, { ...cost, since });
    else seen.costs.delete(issueId);
  }
  for (const issueId of standingIds(survey, "costly")) if (!seen.costs.has(issueId)) await read(issueId);
  for (const agent of survey.agents) await readNewSpend(survey, agent, read);

  const found: Waste[] = [];
  for (const [id, { cents, runs, since }] of seen.costs) {
    const issue = board.get(id) ?? (await readRow(paperclip, id))?.issues[0];
    const holder = board.get(id)?.assigneeAgentId;
    if (!board.get(id)) seen.costs.delete(id);
    if (!issue || survey.agents.some((one) => one.id === holder && one.status === "paused")) continue;
    const amount = markPassed(cents, limit);
    const agent = agentOf(survey, issue.assigneeAgentId ?? "");
    found.push({
      ...{ kind: "costly", id, agent, issue, since, amount, isPastRemedy: !holder },
      summary: `it has cost ${money(cents)}`,
      story: `Paperclip has billed ${money(cents)} for it${runs > 0 ? `, over ${plural(runs, "run")}` : ""}.`,
      advice: `${agent.name} still has it. If you let it run, Kiki asks again at ${money(2 * amount)}.`,
    });
  }
  return found;
}

async function readNewSpend(
  survey: Survey,
  agent: Agent,
  read: (issueId: string) => Promise<void>,
): Promise<void> {
  const { board, seen } = survey;
  const before = seen.spent.get(agent.id);
  const cents = agent.spentMonthlyCents;
  if (cents === before?.cents) return;
  const own = cents > 0 ? board.issues().filter(({ assigneeAgentId }) => assigneeAgentId === agent.id) : [];
  const runs = before || own.length > 0 ? await agentRuns(survey, agent) : [];
  const billed = runs.filter(({ costUsd }) => costUsd > 0);
  const fresh = billed.filter(({ id }) => !before?.runIds.includes(id));
  const hourAgo = later(survey.now(), -HOUR);
  const issueIds = fresh.flatMap(({ contextSnapshot, finishedAt }) => {
    const issueId = contextSnapshot?.issueId;
    return issueId && (board.get(issueId) || (finishedAt && finishedAt > hourAgo)) ? issueId : [];
  });
  const explained = fresh.reduce((sum, { costUsd }) => sum + Math.round(100 * costUsd), 0);
  if (explained !== cents - (before?.cents ?? 0) || !before)
    issueIds.push(
      ...own
        .sort(byLikelihood)
        .slice(0, MOST_GUESSED)
        .map(({ id }) => id),
    );
  for (const issueId of new Set(issueIds)) await read(issueId);
  seen.spent.set(agent.id, { cents, runIds: billed.map(({ id }) => id) });
}

function byLikelihood(a: BoardIssue, b: BoardIssue): number {
  return (
    Number(a.status === "todo") - Number(b.status === "todo") || Number(b.updatedAt) - Number(a.updatedAt)
  );
}
