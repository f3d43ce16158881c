import { andFew, money, oneLine, plural } from "../base/text.ts";
import { formatUtc, later, latest } from "../base/time.ts";
import { afterObserving, type Span } from "../board/coverage.ts";
import type { Actor } from "../board/history.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import { timerInterval } from "../paperclip/agents.ts";
import {
  agentInCharge,
  hasLabel,
  hasPendingStage,
  isChat,
  isPaperclipsOwn,
  scheduledRetryAt,
} from "../paperclip/issue-detail.ts";
import { OPEN_STATUSES, statusWords } from "../paperclip/issues.ts";
import { isLive } from "../paperclip/runs.ts";
import { type IssueFacts, isWatched } from "./facts.ts";
import type { History } from "./history.ts";
import type { OwnMove } from "./reading.ts";
import * as symptoms from "./symptoms.ts";

// Whose turn it is on one issue, by its own facts. `next-move.ts` follows its waits for other issues.

export interface Rules extends Pick<ReaperPolicy, "silentAfter" | "hungAfter" | "ignoreLabel"> {
  snoozedUntil?: Date;
  /** A lead paused its agent through Kiki. */
  agentPausedByLead?: boolean;
  /** A notice asks a person about it, or about its budget. */
  isRequested?: boolean;
  /** It is to run again now, without waiting out the silence. */
  retryAsked?: boolean;
  /** A person orders that at this moment, which overrules an earlier stop or block by hand. */
  byPerson?: boolean;
  wasLooping?: boolean;
  /** Paperclip starts no run of its agent. */
  isHalted?: boolean;
  /** Runs that a lead had Kiki stop, in order to try again. */
  stoppedToRetry?: string[];
  unobserved?: readonly Span[];
}

export interface Case {
  facts: IssueFacts;
  history: History;
  rules: Rules;
  now: Date;
}

/** The first that fits. Trouble with its own run, agent or request comes before any wait for another issue. */
const IN_ORDER: ((given: Case) => OwnMove | undefined)[] = [
  closed,
  setAside,
  symptoms.overwritten,
  overBudget,
  symptoms.hung,
  symptoms.looping,
  waitsForPerson,
  stoppedByPerson,
  blockedByChoice,
  withoutAgent,
  symptoms.agentUnavailable,
  symptoms.held,
  running,
  symptoms.refusedByProvider,
  symptoms.keepsCrashing,
  waitsForIssues,
  waitsForClock,
];

export function diagnose(given: Case): OwnMove {
  const move = firstThatFits(given);
  return symptoms.overtaken(given, move) ?? symptoms.notStarted(given, move) ?? move;
}

function firstThatFits(given: Case): OwnMove {
  for (const step of IN_ORDER) {
    const move = step(given);
    if (move) return move;
  }
  return quietOrSilent(given);
}

function aside(words: string, until?: Date): OwnMove {
  return { whose: "aside", why: "choice", words, until };
}

function closed({ facts: { issue } }: Case): OwnMove | undefined {
  if (isWatched(issue)) return undefined;
  const state = issue.hiddenAt ? "hidden" : isChat(issue) ? "a chat" : statusWords(issue.status);
  return { whose: "aside", why: "closed", words: `It is ${state}.` };
}

function setAside({ facts, rules, now }: Case): OwnMove | undefined {
  const { snoozedUntil, ignoreLabel, byPerson } = rules;
  const pause = (words: string): OwnMove => ({ whose: "aside", why: "pause", words });
  if (!byPerson && snoozedUntil && now < snoozedUntil)
    return aside(`It is snoozed until ${formatUtc(snoozedUntil)}.`, snoozedUntil);
  if (!byPerson && hasLabel(facts.issue, ignoreLabel)) return aside(`It has the label ${ignoreLabel}.`);
  if (facts.pausedByHand) return pause(`Its ${facts.pausedByHand} is paused.`);
  if (rules.agentPausedByLead && facts.agent?.status === "paused")
    return pause(`A lead paused ${symptoms.agentName(facts)}.`);
  return undefined;
}

