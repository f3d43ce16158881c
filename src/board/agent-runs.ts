import { DAY, later } from "../base/time.ts";
import type { CompanyContext, Memory } from "../context.ts";
import type { Agent } from "../paperclip/agents.ts";
import { isLive, type ListedRun, listLatestRuns } from "../paperclip/runs.ts";

// Paperclip's list of runs has no filter by time and defeats ETags, so it is never polled. An agent's row
// tells when its list is worth reading.

/** What the last reading gave, and how the agent's row looked then. */
interface SeenRuns {
  mark: string;
  runs: ListedRun[];
}

type Scope = Pick<CompanyContext, "paperclip" | "now" | "memory"> & { company: { id: string } };

/** By agent, for each company that this process serves. */
const SEEN = new WeakMap<Memory, Map<string, SeenRuns>>();

/** Usually enough to reach back to what is known. */
const FEW = 5;
export const MOST_RUNS = 100;

/** An agent's latest run and those of the last day, newest first and at most `MOST_RUNS`. */
export async function agentRuns(scope: Scope, agent: Agent): Promise<ListedRun[]> {
  const byAgent = SEEN.get(scope.memory) ?? new Map<string, SeenRuns>();
  SEEN.set(scope.memory, byAgent);
  const seen = byAgent.get(agent.id);
  const mark = [agent.lastHeartbeatAt, agent.status, agent.spentMonthlyCents].join();
  const runs = seen?.mark === mark ? seen.runs : await readOn(scope, agent.id, seen?.runs);
  const dayAgo = later(scope.now(), -DAY);
  const kept = runs.filter((run, index) => index === 0 || isLive(run) || run.createdAt > dayAgo);
  byAgent.set(agent.id, { mark, runs: kept });
  return kept;
}

async function readOn(scope: Scope, agentId: string, known: ListedRun[] = []): Promise<ListedRun[]> {
  const list = (limit: number): Promise<ListedRun[]> =>
    listLatestRuns(scope.paperclip, scope.company.id, { agentId, limit, withUsage: true });
  const latest = await list(FEW);
  const last = latest.at(-1);
  if (!last || latest.length < FEW) return latest;
  if (known.length === 0 && last.createdAt < later(scope.now(), -DAY)) return latest;
  const place = known.findIndex(({ id }) => id === last.id);
  const older = known.slice(place + 1);
  return place >= 0 && older.every(({ finishedAt }) => finishedAt)
    ? [...latest, ...older].slice(0, MOST_RUNS)
    : list(MOST_RUNS);
}
