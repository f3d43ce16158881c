import { fingerprint } from "../base/fingerprint.ts";
import { withoutSecrets } from "../base/secrets.ts";
import { andList, oneLine, shorten } from "../base/text.ts";
import { DAY, elapsed, formatUtc, HOUR, later, latest, MINUTE } from "../base/time.ts";
import { afterObserving } from "../board/coverage.ts";
import { type Agent, timerInterval, unavailability } from "../paperclip/agents.ts";
import type { Blocker } from "../paperclip/board-rows.ts";
import { agentInCharge, hasPendingStage, scheduledRetryAt } from "../paperclip/issue-detail.ts";
import { isClosed } from "../paperclip/issues.ts";
import { type Fault, passesByItself } from "../paperclip/programs/faults.ts";
import { programOf, resumesAtAComment } from "../paperclip/programs/programs.ts";
import { routineOf } from "../paperclip/routines.ts";
import type { FailedRun } from "../paperclip/run-output.ts";
import { hasFailed, isLive } from "../paperclip/runs.ts";
import { type Cause, OVERWRITTEN, type Stall } from "./causes.ts";
import type { Case } from "./diagnose.ts";
import type { IssueFacts } from "./facts.ts";
import type { Signal, TracedRun } from "./history.ts";
import type { OwnMove } from "./reading.ts";

// How each cause of a stall shows in an issue's own facts. `diagnose.ts` holds the order in which they are tried.

export function agentName({ agent }: Pick<IssueFacts, "agent">): string {
  return agent ? oneLine(agent.name, 80) : "Its agent";
}

export function openBlockers({ issue }: Pick<IssueFacts, "issue">): Blocker[] {
  return issue.blockedBy.filter(({ status }) => status !== "done");
}

/** Unless told otherwise, it is the issue's own root, and quotes the agent's last comments. */
export function stallOf(given: Case, cause: Cause, since: Date, more: Partial<Stall> = {}): Stall {
  const { issue } = given.facts;
  const said = more.said?.filter(Boolean).map(excerpt) ?? lastWords(given);
  const who = { agent: agentName(given.facts), agentId: given.facts.agent?.id };
  const barred = hasPendingStage(issue) ? ["reassign"] : [];
  return { cause, since, root: issue.id, barred, ...who, ...more, said };
}

function stalled(...parts: Parameters<typeof stallOf>): OwnMove {
  return { whose: "nobody", stall: stallOf(...parts) };
}

/** What the agent said of its own accord matters more than its "OK" to a nudge, so both are kept. */
export function lastWords(given: Case): string[] {
  const { milestones, comments } = given.history;
  const own = milestones.findLast(({ kind }) => kind === "comment");
  return quotes(given, [own ?? [], comments.slice(-1)].flat()).map(excerpt);
}

/** Another agent's words bear its name. */
function quotes({ facts }: Case, comments: Signal[]): string[] {
  const texts = comments.map(({ body = "", agentId }) => {
    const other = facts.company.agents.find(({ id }) => id === agentId && id !== facts.agent?.id);
    return other ? `${oneLine(other.name, 80)}: ${body}` : body;
  });
  return [...new Set(texts)].filter(Boolean);
}

/** A long text keeps its end, where a question or an error stands. */
function excerpt(text: string): string {
  const whole = withoutSecrets(text.trim());
  return whole.length <= 700
    ? whole
    : `${shorten(whole, 250)} …${whole.slice(-400).replace(/^\S{0,40}/, "")}`;
}

function deadline({ rules }: Case, from: Date, duration: number): Date {
  return afterObserving(rules.unobserved ?? [], from, duration);
}

/** When a run was to start. A retry is made long before that. */
function dueSince({ facts }: Case, run: TracedRun): Date {
  return (run.retryOfRunId && facts.issue.scheduledRetry?.scheduledRetryAt) || run.createdAt;
}

function lastOutput(given: Case): { runId: string; at: Date; printedAt?: Date } | undefined {
  const first = given.history.runs.find(isLive);
  const newest = given.facts.outputs.toSorted((a, b) => elapsed(a.at, b.at))[0];
  return first && (newest ?? { runId: first.runId, at: dueSince(given, first) });
}