function overBudget({ facts: { budgetStop, issue }, history, rules }: Case): OwnMove | undefined {
  if (!budgetStop || !agentInCharge(issue)) return undefined;
  const { of, policy } = budgetStop;
  const spent = policy
    ? `${oneLine(policy.scopeName, 80)} has spent ${money(policy.observedAmount)} of its ${money(policy.amount)}`
    : `Its ${of} has spent its budget`;
  return budgetStop.isOpen || rules.isRequested
    ? { whose: "person", on: "budget", since: history.lastSignalAt, words: `${spent}.` }
    : { whose: "aside", why: "pause", words: `${spent}, and is kept paused.` };
}

function waitsForPerson({ facts, history, rules }: Case): OwnMove | undefined {
  const { issue, waits, agent } = facts;
  const asks = (on: "question" | "approval" | "review", since: Date, what: string): OwnMove => ({
    whose: "person",
    on,
    since,
    words: `It waits for ${what}.`,
  });
  if (waits.question) return asks("question", waits.question, "the answer to a question");
  if (waits.approval) return asks("approval", waits.approval, "an approval");
  if (agent?.status === "pending_approval")
    return asks("approval", history.stage.since, `the hire of ${symptoms.agentName(facts)} to be approved`);
  const hasNoReviewer =
    !hasPendingStage(issue) &&
    issue.reviewAttention?.state !== "covered" &&
    !history.runs.some(isLive) &&
    !rules.byPerson;
  const isPersons = hasPendingStage(issue) || issue.status === "in_review" ? !agentInCharge(issue) : false;
  return isPersons || (issue.status === "in_review" && hasNoReviewer)
    ? asks("review", history.stage.since, "a review")
    : undefined;
}

/** Paperclip stands down after such a stop, and so does Kiki, until someone sets the issue going again. */
function stoppedByPerson({ facts, history, rules }: Case): OwnMove | undefined {
  const { ending, events, issue } = facts;
  const run = history.runs.find(({ runId }) => runId === ending?.runId);
  if (ending?.kind !== "stopped_by_person" || !run?.finishedAt || run.agentId !== agentInCharge(issue))
    return undefined;
  const { finishedAt, runId } = run;
  const wasRestarted =
    history.runs.some((other) => isLive(other)) ||
    history.orders.some(({ at }) => at > finishedAt) ||
    events.some(
      ({ by, at, status, action }) =>
        by === "person" && at > finishedAt && (status || action === "tree_hold_released"),
    );
  if (wasRestarted || rules.byPerson || rules.stoppedToRetry?.includes(runId)) return undefined;
  return aside(`A person stopped its run at ${formatUtc(finishedAt)}.`);
}

function blockedByChoice({ facts, history, rules }: Case): OwnMove | undefined {
  const { issue } = facts;
  if (issue.status !== "blocked" || symptoms.openBlockers(facts).length > 0) return undefined;
  const by = whoBlocked(facts);
  if (by === "person" && !rules.byPerson) return aside("A person marked it blocked.");
  // An agent can stay blocked after its blockers are done, and then a notice asks a person.
  const isAgents =
    by === "agent" || (rules.isRequested && facts.events.findLast(({ status }) => status)?.by === "agent");
  if (!isAgents || rules.byPerson) return undefined;
  const needs = issue.unblockDescriptor ? `: ${oneLine(issue.unblockDescriptor.action, 200)}` : ".";
  const words = `An agent marked it blocked${needs}`;
  return { whose: "person", on: "blocked", since: history.stage.since, words };
}

/** An issue that was blocked for other issues, and waits for them no more, is Paperclip's to move on. */
function whoBlocked({ issue, events, children }: IssueFacts): Actor {
  const move = events.findLast(({ status }) => status);
  const blockedAt = move?.at ?? issue.createdAt;
  const wasFreed =
    events.some(({ action, at }) => /^blockers_/.test(action) && at > later(blockedAt, 1000)) ||
    (move?.kind === "created" && issue.blockedBy.length + children.length > 0);
  if (wasFreed) return "paperclip";
  if (move?.status?.to === "blocked") return move.by;
  if (issue.executionBlocker || issue.activeRecoveryAction) return "paperclip";
  // No move is on record, so it was created blocked.
  if (!move) return issue.createdByAgentId ? "agent" : "person";
  return "paperclip";
}

