import { elapsed, later, latest } from "../base/time.ts";
import { type Agent, skipsIdleRuns, timerInterval, unavailability } from "../paperclip/agents.ts";
import type { FailedRun } from "../paperclip/run-output.ts";
import { hasFailed, isLive, type ListedRun } from "../paperclip/runs.ts";
import { CAUSES, type Stall } from "../reaper/causes.ts";
import { agentName, causeOf, crashRoot, rootOfRefusal } from "../reaper/symptoms.ts";
import { graceOf, isPast, type Setting } from "./judge.ts";

// Judges an agent's timer by its outcome, in the reaper's own causes.

export interface TimerFacts {
  agent: Agent;
  /** Newest first. */
  runs: ListedRun[];
  /** How the last of them to end failed, if it did. */
  ending?: FailedRun;
  /** It has had the runs or the spend that a person allows it in a day. */
  isCapped: boolean;
}

/** The `kind` of a stall whose cause is `silent`. Paperclip has not beaten the timer, or has and made no run. */
export const STOPPED = { overdue: "overdue", runless: "runless" } as const;

const CRASHES_IN_A_ROW = 3;

export function endedRuns(runs: ListedRun[]): ListedRun[] {
  return runs.filter((run) => hasFailed(run) || run.status === "succeeded");
}

/** An agent that has never run has no beat, and its first is due after it was made. */
function nextBeat(agent: Agent, now: Date): Date {
  return later(new Date(agent.lastHeartbeatAt ?? agent.updatedAt ?? now), timerInterval(agent) ?? 0);
}

/** To pause an agent is how a person stops its timer. A budget and a hire have notices of their own. */
export function isAtRest(agent: Agent, { company }: Pick<Setting, "company">): boolean {
  const why = unavailability(agent);
  const isByHand = why === "paused" && (agent.pauseReason ?? "manual") === "manual";
  return Boolean(company.pause) || isByHand || why === "over_budget" || why === "unapproved";
}

export function judgeTimer(facts: TimerFacts, setting: Setting): Stall | undefined {
  const { agent } = facts;
  if (isAtRest(agent, setting)) return undefined;
  const stall = (cause: Stall["cause"], since: Date, more: Partial<Stall>): Stall => ({
    ...{ cause, since, root: `idle:${agent.id}`, agent: agentName(facts), agentId: agent.id },
    ...{ said: [], barred: [], ...more },
  });
  const due = nextBeat(agent, setting.now);
  const why = unavailability(agent);
  const cannotRun = why !== undefined && why !== "wakes_off";
  if (cannotRun && isPast(due, setting)) {
    const root = `agent:${agent.orgChainHealth?.firstInvalidAncestor?.id ?? agent.id}`;
    return stall("agent_unavailable", due, { kind: why, root });
  }
  // After a change to the agent, or a halt, Paperclip gets its time anew.
  if (isPast(latest(due, new Date(agent.updatedAt ?? due), setting.clearedAt ?? due), setting))
    return stall("silent", due, { kind: STOPPED.overdue });
  const failing = failingRuns(facts, setting);
  if (failing) return stall(failing.cause, failing.since, failing);
  const beatAt = beatWithoutRun(facts);
  return beatAt && stall("silent", beatAt, { kind: STOPPED.runless });
}

function failingRuns(
  { agent, runs, ending }: TimerFacts,
  { policy, now }: Setting,
): (Pick<Stall, "cause" | "since"> & Partial<Stall>) | undefined {
  const ended = endedRuns(runs);
  const worked = ended.findIndex((run) => !hasFailed(run));
  // The reaper has the runs that were for an issue.
  const failed = ended
    .slice(0, worked < 0 ? undefined : worked)
    .filter((run) => !run.contextSnapshot?.issueId);
  const first = failed.at(-1);
  if (!first || !ending) return undefined;
  const since = first.finishedAt ?? first.createdAt;
  const { faults, error, resetsAt: until } = ending;
  const found = causeOf(faults);
  const cause = found === "too_long" ? "crashing" : found;
  const mayPass = cause === "outage" || (until && elapsed(since, until) <= policy.hungAfter);
  // One refusal can be a token that was being renewed.
  const enough = mayPass ? Infinity : cause === "crashing" ? CRASHES_IN_A_ROW : 2;
  const patience = mayPass ? policy.hungAfter : Math.max(policy.silentAfter, graceOf(policy));
  if (failed.length < enough && elapsed(since, now) < patience) return undefined;
  const root =
    CAUSES[cause].kiki === "nudges"
      ? (crashRoot(error) ?? `idle:${agent.id}`)
      : rootOfRefusal(ending, cause, agent);
  return {
    cause,
    since,
    root,
    faults,
    until,
    kind: faults[0],
    runs: failed.length,
    said: error ? [error] : [],
  };
}

function beatWithoutRun({ agent, runs, isCapped }: TimerFacts): Date | undefined {
  if (!agent.lastHeartbeatAt || isCapped || skipsIdleRuns(agent) || runs.some(isLive)) return undefined;
  const beatAt = new Date(agent.lastHeartbeatAt);
  // Paperclip notes a run's end there too, and late if it is busy. A beat comes a whole interval after that.
  const notedWithin = (timerInterval(agent) ?? 0) / 2;
  const hasRun = runs.some((run) => elapsed(run.finishedAt ?? run.createdAt, beatAt) <= notedWithin);
  return hasRun ? undefined : beatAt;
}

/** A beat is noted a moment before its run is made, so `since` is when Kiki first saw that there was none. */
export function isSure({ kind }: Stall, since: Date, setting: Setting): boolean {
  return kind !== STOPPED.runless || isPast(since, setting);
}
