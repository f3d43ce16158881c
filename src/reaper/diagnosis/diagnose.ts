import type { Cause } from "../../../db/schema/reaper.ts";
import { HOUR, later, SECOND } from "../../base/time.ts";
import type { ReaperPolicy } from "../../config/reaper-settings.ts";
import { type Unavailability, unavailability } from "../../paperclip/agents.ts";
import { isLive } from "../../paperclip/runs.ts";
import type { Facts } from "../facts.ts";
import { agentEvidence, heldEvidence, loopEvidence, silenceEvidence } from "./evidence.ts";
import { type History, latest } from "./history.ts";
import { type NoStall, noStall } from "./no-stall.ts";

export interface Rules extends Pick<ReaperPolicy, "silentAfter" | "hungAfter" | "ignoreLabel"> {
  snoozedUntil?: Date;
  /** Someone wants it run again now, without waiting out the silence. */
  retryAsked?: boolean;
  wasLooping?: boolean;
}

export interface Stall {
  kind: "stall";
  cause: Cause;
  since: Date;
  /** Plain text, and the same for as long as the facts are. */
  evidence: string;
  /** The run that hangs or crashed. */
  runId?: string;
  unavailable?: Unavailability;
}

/** It may be a stall at `until`. `quiet` has no live run. */
type Moving = { kind: "running" | "quiet"; evidence: string; until: Date };

export type Diagnosis = NoStall | Moving | Stall;

const LOOP_RUNS = 20;
const LOOP_WINDOW = 6 * HOUR;

/** The first that fits names the cause. */
export function diagnose(facts: Facts, history: History, rules: Rules, now: Date): Diagnosis {
  const found =
    noStall(facts, history, rules, now) ??
    agentUnavailable(facts, history, rules, now) ??
    held(facts, history, rules, now);
  if (found) return found;
  const live = liveRun(facts, history, rules, now);
  if (live?.kind === "stall") return live;
  return looping(history, rules, now) ?? live ?? silence(facts, history, rules, now);
}

function agentUnavailable(
  facts: Facts,
  history: History,
  rules: Rules,
  now: Date,
): Stall | Moving | undefined {
  const unavailable = facts.agent ? unavailability(facts.agent) : "terminated";
  if (!unavailable) return undefined;
  const since = history.lastSignal.at;
  if (unavailable === "wakes_off") {
    // Its timer can still start runs, though Kiki cannot.
    if (history.runs.some(isLive)) return undefined;
    const { enabled, intervalSec } = facts.agent?.runtimeConfig?.heartbeat ?? {};
    const until = later(since, Number(intervalSec) * SECOND + rules.silentAfter);
    if (enabled === true && now < until)
      return { kind: "quiet", evidence: "Its agent works on a timer.", until };
  }
  return {
    kind: "stall",
    cause: "agent_unavailable",
    since,
    unavailable,
    evidence: agentEvidence(facts, unavailable),
  };
}

function held(
  facts: Facts,
  { runs, lastSignal }: History,
  rules: Rules,
  now: Date,
): Stall | Moving | undefined {
  const blocker = facts.issue.executionBlocker;
  if (!blocker) return undefined;
  const since = runs.find(({ runId }) => runId === blocker.runId)?.finishedAt ?? lastSignal.at;
  if (!blocker.recoveryActionId) {
    if (runs.some(isLive)) return undefined;
    if (now < later(since, rules.silentAfter))
      return {
        kind: "quiet",
        evidence: "Paperclip is waiting for its last run's process to end.",
        until: now,
      };
  }
  return {
    kind: "stall",
    cause: "held",
    since,
    runId: blocker.runId ?? undefined,
    evidence: heldEvidence(facts),
  };
}

function liveRun(
  { outputs }: Facts,
  { runs }: History,
  { hungAfter }: Rules,
  now: Date,
): Stall | Moving | undefined {
  const live = runs.filter(isLive);
  const [first] = live;
  if (!first) return undefined;
  const running = live.some(({ status }) => status === "running");
  const { runId, at: since } =
    outputs.length > 0 ? latest(outputs) : { runId: first.runId, at: first.createdAt };
  const until = later(since, hungAfter);
  if (now < until)
    return {
      kind: "running",
      evidence: running ? "A run is working on it." : "Its run waits its turn.",
      until,
    };
  const stall = { kind: "stall", since, runId } as const;
  if (running)
    return { ...stall, cause: "hung", evidence: "Its run is live, but has stopped printing output." };
  if (outputs.length === 0)
    return { ...stall, cause: "hung", evidence: "Its run is queued behind nothing, and has not started." };
  return {
    ...stall,
    cause: "queued",
    since: first.createdAt,
    evidence: "Its run waits behind a hung run of the same agent.",
  };
}

function looping({ runs, lastWork }: History, { wasLooping }: Rules, now: Date): Stall | undefined {
  const from = new Date(Math.max(Number(lastWork), Number(later(now, -LOOP_WINDOW))));
  const idle = runs.filter(
    (run) => run.attempt === undefined && run.startedAt && run.finishedAt && run.createdAt > from,
  );
  // A loop that hovers around the threshold is one stall, not many.
  if (!idle[0] || idle.length < (wasLooping ? LOOP_RUNS / 2 : LOOP_RUNS)) return undefined;
  return { kind: "stall", cause: "looping", since: idle[0].createdAt, evidence: loopEvidence(idle) };
}

function silence(facts: Facts, history: History, rules: Rules, now: Date): Stall | Moving {
  const cause = facts.issue.status === "blocked" ? "parked" : "silent";
  const { at } = history.lastSignal;
  const since = cause === "parked" && history.stage.since > at ? history.stage.since : at;
  const until = later(since, rules.silentAfter);
  const evidence = silenceEvidence(facts, history);
  return now < until && !rules.retryAsked
    ? { kind: "quiet", evidence, until }
    : { kind: "stall", cause, since, evidence };
}
