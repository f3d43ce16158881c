import type { SavedNote } from "../../db/reaper/notes.ts";
import type { NumberedOrder } from "../../db/reaper/nudges.ts";
import type { StallRecord } from "../../db/reaper/stalls.ts";
import type { Watch } from "../../db/reaper/watches.ts";
import { oneLine, sentences } from "../base/text.ts";
import { elapsed, later, latest, MINUTE } from "../base/time.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import { unavailability } from "../paperclip/agents.ts";
import { hasFailed, isLive } from "../paperclip/runs.ts";
import { CAUSES, isProvidersRefusal, type Stall } from "./causes.ts";
import { type Case, diagnose, type Rules } from "./diagnose.ts";
import { type IssueFacts, isWatched } from "./facts.ts";
import { type Halt, haltStops } from "./halt.ts";
import { type History, historyOf, isAdvance, type Signal } from "./history.ts";
import {
  cappedUntil,
  countNudges,
  describeNudges,
  describeStep,
  type NudgeCount,
  nextStep,
  type Step,
} from "./ladder.ts";
import { type OpenStall, type OwnMove, readingIn, type StallReading } from "./reading.ts";
import { agentName, idleStall, lastWords, stallOf, wasRefused } from "./symptoms.ts";

/** What Kiki's database says about an issue. `kiki scan` has none of it. */
export interface IssueRecords
  extends Pick<Rules, "snoozedUntil" | "agentPausedByLead" | "isRequested" | "byPerson" | "unobserved"> {
  orders: NumberedOrder[];
  notes: SavedNote[];
  watch?: Watch;
  stall?: StallRecord;
  /** A DM that Kiki knows only from Slack names it. */
  wasTold?: boolean;
  /** By `/kiki pause`. */
  paused?: boolean;
  halt?: Halt;
}

export interface Assessment {
  facts: IssueFacts;
  records: IssueRecords;
  history: History;
  count: NudgeCount;
  step: Step;
  reading: StallReading;
  /** What the issue suffers from now, while a stall is open. */
  cause?: Stall["cause"];
  /** What ended the stall on record. Another may have begun. */
  endedBy?: Signal | "closing";
  retryAsked: boolean;
  /** When its time in one status gets a warning, if it is to have one. */
  warnAt?: Date;
}

/** The whole decision about one issue, shared by the sweep, the buttons, `/kiki status` and `kiki scan`. */
export function assess(
  facts: IssueFacts,
  records: IssueRecords,
  policy: ReaperPolicy,
  now: Date,
): Assessment {
  const { watch, byPerson } = records;
  const before = readingIn(watch);
  const history = historyOf(facts, records.orders);
  const notes = [...records.notes.filter(goesOnIssue), ...facts.notes];
  const counted = countNudges(history, records.orders, notes, now);
  // Trials have their own brake. A night of them must not bar the one that works, or a lead's retry.
  const count = wasRefused(facts) ? { ...counted, today: [] } : counted;

  const lastRunId = history.runs.findLast(({ startedAt }) => startedAt)?.runId ?? "";
  const cannotRun = Boolean(
    facts.budgetStop || facts.dailyCapEnd || (facts.agent && unavailability(facts.agent)),
  );
  const wasHalted =
    (before ? before.haltedAfter === lastRunId : watch?.cause === "agent_unavailable") ||
    wasCutByPause(facts, history, records.orders, later(now, -policy.hungAfter));
  const isStoppedByPaperclip = haltStops(records.halt, facts.agent) && !byPerson;
  const mayRunAgain = wasHalted && !cannotRun && !isStoppedByPaperclip;
  const retryAsked = Boolean(byPerson) || watch?.retryAs === count.nextNumber || mayRunAgain;
  const stoppedToRetry = records.notes.filter(({ kind }) => kind === "stopped").map(({ ref }) => ref);
  const rules = { ...policy, ...records, retryAsked, stoppedToRetry, wasLooping: watch?.cause === "looping" };
  // A stall that the leads knew of before the halt keeps its own notice.
  const isOlder = before?.open?.told && before.open.stall.cause !== "not_started" && !facts.skippedWake;
  const given = { facts, history, rules: { ...rules, isHalted: isStoppedByPaperclip && !isOlder }, now };
  const { move, unnoticedSince } = stallIfNobodyAsked(diagnose(given), given, before);

  const wasTold = Boolean(before?.open?.told ?? records.wasTold);
  const endedBy = records.stall && endOfStall(records.stall, wasTold, move, given, watch?.cause);
  const record = endedBy ? undefined : records.stall;
  // A person who retries one issue means it, pause or no pause.
  const paused = (records.paused && !byPerson) || isStoppedByPaperclip;
  const circumstances = { ...rules, paused, seenAt: record?.seenAt, lastSignalAt: history.lastSignalAt };
  const step = nextStep(move, count, circumstances, policy, now);

  const partial = { facts, records, history, count, step, endedBy, retryAsked };
  const earlier = endedBy ? undefined : before?.open;
  const open = openStall(move, given, { ...partial, record, earlier, wasTold: wasTold && !endedBy }, policy);
  const isWarned = notes.some(({ kind, ref }) => kind === "warned" && ref === history.stage.ref);
  const mayHandOver = policy.reassignToLead && facts.agent?.reportsTo && !count.last?.refusal;
  const unfinished = records.notes.find(
    ({ kind, ref, pending }) => kind === "escalated" && ref === count.ref && pending,
  );
  return {
    ...partial,
    cause: open && (move.whose === "nobody" ? move.stall : idleStall(given)).cause,
    warnAt: isWarned || open?.told ? undefined : warningTime(move, given, policy),
    reading: {
      ...{ move, open, unnoticedSince },
      next: describeStep(step, move, count, policy),
      said: move.whose === "issue" || move.whose === "aside" ? lastWords(given) : undefined,
      haltedAfter:
        cannotRun || (move.whose === "nobody" && move.stall.cause === "not_started") ? lastRunId : undefined,
      skippedAt: cannotRun || retryAsked ? undefined : unexplainedSkip(move, given),
      escalatingAt: mayHandOver ? (step.kind === "escalate" ? now : unfinished?.at) : undefined,
      trial: trialOf(move, step, records, given),
    },
  };
}

