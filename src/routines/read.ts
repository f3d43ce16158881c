import pLimit from "p-limit";
import { groupBy } from "../base/group-by.ts";
import { agentRuns } from "../board/agent-runs.ts";
import type { Board } from "../board/board.ts";
import { readHistory } from "../board/history.ts";
import type { CompanyContext } from "../context.ts";
import { type Agent, readDailyCapEnd, timerInterval } from "../paperclip/agents.ts";
import { unlessMissing } from "../paperclip/error.ts";
import type { UnreadableRow } from "../paperclip/fields.ts";
import { listFirings, listRoutines, type Routine, routineOf } from "../paperclip/routines.ts";
import { readRunEnding } from "../paperclip/run-output.ts";
import { hasFailed } from "../paperclip/runs.ts";
import type { CompanyFacts } from "../reaper/facts.ts";
import { judgeRoutine, type RoutineFacts, type Setting } from "./judge.ts";
import { endedRuns, isAtRest, judgeTimer, STOPPED, type TimerFacts } from "./timers.ts";

// Reads what the rows of routines and agents do not say, once for each change of a row. Only ever GETs.

export type Reader = Pick<CompanyContext, "paperclip" | "now" | "memory"> & { company: { id: string } };

/** What this process has last read, by the id of a routine or an agent, and how its row looked then. */
export interface SeenSchedules {
  list?: readonly Routine[];
  routines: Map<string, { mark: string } & Omit<RoutineFacts, "routine">>;
  timers: Map<string, { mark: string } & Pick<TimerFacts, "ending" | "isCapped">>;
}

const AT_ONCE = 4;

export function lastSeen({ memory }: Reader): SeenSchedules {
  memory.schedules ??= { routines: new Map(), timers: new Map() };
  return memory.schedules;
}

/** A release without routines has none. */
export async function readRoutineRows({
  paperclip,
  company,
}: Reader): Promise<{ routines: readonly Routine[]; unreadable: readonly UnreadableRow[] }> {
  return (await listRoutines(paperclip, company.id)) ?? NO_ROUTE;
}

export const NO_ROUTE = { routines: [], unreadable: [] };

/** Without those of a private project, which Paperclip does not list. */
export function visibleAmong(
  reader: Reader,
  routines: readonly Routine[],
  { projects }: CompanyFacts,
): Routine[] {
  const isOpen = ({ projectId }: Routine): boolean =>
    !projectId || projects.some(({ id }) => id === projectId);
  return routines.filter((routine) => !reader.paperclip.traits.hasPrivateTasks || isOpen(routine));
}

export interface ReadRoutine extends RoutineFacts {
  /** Its open firings, apart from the last, if they may have been overtaken since the last reading. */
  overtakenIds: string[];
}

/** `wanted` are the routines whose firings are needed however well they look. */
export function readRoutines(
  reader: Reader,
  routines: Routine[],
  { board, setting, wanted }: { board: Board; setting: Setting; wanted: ReadonlySet<string> },
): Promise<ReadRoutine[]> {
  const { paperclip } = reader;
  const seen = lastSeen(reader).routines;
  const open = groupBy(routines.length > 0 ? board.issues() : [], routineOf);
  return pLimit(AT_ONCE).map(routines, async (routine) => {
    const { id, lastRun } = routine;
    const last = lastRun?.issue;
    const older = (open.get(id) ?? []).map((issue) => issue.id).filter((issueId) => issueId !== last?.id);
    const mark = [lastRun?.id, lastRun?.status, last?.status, older.length].join();
    const known = seen.get(id);
    if (known?.mark === mark) return { ...known, routine, overtakenIds: [] };

    const byRow = { routine, firings: [], wasGivenUp: false, overtakenIds: older };
    const isDropped = last && ["cancelled", "backlog"].includes(last.status);
    if (!isDropped && older.length === 0 && !wanted.has(id) && judgeRoutine(byRow, setting).is !== "failing")
      return byRow;
    const events = isDropped ? await unlessMissing(readHistory(paperclip, last.id)) : undefined;
    const mover = events?.findLast(({ status }) => status)?.by;
    const read = {
      firings: await listFirings(paperclip, id),
      wasGivenUp: mover === "agent" || mover === "paperclip",
    };
    // The log can be a moment behind the status.
    if (!isDropped || events?.some(({ status }) => status?.to === last.status))
      seen.set(id, { mark, ...read });
    return { ...byRow, ...read };
  });
}

export function readTimers(reader: Reader, setting: Setting): Promise<TimerFacts[]> {
  const agents = setting.company.agents.filter((agent) => timerInterval(agent));
  return pLimit(AT_ONCE).map(agents, (agent) => readTimer(reader, agent, setting));
}

async function readTimer(reader: Reader, agent: Agent, setting: Setting): Promise<TimerFacts> {
  const { paperclip, company } = reader;
  const seen = lastSeen(reader).timers;
  const runs = isAtRest(agent, setting) ? [] : await agentRuns(reader, agent);
  const [last] = endedRuns(runs);
  const mark = [agent.lastHeartbeatAt, last?.id].join();
  const known = seen.get(agent.id);
  if (known?.mark === mark) return { ...known, agent, runs };

  const read =
    last &&
    hasFailed(last) &&
    (await readRunEnding(paperclip, { ...last, runId: last.id }, agent.adapterType));
  const facts = { agent, runs, ending: read && read.kind === "failed" ? read : undefined, isCapped: false };
  if (judgeTimer(facts, setting)?.kind === STOPPED.runless) {
    const beatAt = new Date(agent.lastHeartbeatAt ?? setting.now);
    facts.isCapped = (await readDailyCapEnd(paperclip, company.id, agent, beatAt)) !== undefined;
  }
  seen.set(agent.id, { mark, ending: facts.ending, isCapped: facts.isCapped });
  return facts;
}
