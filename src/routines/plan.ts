import { earliest } from "../base/time.ts";
import type { Agent } from "../paperclip/agents.ts";
import type { Routine } from "../paperclip/routines.ts";
import type { Stall } from "../reaper/causes.ts";
import type { Halt } from "../reaper/halt.ts";
import { ROUTINE_NOTICE, TIMER_NOTICE } from "../reaper/stall-notices.ts";
import {
  type Failure,
  isInAgentsNotice,
  isOverBudget,
  isPast,
  isUnderWay,
  judgeRoutine,
  overdueSince,
  type RoutineFacts,
  rootOf,
  type Setting,
} from "./judge.ts";
import type { RoutinesState, Spell } from "./state.ts";
import { endedRuns, isAtRest, isSure, judgeTimer, STOPPED, type TimerFacts } from "./timers.ts";

// The one decision about a company's routines and timers. It looks for a root in Paperclip itself first.

/** In place of a notice's key: the routine waits for a halt to end, and then has a moment to fire. */
const CATCHING_UP = "";

export interface Facts {
  routines: RoutineFacts[];
  timers: TimerFacts[];
  drainingSince?: Date;
  /** Agents of which Paperclip was asked a run and made none, since the company's last run. */
  refused: { agentId: string; at: Date }[];
  /** Agents that a person has paused from Slack, or snoozed. */
  resting: ReadonlySet<string>;
}

export interface FailingRoutine extends RoutineFacts {
  failure: Failure;
  spell: Spell;
  /** A person knows why it cannot run, and hears of what it missed once it can. */
  isHeld: boolean;
}

export interface FailingTimer {
  agent: Agent;
  stall: Stall;
  spell: Spell;
}

export interface Plan {
  halt?: Halt;
  /** What waits for Paperclip during a halt. */
  halted: { routines: Routine[]; agents: Agent[] };
  routines: FailingRoutine[];
  timers: FailingTimer[];
  /** How the spells that are over ended, as plain text. */
  endings: { key: string; name?: string; words: string }[];
  state: RoutinesState;
}

export function planSchedules(facts: Facts, given: Setting, before: RoutinesState, lastHalt?: Halt): Plan {
  const { now } = given;
  const hasDrained = lastHalt?.why === "drain" && !facts.drainingSince;
  const setting = { ...given, clearedAt: hasDrained ? now : before.clearedAt };
  const timers = facts.timers.map((timer) => ({ ...timer, stall: judgeTimer(timer, setting) }));
  const overdue = new Map<string, Date>();
  for (const { agent, stall } of timers)
    if (stall?.kind === STOPPED.overdue) overdue.set(agent.id, stall.since);
  for (const { routine } of facts.routines) {
    const since = overdueSince(routine, setting, lastHalt?.why === "scheduler");
    if (since) overdue.set(routine.id, since);
  }
  const halt = haltOf(facts, overdue, setting, lastHalt);
  const plan: Plan = {
    ...{ halt, halted: { routines: [], agents: [] }, routines: [], timers: [], endings: [] },
    state: { spells: {}, clearedAt: lastHalt && !halt ? now : setting.clearedAt, routines: [] },
  };
  const turn = { plan, setting, before, overdue, resting: facts.resting };
  for (const routine of facts.routines) planRoutine(routine, turn);
  for (const timer of timers) planTimer(timer, turn);
  return plan;
}

interface Turn extends Pick<Facts, "resting"> {
  /** So far. */
  plan: Plan;
  setting: Setting;
  before: RoutinesState;
  /** What Paperclip's scheduler has not got round to, by the id of a routine or an agent. */
  overdue: Map<string, Date>;
}