/** Only of a first run or of one that Kiki asked for, since Paperclip also holds back its own follow-ups. */
function unexplainedSkip(move: OwnMove, { facts, history }: Case): Date | undefined {
  const { reason, at } = facts.skippedWake ?? {};
  const lastRunAt = history.runs.at(-1)?.createdAt;
  const wasAskedFor = !lastRunAt || history.orders.some((order) => order.at > lastRunAt);
  return !reason && wasAskedFor && ["agent", "nobody"].includes(move.whose) ? at : undefined;
}

/** A pause, or a stop for a budget, can begin and end between two readings. Then only the last run tells of it. */
function wasCutByPause(
  { ending }: IssueFacts,
  { runs, orders }: History,
  saved: NumberedOrder[],
  since: Date,
): boolean {
  const { errorCode, finishedAt } = runs.at(-1) ?? {};
  const wasCut = errorCode === "agent_paused" || ending?.kind === "stopped_by_budget";
  if (!wasCut || !finishedAt || finishedAt < since) return false;
  return ![...orders, ...saved].some(({ at }) => at > finishedAt);
}

function goesOnIssue(note: SavedNote): note is SavedNote & { kind: "escalated" | "warned" } {
  return note.kind !== "stopped";
}

/** A wait for a person is fine only while a notice asks one. */
function stallIfNobodyAsked(
  move: OwnMove,
  given: Case,
  before: StallReading | undefined,
): Pick<StallReading, "move" | "unnoticedSince"> {
  const { rules, now } = given;
  if (move.whose !== "person" || rules.isRequested || rules.byPerson) return { move };
  const unnoticedSince = before?.unnoticedSince ?? now;
  if (elapsed(unnoticedSince, now) < rules.silentAfter) return { move, unnoticedSince };
  const detail = `${move.words} Nobody has been asked for that.`;
  return {
    move: { whose: "nobody", stall: stallOf(given, "unknown", move.since, { detail }) },
    unnoticedSince,
  };
}

/** Once the leads have been told, only the work's own progress is an all-clear. */
function endOfStall(
  record: StallRecord,
  wasTold: boolean,
  move: OwnMove,
  { facts, history }: Case,
  formerCause: string | null | undefined,
): Assessment["endedBy"] {
  if (!isWatched(facts.issue)) return "closing";
  const cause = move.whose === "nobody" ? move.stall.cause : undefined;
  if (cause && cause === formerCause && CAUSES[cause].kiki !== "nudges") return undefined;
  const { milestones } = history;
  const known = milestones.findIndex(({ id }) => id === record.startId);
  const since = known < 0 ? milestones.filter(({ at }) => at > record.beganAt) : milestones.slice(known + 1);
  if (!wasTold) return since.at(-1);
  // Comments and handovers are what a loop consists of.
  const isLoop = record.cause === "looping" || formerCause === "looping";
  return since.findLast((signal) => isAdvance(signal) && (!isLoop || signal.kind === "work"));
}

interface LadderState extends Pick<Assessment, "records" | "count" | "step"> {
  record?: StallRecord;
  earlier?: OpenStall;
  wasTold: boolean;
}