function withoutAgent(given: Case): OwnMove | undefined {
  const { issue, events } = given.facts;
  if (agentInCharge(issue)) return undefined;
  const isFiled =
    issue.createdByAgentId && !events.some(({ by, to }) => by === "person" && Object.keys(to).length > 0);
  if (issue.assigneeUserId && isFiled && given.rules.isRequested)
    return { whose: "person", on: "task", since: issue.createdAt, words: "An agent filed it for a person." };
  if (issue.assigneeUserId) return { whose: "aside", why: "task", words: "It is a person's own task." };
  const left = events.findLast(({ to }) => to.assigneeAgentId === null);
  const why = left && left.by !== "person" ? "dropped" : "unassigned";
  const since = latest(left?.at ?? issue.createdAt, given.history.stage.since);
  return waitsForIssues(given) ?? { whose: "aside", why, since, words: "Nobody is assigned." };
}

function running(given: Case): OwnMove | undefined {
  const live = given.history.runs.filter(isLive);
  if (live.length === 0) return undefined;
  const atWork = live.find(({ status }) => status === "running");
  const agent = given.facts.company.agents.find(({ id }) => id === (atWork ?? live[0])?.agentId);
  const name = oneLine(agent?.name ?? "Its agent", 80);
  const words = atWork
    ? `${name} has been working on it since ${formatUtc(atWork.startedAt ?? atWork.createdAt)}.`
    : `${name}'s run is waiting to start.`;
  return { whose: "agent", running: true, words, until: symptoms.hangsAt(given) };
}

function waitsForIssues({ facts, rules }: Case): OwnMove | undefined {
  const blockers = symptoms.openBlockers(facts).map(({ identifier }) => identifier);
  if (blockers.length > 0)
    return { whose: "issue", words: `It is blocked by ${andFew(blockers, 3, { noun: "issue" })}.` };
  const open = facts.children.filter(
    (child) => OPEN_STATUSES.includes(child.status) && !isPaperclipsOwn(child),
  );
  if (open.length === 0 || rules.byPerson) return undefined;
  return { whose: "issue", words: `It waits for ${plural(open.length, "subtask")}.` };
}

function waitsForClock({ facts, rules, now }: Case): OwnMove | undefined {
  if (rules.byPerson || (rules.retryAsked && facts.ending)) return undefined;
  for (const [at, what] of [
    [facts.issue.monitorNextCheckAt, "It sleeps until"],
    [scheduledRetryAt(facts.issue), "Paperclip will run it again at"],
  ] as const) {
    // Paperclip gets as long to keep its appointment as an agent gets to show life.
    const until = at && afterObserving(rules.unobserved ?? [], at, rules.silentAfter);
    if (until && now < until) return { whose: "clock", words: `${what} ${formatUtc(at)}.`, until };
  }
  return undefined;
}

function quietOrSilent(given: Case): OwnMove {
  const { facts, history, rules, now } = given;
  const isBlocked = facts.issue.status === "blocked";
  const since = isBlocked ? latest(history.stage.since, history.lastSignalAt) : history.lastSignalAt;
  // A timer's run does not pick up what is blocked.
  const timer = (!isBlocked && facts.agent && timerInterval(facts.agent)) || 0;
  const until = afterObserving(rules.unobserved ?? [], since, timer + rules.silentAfter);
  if (now < until && !rules.retryAsked) {
    const words = timer ? "Its agent works on a timer." : `It was last active at ${formatUtc(since)}.`;
    return { whose: "agent", running: false, words, until };
  }
  return (
    symptoms.atDailyCap(given) ??
    symptoms.unansweredByAgent(given) ?? { whose: "nobody", stall: symptoms.idleStall(given) }
  );
}