function planRoutine(facts: RoutineFacts, { plan, setting, before, overdue, resting }: Turn): void {
  const { routine } = facts;
  const { id, projectId, assigneeAgentId } = routine;
  const { halt, state } = plan;
  const { now, company } = setting;
  const haltedAt = halt && overdue.get(id);
  const known = haltedAt && before.spells[id]?.wasOverdue ? undefined : before.spells[id];
  // Firings pile up during a halt, through no fault of theirs.
  const against = halt && halt.why !== "scheduler" ? { ...setting, clearedAt: now } : setting;
  const verdict = judgeRoutine(facts, against, known, Boolean(haltedAt));
  state.routines.push({ projectId, is: haltedAt ? "failing" : verdict.is });
  if (haltedAt) {
    plan.halted.routines.push(routine);
    state.spells[id] = { key: CATCHING_UP, since: now, failedAt: haltedAt, wasOverdue: true };
  }
  if (verdict.is !== "failing") {
    if (known) plan.endings.push({ key: known.key, name: routine.title, words: verdict.words });
    return;
  }
  const { failure } = verdict;
  if (known?.key === CATCHING_UP && (!isPast(known.since, setting) || isUnderWay(failure))) {
    state.spells[id] = known;
    return;
  }
  const own = known?.key === CATCHING_UP ? undefined : known;
  const spell = {
    key: own?.key ?? ROUTINE_NOTICE + rootOf(routine, failure, company),
    since: own?.since ?? failure.at,
    failedAt: failure.kind === "doomed" || failure.kind === "never" ? known?.failedAt : failure.at,
    wasOverdue: own ? own.wasOverdue : failure.kind === "missed" && overdue.has(id),
  };
  state.spells[id] = spell;
  const isHeld =
    isOverBudget(routine, company) ||
    resting.has(assigneeAgentId ?? "") ||
    isInAgentsNotice(routine, setting);
  plan.routines.push({ ...facts, failure, spell, isHeld });
}

function planTimer(
  timer: TimerFacts & { stall?: Stall },
  { plan, setting, before, overdue, resting }: Turn,
): void {
  const { agent, stall } = timer;
  const known = before.spells[agent.id];
  if (plan.halt && overdue.has(agent.id)) return void plan.halted.agents.push(agent);
  const isTold = stall && (setting.told.has(`stall:${stall.root}`) || setting.told.has(agent.id));
  if (!stall || isTold || resting.has(agent.id)) {
    const words = isTold
      ? "This goes on in the message about its issues."
      : endOfTimer(timer, setting, known?.since);
    if (known) plan.endings.push({ key: known.key, name: agent.name, words });
    return;
  }
  const since = known?.since ?? (stall.kind === STOPPED.runless ? setting.now : stall.since);
  const spell = { key: TIMER_NOTICE + stall.root, since };
  plan.state.spells[agent.id] = spell;
  if (isSure(stall, since, setting)) plan.timers.push({ agent, stall, spell });
}

function endOfTimer(
  { agent, runs, stall }: TimerFacts & { stall?: Stall },
  setting: Setting,
  since = setting.now,
): string {
  if (stall || isAtRest(agent, setting)) return "It is paused or snoozed.";
  const [last] = endedRuns(runs);
  return last?.status === "succeeded" && (last.finishedAt ?? last.createdAt) >= since
    ? "Its last run worked."
    : "Its timer can run again. Kiki will tell you if that fails.";
}

/** One thing that waits can be its own trouble. A halt that has begun lasts until the last of them moves. */
function haltOf(facts: Facts, overdue: Map<string, Date>, setting: Setting, last?: Halt): Halt | undefined {
  if (facts.drainingSince) return { why: "drain", since: last?.since ?? facts.drainingSince };
  const refused = facts.refused.filter(({ at }) => at > (setting.clearedAt ?? new Date(0)));
  const agentIds = new Set([
    ...refused.map(({ agentId }) => agentId),
    ...facts.timers.map(({ agent }) => agent.id).filter((id) => overdue.has(id)),
  ]);
  const enough = last ? 1 : 2;
  if (refused.length > 0 && agentIds.size >= (last?.why === "refusing" ? 1 : 2))
    return { why: "refusing", since: last?.since ?? setting.now };
  if (overdue.size < enough) return undefined;
  return { why: "scheduler", since: last?.since ?? [...overdue.values()].reduce(earliest) };
}