function openStall(
  move: OwnMove,
  given: Case,
  ladder: LadderState,
  policy: ReaperPolicy,
): OpenStall | undefined {
  const { facts, history, now } = given;
  const { count, step, record, earlier, wasTold } = ladder;
  const isRetriedByPaperclip = move.whose === "clock" && facts.ending !== undefined;
  if (move.whose !== "nobody" && move.whose !== "agent" && !isRetriedByPaperclip) return undefined;
  if (move.whose !== "nobody" && !(count.last || count.escalatedAt || wasTold)) return undefined;

  const found = move.whose === "nobody" ? move.stall : idleStall(given);
  const isOnLadder = CAUSES[found.cause].kiki === "nudges";
  const began = isOnLadder && count.last ? (record?.beganAt ?? count.nudges[0]?.at) : undefined;
  const stall = {
    ...found,
    since: found.cause === "crashing" ? found.since : (began ?? found.since),
    root: step.kind === "list" ? "old" : found.root,
    barred: [...found.barred, ...(cappedUntil(count, policy) ? ["retry"] : [])],
  };
  const needsPerson =
    ["tell", "list", "escalate"].includes(step.kind) ||
    (step.kind === "try_later" && step.tellAt <= now) ||
    (isOnLadder && count.escalatedAt !== undefined && !history.runs.some(isLive) && !given.rules.retryAsked);
  // Trials go round the issues that share the cause, so one issue's count would mislead.
  const isTrial = step.kind === "try_later" && !count.last?.refusal;
  const tried = isTrial ? "" : describeTries(count, facts, policy);
  const tryAt = step.kind === "try_later" ? step.at : undefined;
  if (needsPerson) {
    const episode = episodeOf(stall, history, ladder);
    const isRepeat =
      earlier?.told !== undefined && (earlier.told.isRepeat || earlier.told.episode !== episode);
    return { stall, isCurrent: true, told: { episode, isRepeat }, tried, tryAt };
  }
  if (earlier?.told) {
    const said = stall.said.length > 0 ? stall.said : earlier.stall.said;
    const kept = { ...earlier.stall, said, barred: stall.barred };
    return { stall: kept, isCurrent: false, told: earlier.told, tried, tryAt };
  }
  // An escalation stands through the handover that follows it, also when the database is new.
  const told = wasTold || count.handedOver?.escalatedAt ? { episode: "", isRepeat: false } : undefined;
  return { stall, isCurrent: move.whose === "nobody" && !told, told, tried, tryAt };
}

/** Changes when the leads are needed anew: the ladder was climbed again, or a person's remedy has failed. */
function episodeOf({ cause, runId }: Stall, history: History, { count, records }: LadderState): string {
  if (CAUSES[cause].kiki === "nudges") return count.ref;
  const remedy = records.orders.findLast(
    ({ by, number }) => by && history.runs.some((run) => run.orderNumber === number && run.finishedAt),
  );
  return [cause === "queued" ? "hung" : cause, runId, remedy?.number].join(".");
}

function describeTries(count: NudgeCount, facts: IssueFacts, policy: ReaperPolicy): string {
  const { handedOver } = count;
  const former = facts.company.agents.find(({ id }) => id === handedOver?.fromAgentId);
  return sentences(
    handedOver && describeNudges(handedOver, former ? oneLine(former.name, 80) : "its agent", policy),
    handedOver && `Kiki then handed it to the manager, ${agentName(facts)}.`,
    describeNudges(count, agentName(facts), policy),
  );
}

/** Only for work that is an agent's to do, and has not advanced in all that time. */
function warningTime(move: OwnMove, { facts, history }: Case, policy: ReaperPolicy): Date | undefined {
  const isIdle = move.whose === "nobody" || (move.whose === "agent" && !move.running);
  if (!isIdle || facts.issue.status === "blocked") return undefined;
  const { since } = history.stage;
  return later(latest(since, history.milestones.findLast(isAdvance)?.at ?? since), policy.stageWarnAfter);
}

/** A provider refuses a run within seconds, so one that still works after this has got past it. */
const PROOF_OF_LIFE = MINUTE;

function trialOf(
  move: OwnMove,
  step: Step,
  { orders }: Assessment["records"],
  { history, facts }: Case,
): StallReading["trial"] {
  if (facts.issue.status === "done") return "passed";
  if (step.kind === "nudge" || orders.at(-1)?.pending) return "open";
  const run = history.runs.findLast((one) => isLive(one) || one.startedAt);
  if (run && isLive(run)) {
    const printedAt = facts.outputs.find(({ runId }) => runId === run.runId)?.at;
    return run.startedAt && printedAt && elapsed(run.startedAt, printedAt) >= PROOF_OF_LIFE
      ? "passed"
      : "open";
  }
  const blamesProvider = move.whose !== "nobody" || isProvidersRefusal(move.stall.cause);
  return run && hasFailed(run) && blamesProvider ? "failed" : "passed";
}
