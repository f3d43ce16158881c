import { earliest } from "../base/time.ts";
import type { Agent } from "../paperclip/agents.ts";
import type { Routine } from "../paperclip/routines.ts";
import type { Stall } from "../reaper/causes.ts";
import type { Halt } from "../reaper/halt.ts";
import { TIMER_NOTICE } from "../reaper/stall-notices.ts";
import {
  type Failure,
  isOverBudget,
  judgeRoutine,
  overdueSince,
  type RoutineFacts,
  rootOf,
  type Setting,
} from "./judge.ts";
import type { RoutinesState, Spell } from "./state.ts";
import { endedRuns, isAtRest, isSure, judgeTimer, STOPPED, type TimerFacts } from "./timers.ts";

// The one decision about a company's routines and timers. It looks for a root in Paperclip itself first.

export const ROUTINE_NOTICE = "routine:";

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
  const awaitsPaperclip = (id: string): boolean => halt !== undefined && overdue.has(id);
  const plan: Plan = {
    halt,
    halted: {
      routines: facts.routines.map(({ routine }) => routine).filter(({ id }) => awaitsPaperclip(id)),
      agents: timers.map(({ agent }) => agent).filter(({ id }) => awaitsPaperclip(id)),
    },
    ...{ routines: [], timers: [], endings: [] },
    state: { spells: {}, clearedAt: lastHalt && !halt ? now : setting.clearedAt, routines: [] },
  };

  for (const one of facts.routines) {
    const { routine } = one;
    const { id, projectId, assigneeAgentId } = routine;
    const known = awaitsPaperclip(id) && before.spells[id]?.wasOverdue ? undefined : before.spells[id];
    // Firings pile up during a halt, through no fault of theirs.
    const against = halt && halt.why !== "scheduler" ? { ...setting, clearedAt: now } : setting;
    const verdict = judgeRoutine(one, against, known, awaitsPaperclip(id));
    plan.state.routines.push({ projectId, is: awaitsPaperclip(id) ? "failing" : verdict.is });
    if (verdict.is !== "failing") {
      if (known) plan.endings.push({ key: known.key, name: routine.title, words: verdict.words });
      continue;
    }
    const { failure } = verdict;
    const spell = {
      key: known?.key ?? ROUTINE_NOTICE + rootOf(routine, failure, setting.company),
      since: known?.since ?? failure.at,
      failedAt: failure.kind === "doomed" || failure.kind === "never" ? known?.failedAt : failure.at,
      wasOverdue: known ? known.wasOverdue : overdue.has(id),
    };
    const isHeld = isOverBudget(routine, setting.company) || facts.resting.has(assigneeAgentId ?? "");
    plan.state.spells[id] = spell;
    plan.routines.push({ ...one, failure, spell, isHeld });
  }

  for (const timer of timers) {
    const { agent, stall } = timer;
    const known = before.spells[agent.id];
    if (awaitsPaperclip(agent.id)) continue;
    const isTold = stall && (setting.told.has(`stall:${stall.root}`) || setting.told.has(agent.id));
    if (!stall || isTold || facts.resting.has(agent.id)) {
      const words = isTold
        ? "This goes on in the message about its issues."
        : endOfTimer(timer, setting, stall);
      if (known) plan.endings.push({ key: known.key, name: agent.name, words });
      continue;
    }
    const since = known?.since ?? (stall.kind === STOPPED.runless ? now : stall.since);
    const spell = { key: TIMER_NOTICE + stall.root, since, wasOverdue: overdue.has(agent.id) };
    plan.state.spells[agent.id] = spell;
    if (isSure(stall, since, setting)) plan.timers.push({ agent, stall, spell });
  }
  return plan;
}

function endOfTimer({ agent, runs }: TimerFacts, setting: Setting, stall?: Stall): string {
  if (stall || isAtRest(agent, setting)) return "It is paused or snoozed.";
  return endedRuns(runs)[0]?.status === "succeeded" && agent.status !== "running"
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