/** Paperclip starts a queued run within this, if its agent has room for one. */
const STARTS_WITHIN = 2 * MINUTE;

export function hangsAt(given: Case): Date | undefined {
  const { hungAfter } = given.rules;
  const first = given.history.runs.find(isLive);
  const output = lastOutput(given);
  if (!first || !output) return undefined;
  const silentTooLong = deadline(given, output.at, hungAfter);
  if (first.startedAt) return silentTooLong;
  return latest(silentTooLong, later(dueSince(given, first), Math.min(hungAfter, STARTS_WITHIN)));
}

export function hung(given: Case): OwnMove | undefined {
  const { facts, history, now } = given;
  const output = lastOutput(given);
  if (!output || now < (hangsAt(given) ?? now)) return undefined;
  const { runId, at, printedAt = at } = output;
  const own = history.runs.find((run) => run.runId === runId);
  const shared = { runId, root: `run:${runId}`, said: facts.lastLines ? [facts.lastLines] : undefined };
  if (!own) return stalled(given, "queued", history.runs.find(isLive)?.createdAt ?? at, shared);
  if (!own.startedAt)
    return stalled(given, "hung", at, { ...shared, kind: "never_started", root: "unstarted" });
  const kind = elapsed(at, printedAt) > given.rules.hungAfter / 2 ? "only_status" : undefined;
  return stalled(given, "hung", at, {
    ...shared,
    kind,
    detail: programOf(facts.agent?.adapterType).whyItHangs,
  });
}

const FAST_LOOP = { runs: 10, within: 30 * MINUTE };
const SLOW_LOOP = { runs: 20, within: 6 * HOUR };
/** However long each run takes. */
const BACK_AND_FORTH = { handovers: 9, within: 7 * DAY };
const CRASHES_IN_A_ROW = 3;

export function looping(given: Case): OwnMove | undefined {
  const { facts, history, rules, now } = given;
  if (rules.retryAsked || failedInARow(given).length >= CRASHES_IN_A_ROW) return undefined;
  const from = latest(
    later(now, -BACK_AND_FORTH.within),
    history.milestones.findLast(({ kind, by }) => kind === "work" || by === "person")?.at ?? now,
    history.orders.findLast(({ kind }) => kind === "handover" || kind === "retry")?.at ?? new Date(0),
  );
  const fruitless = history.runs.filter(
    (run) => run.orderNumber === undefined && run.startedAt && run.finishedAt && run.createdAt > from,
  );
  const handovers = fruitless.slice(1).filter(({ agentId }, index) => agentId !== fruitless[index]?.agentId);
  const isPassedAround = handovers.length >= BACK_AND_FORTH.handovers;
  const idle = fruitless.filter((run) => isPassedAround || elapsed(run.createdAt, now) < SLOW_LOOP.within);
  const isFast = idle.some((run, index) => {
    const last = idle[index + FAST_LOOP.runs - 1];
    return last && elapsed(run.createdAt, last.createdAt) <= FAST_LOOP.within;
  });
  // A loop that hovers around the threshold is one stall, not many.
  const isSlow = idle.length >= SLOW_LOOP.runs / (rules.wasLooping ? 2 : 1);
  if (!idle[0] || !(isFast || isSlow || isPassedAround)) return undefined;
  const agentIds = new Set(idle.map(({ agentId }) => agentId));
  const names = facts.company.agents
    .filter(({ id }) => agentIds.has(id))
    .map(({ name }) => oneLine(name, 80));
  return stalled(given, "looping", idle[0].createdAt, {
    runs: idle.length,
    costUsd: idle.reduce((sum, { costUsd }) => sum + costUsd, 0),
    detail: andList(names.slice(0, 5)) || "an agent",
    said: quotes(given, history.comments.slice(-3)),
  });
}

