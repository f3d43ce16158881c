import { listAgents } from "./agents.ts";
import { type BoardIssue, boardIssueSchema } from "./board-rows.ts";
import type { Paperclip } from "./client.ts";
import { readCostsByAgent, type Usage } from "./costs.ts";
import { isChat, isPaperclipsOwn } from "./issue-detail.ts";
import { walkIssues } from "./issue-lists.ts";
import { priorityRank } from "./issues.ts";
import { hasFailed, isLive, type ListedRun, listIssuesOfRun, listLatestRuns } from "./runs.ts";

// What the agents finished, ran and spent in a period.

export interface Period {
  /** Exclusive. */
  from: Date;
  to: Date;
}

export interface AgentWork {
  name: string;
  runs: number;
  failed: number;
  /** Runs that were not started for an issue, and wrote on none. */
  withoutIssue: number;
  usage: Usage;
  /** The counts of runs are lower bounds, as Paperclip lists no more. */
  isCut: boolean;
  /** `withoutIssue` is a lower bound, as not every run was looked at. */
  isSampled: boolean;
}

/** The list has no filter by time and no second page, and without a limit it holds every run there ever was. */
const RUN_LIMITS = [100, 1000];
/** Finding out whether a run wrote on an issue takes a request. The agents share so many. */
const MOST_LOOKED_AT = 1000;

/** Highest priority first. */
export async function listFinished(
  paperclip: Paperclip,
  companyId: string,
  { from, to }: Period,
): Promise<BoardIssue[]> {
  const finished: BoardIssue[] = [];
  const filter = { status: "done", updatedSince: from.toISOString() };
  for await (const page of walkIssues(paperclip, companyId, filter, boardIssueSchema))
    finished.push(
      ...page.filter(({ completedAt }) => completedAt && completedAt > from && completedAt <= to),
    );
  return finished
    .filter((issue) => !isChat(issue) && !isPaperclipsOwn(issue))
    .sort((a, b) => priorityRank(a.priority) - priorityRank(b.priority));
}

/** Of each agent that ran or cost anything, the dearest and then the busiest first. */
export async function readAgentWork(
  paperclip: Paperclip,
  companyId: string,
  { from, to }: Period,
): Promise<AgentWork[]> {
  const costs = await readCostsByAgent(paperclip, companyId, from, to);
  const agents = await listAgents(paperclip, companyId);
  const all = await listRunsSince(paperclip, companyId, from);
  const ids = new Set([
    ...agents.map(({ id }) => id),
    ...costs.map(({ id }) => id),
    ...all.runs.map(({ agentId }) => agentId),
  ]);
  const share = Math.ceil(MOST_LOOKED_AT / ids.size);

  const work: AgentWork[] = [];
  for (const agentId of ids) {
    const { runs: listed, isCut } = all.isCut
      ? await listRunsSince(paperclip, companyId, from, { agentId })
      : all;
    const runs = listed.filter(
      (run) => run.agentId === agentId && run.startedAt && run.startedAt > from && run.startedAt <= to,
    );
    const cost = costs.find((row) => row.id === agentId);
    if (runs.length === 0 && !cost?.cents) continue;
    // A run that a timer starts names no issue, and may then pick one up.
    const unnamed = runs.filter((run) => !run.contextSnapshot?.issueId && !isLive(run));
    let withoutIssue = 0;
    for (const { id } of unnamed.slice(0, share))
      if ((await listIssuesOfRun(paperclip, id)).length === 0) withoutIssue++;
    work.push({
      name: agents.find(({ id }) => id === agentId)?.name ?? cost?.name ?? "A former agent",
      runs: runs.length,
      failed: runs.filter(hasFailed).length,
      withoutIssue,
      usage: cost ?? { cents: 0, tokens: 0 },
      isCut,
      isSampled: isCut || unnamed.length > share,
    });
  }
  return work.sort((a, b) => b.usage.cents - a.usage.cents || b.runs - a.runs);
}

export async function listRunsSince(
  paperclip: Paperclip,
  companyId: string,
  from: Date,
  query: { agentId?: string; withUsage?: boolean } = {},
): Promise<{ runs: ListedRun[]; isCut: boolean }> {
  let runs: ListedRun[] = [];
  for (const limit of RUN_LIMITS) {
    runs = await listLatestRuns(paperclip, companyId, { ...query, limit });
    if (runs.length < limit || runs.some(({ createdAt }) => createdAt <= from)) return { runs, isCut: false };
  }
  return { runs, isCut: true };
}
