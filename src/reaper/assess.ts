import type { Alert } from "../../db/reaper/alerts.ts";
import type { Attempt } from "../../db/reaper/attempts.ts";
import type { Mark } from "../../db/reaper/marks.ts";
import type { StallRecord } from "../../db/reaper/stalls.ts";
import type { Watch } from "../../db/reaper/watches.ts";
import type { Cause, Finding } from "../../db/schema/reaper.ts";
import { oneLine } from "../base/text.ts";
import { later } from "../base/time.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import { unavailability } from "../paperclip/agents.ts";
import { type Diagnosis, diagnose } from "./diagnosis/diagnose.ts";
import { type History, historyOf } from "./diagnosis/history.ts";
import type { Facts } from "./facts.ts";
import { type Count, countOf } from "./ladder/count.ts";
import { type Circumstances, isNudgeable, nextStep, type Step } from "./ladder/next-step.ts";
import { describeStep } from "./ladder/step-words.ts";
import { agentName } from "./words.ts";

/** What Kiki's database says about an issue. `kiki scan` has none of it. */
export interface Memory extends Pick<Circumstances, "paused" | "outage" | "retryAsked"> {
  attempts: Attempt[];
  marks: Mark[];
  watch?: Watch;
  stall?: StallRecord;
  alert?: Alert;
  snoozedUntil?: Date;
}

export interface Assessment {
  facts: Facts;
  memory: Memory;
  history: History;
  diagnosis: Diagnosis;
  count: Count;
  step: Step;
  /** The stall on record is over, though another may have begun. */
  stallEnded: boolean;
  /** Also set between attempts: a run that achieves nothing is a signal, but no recovery. */
  stalled?: { cause: Cause; since: Date };
  retryAsked: boolean;
  /** When its stage gets a warning, unless it has had one or is left alone. */
  warnAt?: Date;
  finding: Finding;
}

/** The whole decision about one issue, shared by the sweep, the buttons, `/kiki status` and `kiki scan`. */
export function assess(facts: Facts, memory: Memory, policy: ReaperPolicy, now: Date): Assessment {
  const { issue } = facts;
  const { watch, snoozedUntil } = memory;
  const history = historyOf(facts);
  const notes = [...memory.marks, ...facts.notes];
  const count = countOf(history, memory.attempts, notes, now);

  const sameStart = memory.stall?.startId === history.start.id;
  const agentIsBack =
    watch?.cause === "agent_unavailable" && facts.agent !== undefined && !unavailability(facts.agent);
  const retryAsked =
    Boolean(memory.retryAsked) || (sameStart && (agentIsBack || watch?.retryAs === count.nextNumber));
  const wasLooping = watch?.cause === "looping";
  const diagnosis = diagnose(facts, history, { ...policy, snoozedUntil, retryAsked, wasLooping }, now);

  // A comment is progress, but lifts no hold and ends no loop.
  const sameTrouble =
    diagnosis.kind === "stall" && !isNudgeable(diagnosis) && diagnosis.cause === watch?.cause;
  const stallEnded =
    memory.stall !== undefined && (diagnosis.kind === "unwatched" || !(sameStart || sameTrouble));
  const stall = stallEnded ? undefined : memory.stall;
  // A lead who retries one issue means it, pause or no pause.
  const paused = memory.paused && !memory.retryAsked;
  const given = { outage: memory.outage, paused, retryAsked, seenAt: stall?.seenAt };
  const step = nextStep(diagnosis, count, given, policy, now);

  const warned = notes.some(({ kind, ref }) => kind === "warned" && ref === history.stage.ref);
  const leftAlone =
    ["unwatched", "excused", "resting"].includes(diagnosis.kind) || issue.status === "blocked";
  return {
    facts,
    memory,
    history,
    diagnosis,
    count,
    step,
    stallEnded,
    stalled: stalledState(diagnosis, facts, count, stall),
    retryAsked,
    warnAt: warned || leftAlone ? undefined : later(history.stage.since, policy.stageWarnAfter),
    finding: {
      identifier: issue.identifier,
      title: oneLine(issue.title, 120),
      agentName: agentName(facts),
      evidence: diagnosis.evidence,
      next: describeStep(step, diagnosis, count, policy),
    },
  };
}

function stalledState(
  diagnosis: Diagnosis,
  { issue }: Facts,
  count: Count,
  stall?: StallRecord,
): Assessment["stalled"] {
  if (diagnosis.kind === "stall") {
    const ongoing = stall && isNudgeable(diagnosis) && count.last;
    return { cause: diagnosis.cause, since: ongoing ? stall.beganAt : diagnosis.since };
  }
  const since = stall?.beganAt ?? count.nudges[0]?.at ?? count.last?.at;
  if (diagnosis.kind !== "quiet" || !since || !(count.last || count.escalatedAt)) return undefined;
  return { cause: issue.status === "blocked" ? "parked" : "silent", since };
}