/** Paperclip blocks work whose agent cannot run from a list that is seconds old, whatever has happened since. */
export function overwritten(given: Case): OwnMove | undefined {
  const { issue, events } = given.facts;
  if (issue.status !== "blocked" || given.history.runs.some(isLive)) return undefined;
  const moves = events.filter(({ to }) => to.status);
  const last = moves.findLast(({ by, to }) => by !== "paperclip" || to.status !== "blocked");
  const kind = last?.to.status ?? "";
  if (!last || last.kind === "created" || !(kind in OVERWRITTEN)) return undefined;
  // A run takes up what is not closed with no word in the log, and a review can be blocked in its own right.
  const wasTakenUp =
    !isClosed(kind) && given.history.runs.some(({ startedAt }) => startedAt && startedAt > last.at);
  const knewOfIt = moves.every(({ at, from }) => at <= last.at || (from.status ?? kind) === kind);
  if (wasTakenUp || (kind === "in_review" && knewOfIt)) return undefined;
  return stalled(given, "overwritten", last.at, { kind });
}

/** To restart a routine's firing after a later one has taken its job would do that job twice. */
export function overtaken({ facts: { successor }, rules }: Case, move: OwnMove): OwnMove | undefined {
  const isUnasked =
    move.whose === "person" && ["blocked", "question"].includes(move.on) && !rules.isRequested;
  const isIdle = move.whose === "agent" || (move.whose === "nobody" && move.stall.cause !== "overwritten");
  if (!successor || !(isUnasked || isIdle)) return undefined;
  const isDone = successor.status === "done";
  const words = `A later firing of its routine, ${successor.identifier}, ${isDone ? "has done its job" : "has its job now"}.`;
  return { whose: "aside", why: "choice", words, overtaken: isDone ? "done" : isIdle ? "idle" : "asking" };
}

/** While Paperclip starts nothing, an agent's silence says nothing about that agent. */
export function notStarted(given: Case, move: OwnMove): OwnMove | undefined {
  const { facts, history, rules } = given;
  const waitsForRun =
    move.whose === "nobody"
      ? ["silent", "parked"].includes(move.stall.cause) || move.stall.kind === "never_started"
      : move.whose === "agent" && !move.running && facts.skippedWake;
  return rules.isHalted && waitsForRun
    ? stalled(given, "not_started", history.lastSignalAt, { said: [] })
    : undefined;
}

/** Paperclip makes a firing's issue before it finds that the agent cannot run, and then deletes it again. */
const FIRING_SETTLES_IN = MINUTE / 2;

export function agentUnavailable(given: Case): OwnMove | undefined {
  const { facts, history, now, rules } = given;
  const { agent, issue } = facts;
  const kind = agent ? unavailability(agent) : "terminated";
  if (!kind) return undefined;
  const settledAt = later(issue.createdAt, FIRING_SETTLES_IN);
  if (routineOf(issue) && now < settledAt)
    return { whose: "agent", running: false, words: "Its routine has just fired.", until: settledAt };
  if (kind === "wakes_off" && agent) {
    // Its timer can still start runs, though Kiki cannot.
    const timer = timerInterval(agent);
    const until = timer && deadline(given, history.lastSignalAt, timer + rules.silentAfter);
    if (history.runs.some(isLive)) return undefined;
    if (until && now < until)
      return { whose: "agent", running: false, words: "Its agent works on a timer.", until };
  }
  const manager = kind === "no_manager" && agent?.orgChainHealth?.firstInvalidAncestor?.id;
  const root = `agent:${manager || agentInCharge(issue)}`;
  return stalled(given, "agent_unavailable", history.lastSignalAt, { kind, root });
}

export function atDailyCap(given: Case): OwnMove | undefined {
  const { facts, history, rules, now } = given;
  const until = facts.dailyCapEnd;
  if (!until) return undefined;
  if (elapsed(now, until) <= rules.hungAfter)
    return { whose: "clock", until, words: `Its agent's daily limit ends at ${formatUtc(until)}.` };
  const root = `agent:${facts.agent?.id}`;
  return stalled(given, "agent_unavailable", history.lastSignalAt, { kind: "daily_cap", root, until });
}

export function held(given: Case): OwnMove | undefined {
  const { facts, history, rules, now } = given;
  const blocker = facts.issue.executionBlocker;
  if (!blocker || history.runs.some(isLive)) return undefined;
  const since = history.runs.find(({ runId }) => runId === blocker.runId)?.finishedAt ?? history.lastSignalAt;
  const { error = "", faults } = facts.ending?.kind === "failed" ? facts.ending : {};
  const said = facts.lastLines?.includes(error) ? [facts.lastLines] : [error, facts.lastLines ?? ""];
  const more = { runId: blocker.runId ?? undefined, said, faults };
  if (!blocker.recoveryActionId) {
    const isLease = /\blease\b/.test(blocker.nextAction ?? "");
    const holder = isLease ? { kind: "lease", root: "leases", said: [] } : { kind: "process_alive" };
    const words = isLease
      ? "Paperclip is clearing up after its last run."
      : "Paperclip is waiting for its last run's process to end.";
    return now < deadline(given, since, rules.silentAfter)
      ? { whose: "agent", running: false, words, until: now }
      : stalled(given, "held", since, { ...more, ...holder });
  }
  const wasTriedInVain = history.orders.some(({ at }) => at > since) && !rules.retryAsked;
  if (hasPendingStage(facts.issue)) return stalled(given, "held", since, { ...more, kind: "reviewing" });
  return resumesAtAComment(facts.agent?.adapterType ?? "") && !wasTriedInVain
    ? undefined
    : stalled(given, "held", since, more);
}

/** The present agent's last runs, as far as they all failed. */
function failedInARow({ history, facts }: Case): TracedRun[] {
  const ended = history.runs.filter((run) => run.finishedAt && (run.startedAt || hasFailed(run)));
  const agentId = agentInCharge(facts.issue);
  return ended.slice(1 + ended.findLastIndex((run) => !hasFailed(run) || run.agentId !== agentId));
}

const CAUSE_OF: Record<Fault, Cause> = {
  login: "login",
  model: "login",
  program: "login",
  setup: "login",
  credit: "credit",
  quota: "quota",
  overload: "outage",
  unreachable: "outage",
  slow_start: "refused",
  too_long: "too_long",
  rejected: "refused",
  machine: "crashing",
  crash: "crashing",
};

export function causeOf(faults: Fault[]): Cause {
  const [only, another] = new Set(faults.map((fault) => CAUSE_OF[fault]));
  if (only && !another) return only;
  return faults.every((fault) => fault === "quota" || fault === "credit") ? "quota" : "refused";
}

/** Whether its last run failed of something that no nudge helps with. */
export function wasRefused({ ending }: IssueFacts): boolean {
  return ending?.kind === "failed" && causeOf(ending.faults) !== "crashing";
}

/** Who shares the fault: all that use the program, unless it lies in one agent, project or conversation. */
export function rootOfRefusal(
  { faults, code }: FailedRun,
  cause: Cause,
  agent?: Agent,
  issue?: IssueFacts["issue"],
): string {
  if (cause === "too_long" && issue) return issue.id;
  if (cause === "refused") return `refused:${faults[0]}:${agent?.adapterType}`;
  if (cause !== "login" || faults.includes("login")) return `${cause}:${agent?.adapterType}`;
  if (code === "workspace_validation_failed") return `setup:${issue?.projectId ?? agent?.adapterType}`;
  const isPrograms = faults.includes("program") || code === "adapter_engine_unavailable";
  return `setup:${isPrograms ? agent?.adapterType : agent?.id}`;
}

/** Paperclip's own two retries come within this of a failure. */
const RETRIED_WITHIN = 5 * MINUTE;

/** No program takes this long to be refused, so such a run had got through, and a new spell began at its end. */
const GOT_THROUGH = 15 * MINUTE;

function refusedSince(failed: TracedRun[]): Date | null | undefined {
  const alike = failed.filter(({ errorCode }) => errorCode === failed.at(-1)?.errorCode);
  const worked = alike.findLast(
    (run) => run.startedAt && run.finishedAt && elapsed(run.startedAt, run.finishedAt) > GOT_THROUGH,
  );
  return (worked ?? alike[0])?.finishedAt;
}

/** No nudge helps with these, and a manager would meet them too. */
export function refusedByProvider(given: Case): OwnMove | undefined {
  const { facts, rules, now } = given;
  const { ending, issue } = facts;
  const failed = failedInARow(given);
  const since = refusedSince(failed);
  const failedAt = failed.at(-1)?.finishedAt;
  if (!since || !failedAt || ending?.kind !== "failed") return undefined;
  // No run begins while it has a blocker, so the issues that share the cause would wait for its trial in vain.
  if (openBlockers(facts).length > 0) return undefined;
  const { faults, resetsAt: until } = ending;
  const cause = causeOf(faults);
  if (cause === "crashing") return undefined;
  if (until && now < until && elapsed(since, until) <= rules.hungAfter && !rules.retryAsked)
    return { whose: "clock", until, words: `The provider's usage limit resets at ${formatUtc(until)}.` };

  // One refusal can be a token that was being renewed, and two a busy minute.
  const retryAt = scheduledRetryAt(issue);
  const isEarly = !until && failed.length <= (faults.some(passesByItself) ? 2 : 1);
  const isRetried =
    retryAt &&
    elapsed(failedAt, retryAt) <= RETRIED_WITHIN &&
    now < deadline(given, retryAt, rules.silentAfter);
  if (isEarly && isRetried && !rules.retryAsked) return undefined;
  return stalled(given, cause, since, {
    ...{
      faults,
      failedAt,
      until,
      kind: faults[0],
      root: rootOfRefusal(ending, cause, facts.agent, issue),
      said: [ending.error],
    },
    detail: faults.includes("setup") ? oneLine(issue.activeRecoveryAction?.nextAction ?? "", 300) : undefined,
  });
}

/** Each failure is a sign of life and can renew a monitor, so such an issue would never fall silent. */
export function keepsCrashing(given: Case): OwnMove | undefined {
  const { facts, history, rules, now } = given;
  const failed = failedInARow(given);
  const first = failed[0]?.finishedAt;
  // While it has a blocker, Paperclip would start no run for a nudge.
  if (!first || failed.length < CRASHES_IN_A_ROW || openBlockers(facts).length > 0) return undefined;
  const until = deadline(given, latest(first, history.start.at), rules.silentAfter);
  if (now >= until || rules.retryAsked)
    return atDailyCap(given) ?? { whose: "nobody", stall: idleStall(given) };
  return { whose: "agent", running: false, words: "Its last runs failed.", until };
}

/** A nudge would expire the question, and Kiki cannot answer for an agent. */
export function unansweredByAgent(given: Case): OwnMove | undefined {
  const since = given.facts.waits.questionToAgent;
  return since && stalled(given, "unknown", since, { detail: "It asked another agent, and got no answer." });
}

/** Agents that die of one error share a cause, unless the error says no more than that they died. */
export function crashRoot(error: string): string | undefined {
  const gist = error.replace(/^.{0,40}exited with code \d+:?|[\da-f-]*\d[\da-f-]*/gi, "").trim();
  return gist.length >= 12 ? `crash:${fingerprint(gist, 12)}` : undefined;
}

/** The stall that the issue is in, or would be in, when no run comes. A nudge can end these. */
export function idleStall(given: Case): Stall {
  const { facts, history } = given;
  const { issue, ending, skippedWake } = facts;
  const failed = failedInARow(given);
  const root = `idle:${agentInCharge(issue)}`;
  if (failed[0]?.finishedAt && ending?.kind === "failed") {
    const { error, faults } = ending;
    const more = { root: crashRoot(error) ?? root, runs: failed.length, said: [error], faults };
    return stallOf(given, "crashing", failed[0].finishedAt, more);
  }
  if (issue.status !== "blocked")
    return stallOf(given, "silent", history.lastSignalAt, { root, detail: skippedWake?.reason });
  const since = latest(history.stage.since, history.lastSignalAt);
  return stallOf(given, "parked", since, { root, kind: issue.activeRecoveryAction?.kind });
}
