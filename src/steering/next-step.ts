import type { Order } from "../../db/orders.ts";
import type { Landed, OrderState, Outcome, Route, Sending, Undoing } from "../../db/schema/orders.ts";
import { andFew } from "../base/text.ts";
import { MINUTE, SECOND } from "../base/time.ts";
import { agentInCharge, type IssueDetail, scheduledRetryAt } from "../paperclip/issue-detail.ts";
import { OPEN_STATUSES, statusWords } from "../paperclip/issues.ts";
import { resumesAtAComment } from "../paperclip/programs/programs.ts";
import { isLive } from "../paperclip/runs.ts";
import type { SeenRun, Sight } from "./look.ts";
import { editOf, hasMovedOn, raceLostBy, stillOverwritten } from "./lost-race.ts";
import { type ChangeOrder, changesAssignee, progressOf, UNDONE, wantsRun } from "./order.ts";
import {
  agentNamed,
  awaitsStatement,
  OTHERS_ACCOUNTS,
  obstacleTo,
  routeFor,
  showsMove,
  wakeRoute,
  whyCannotRun,
} from "./route.ts";

// From an order's state, what Paperclip shows and the time, to the one thing to do next.

export type Step =
  /** The longer it has waited `since`, the longer the pause, but not past `until`. */
  | { do: "wait"; since: number; until?: number }
  | { do: "enter"; state: OrderState }
  | { do: "send"; route: Route }
  /** Its write is known not to have arrived. */
  | { do: "count_as_lost" }
  | { do: "take_back"; commentId: string }
  /** Paperclip gives a held comment up only while its agent is the assignee, so that comes first. */
  | { do: "put_back"; state: Undoing; heldCommentId?: string }
  | { do: "stop"; runId: string };

/** Paperclip starts a run within 150 ms of a write when it is idle. A wake before its own would be a second run. */
const RUN_WITHIN = 3 * SECOND;
/** It wakes an agent for an answer only after it has replied. */
const RUN_AFTER_ANSWER_WITHIN = 10 * SECOND;
/** After this, a run that does not start is the reaper's to find. */
const START_WITHIN = 10 * MINUTE;
/** Later than this, the person is asked again. */
const INTERRUPT_WITHIN = 2 * MINUTE;
const PROCESS_WITHIN = 10 * SECOND;
/** Paperclip starts no run while it clears up after the last. */
const CLEARED_UP_WITHIN = MINUTE;
/** Its recovery answers a cancelled run a little later, with a retry or by blocking the issue. */
const GUARD_FOR = 2 * MINUTE;
/** By then a pause or a snooze may have begun, so the reaper decides anew. */
const NUDGE_LASTS = 10 * MINUTE;

const GONE = "Paperclip no longer shows that issue.";
const STILL_CLEARING_UP = "Paperclip is still waiting for its last run's process to end.";

/** `now` is when the look began. */
export function nextStep(order: Order, sight: Sight, now: number): Step {
  const { state, action } = order;
  if (state.is === "ended" || !action) return { do: "enter", state };
  if (action.do === "create") return toCreate(state, sight, now);
  if (action.do === "stop") return toStop(action.runId, sight, Number(order.at), now) ?? end("applied", "");
  const change = { ...order, action };
  if (order.issueId && !sight.issue)
    return end(progressOf(order) === "landed" ? "applied" : "not_sent", GONE);
  switch (state.is) {
    case "interrupting":
      return toInterrupt(state.seenAt, sight, now) ?? beforeSending(change, sight, now);
    case "queued":
    case "behind_run":
      return beforeSending(change, sight, now);
    case "sending":
      return afterSending(change, state, sight, now);
    case "landed":
      return afterLanding(change, state, sight, now);
    case "run_queued":
      return whileRunIsQueued(change, state, sight, now);
    case "undoing":
    case "guarding":
      return toUndo(change, state, sight, now);
  }
}

/** Whether the issue's later orders wait for this one. */
export function holdsUpOthers({ state }: Order): boolean {
  if (state.is === "landed") return state.tried.length > 0;
  return ["queued", "interrupting", "sending", "undoing"].includes(state.is);
}

function end(is: Exclude<Outcome["is"], "created">, words: string): Step {
  return { do: "enter", state: { is: "ended", outcome: { is, words } } };
}

function awaitWrite({ mayLandUntil }: Sending, now: number): Step {
  return now < mayLandUntil
    ? { do: "wait", since: now - 2 * SECOND, until: mayLandUntil }
    : { do: "count_as_lost" };
}

function toCreate(state: OrderState, { created }: Sight, now: number): Step {
  if (!created) return state.is === "sending" ? awaitWrite(state, now) : { do: "send", route: "create" };
  const issue = { id: created.id, identifier: created.identifier };
  return { do: "enter", state: { is: "ended", outcome: { is: "created", issue, words: "" } } };
}

/** Undefined once the run is over. Stopped before it has a process, it leaves a hold that no comment lifts. */
function toStop(runId: string, { stages = {} }: Sight, since: number, now: number): Step | undefined {
  const stage = stages[runId] ?? "over";
  if (stage === "over") return undefined;
  return stage === "starting" && now < since + PROCESS_WITHIN
    ? { do: "wait", since: now }
    : { do: "stop", runId };
}

/** Agents that hand an issue back and forth always have another run, so those that follow are stopped too. */
function toInterrupt(askedAt: number, sight: Sight, now: number): Step | undefined {
  const run = sight.runs.find(isLive);
  const mayStop = run && canGoOnAfterStop(run, sight) && now < askedAt + INTERRUPT_WITHIN;
  return mayStop ? toStop(run.runId, sight, Math.max(askedAt, Number(run.startedAt)), now) : undefined;
}

/** Any other agent would stand still until a person had said what the stopped run did. */
function canGoOnAfterStop({ agentId }: SeenRun, { agents }: Sight): boolean {
  return resumesAtAComment(agents.find(({ id }) => id === agentId)?.adapterType ?? "");
}

function beforeSending(order: ChangeOrder, sight: Sight, now: number): Step {
  const { action, state, words } = order;
  const issue = sight.issue as IssueDetail;
  if (action.do === "move" && action.move && showsMove(issue, action.move)) return end("applied", "");
  const obstacle = obstacleTo(order, issue, sight);
  if (obstacle) return { do: "enter", state: { is: "ended", outcome: obstacle } };
  if (action.expect?.updatedAt && now > Number(order.at) + NUDGE_LASTS)
    return end("not_sent", "It was decided too long ago.");

  // A new assignee ends the live run by itself. A process that starts after that lives on, and holds the issue.
  if (changesAssignee(action, issue)) {
    const isStarting = Object.values(sight.stages ?? {}).includes("starting");
    if (isStarting && now < Number(order.at) + PROCESS_WITHIN) return { do: "wait", since: now };
  } else if (action.do === "wake") {
    const run = sight.runs.find(isLive);
    if (run && !words && !action.move)
      return end("not_needed", `${agentNamed(sight, run.agentId)} is in a run already.`);
    if (run && words) return behind(run, state, sight, now);
    if (isClearingUp(issue)) {
      const since = Math.max(
        Number(order.at),
        ...sight.runs.map(({ finishedAt }) => Number(finishedAt ?? 0)),
      );
      return now < since + CLEARED_UP_WITHIN ? { do: "wait", since } : end("not_sent", STILL_CLEARING_UP);
    }
  }
  if (action.do === "wake" && (!words || action.move) && awaitsStatement(issue, sight))
    return end("not_sent", "Paperclip first wants to know what the stopped run did.");
  const blocked = action.do === "wake" && !words && !action.move && blockedWords(issue);
  if (blocked) return end("not_needed", blocked);
  const route = routeFor(order, issue, sight);
  return route ? { do: "send", route } : end("refused", OTHERS_ACCOUNTS);
}

/** Paperclip would hold a comment until the run ends, and then reopen the issue if the run has finished it. */
function behind(run: SeenRun, state: OrderState, sight: Sight, now: number): Step {
  const { runId, agentId } = run;
  if (state.is === "behind_run" && state.runId === runId) return { do: "wait", since: state.seenAt };
  const canInterrupt = canGoOnAfterStop(run, sight);
  const agent = agentNamed(sight, agentId);
  return { do: "enter", state: { is: "behind_run", runId, agent, canInterrupt, seenAt: now } };
}

function blockedWords({ blockedBy }: IssueDetail): string | undefined {
  const open = blockedBy.filter(({ status }) => status !== "done").map(({ identifier }) => identifier);
  return open.length > 0
    ? `No run begins while it is blocked by ${andFew(open, 3, { noun: "issue" })}.`
    : undefined;
}

function isClearingUp(issue: IssueDetail | undefined): boolean {
  return issue?.executionBlocker?.recoveryActionId === null;
}

function afterSending(order: ChangeOrder, state: Sending, sight: Sight, now: number): Step {
  const { route, since, after } = state;
  const { issue, commentId, events = [] } = sight;
  const move = route === "unpark" ? { status: "todo" } : (order.action.move ?? {});
  const isMove = route === "move" || route === "unpark";
  const edit = editOf(events, since, isMove ? { move } : { commentId });
  const hasNewRun = runsOf(order, sight).some((run) => began(run, since) || (isLive(run) && !run.startedAt));
  const isComment = route === "comment" || route === "stalled_review";
  const hasLanded = isComment
    ? commentId !== undefined
    : isMove && !after
      ? edit !== undefined || (issue !== undefined && showsMove(issue, move))
      : hasNewRun;
  if (!hasLanded) return awaitWrite(state, now);

  const race = edit && raceLostBy(state.read, move, edit, events);
  if (race) {
    // Left in Paperclip's queue, the comment would reopen the issue once the other agent has finished it.
    const until = Number(edit.at) + RUN_WITHIN;
    const mayYetBeHeld =
      commentId && race.restore.assigneeAgentId && !sight.isHeld && !hasNewRun && sight.runs.some(isLive);
    if (mayYetBeHeld && now < until) return { do: "wait", since: now, until };
    const undoing: Undoing = { is: "undoing", race, editId: edit.id, since, seenAt: now };
    return { do: "put_back", state: undoing, heldCommentId: sight.isHeld ? commentId : undefined };
  }
  if (!wantsRun(order.action)) return end("applied", "");
  return { do: "enter", state: { ...landedBy(state, now), commentId: commentId ?? after?.commentId } };
}

export function landedBy({ route, since, after }: Sending, now: number): Landed {
  return {
    ...after,
    is: "landed",
    since: after?.since ?? since,
    seenAt: now,
    tried: [...(after?.tried ?? []), route],
  };
}

function runsOf({ agentId }: Order, { runs }: Sight): SeenRun[] {
  return runs.filter((run) => run.agentId === agentId);
}

/** The one test of whether a run began. One that is only queued has not. */
function began({ startedAt }: SeenRun, since: number): boolean {
  return startedAt !== null && Number(startedAt) > since;
}

function started(order: Order, sight: Sight): Step {
  return end("started", `A run of ${agentNamed(sight, order.agentId)} began.`);
}

function afterLanding(order: ChangeOrder, state: Landed, sight: Sight, now: number): Step {
  const { since, seenAt, commentId, tried, refusal } = state;
  const { issue, isHeld } = sight;
  const { agentId } = order;
  const isAnswer = tried.length === 0;
  const until = refusal ? seenAt : seenAt + (isAnswer ? RUN_AFTER_ANSWER_WITHIN : RUN_WITHIN);
  const runs = runsOf(order, sight);
  // Paperclip may begin a run of its own in the same moment, so at first only the comment's own counts.
  const isAny = !commentId || tried.length > 1 || (now >= until && !isHeld);
  const own = runs.filter((run) => isAny || run.wakeCommentId === commentId);
  if (own.some((run) => began(run, since))) return started(order, sight);
  if (own.some((run) => run.status === "queued"))
    return { do: "enter", state: { is: "run_queued", since, seenAt } };
  if (commentId && isHeld && !order.action.move && sight.runs.some(isLive))
    return { do: "take_back", commentId };

  const retry =
    issue && OPEN_STATUSES.includes(issue.status) && scheduledRetryAt(issue) && !tried.includes("retry_now");
  if (retry && !isAnswer && own.some(({ status }) => status === "scheduled_retry"))
    return { do: "send", route: "retry_now" };
  const cannotRun = agentId ? whyCannotRun(sight, agentId) : "the issue is not assigned to an agent";
  if (now < until && (isAnswer || !cannotRun)) return { do: "wait", since: seenAt, until };
  if (issue && !OPEN_STATUSES.includes(issue.status))
    return end("applied", `It is ${statusWords(issue.status)}, so no agent needs to run.`);
  if (issue && agentId && agentInCharge(issue) !== agentId)
    return end("applied", "It has another assignee by now.");

  // Paperclip holds its own wake back until the run before has ended, and would reopen what a second one finishes.
  if (sight.runs.some(isLive) || isHeld) {
    if (now < seenAt + (isHeld ? CLEARED_UP_WITHIN : START_WITHIN)) return { do: "wait", since: seenAt };
    if (isClearingUp(issue)) return end("no_run", `No run began. ${STILL_CLEARING_UP}`);
    if (sight.runs.some(isLive))
      return end(
        "applied",
        `${agentNamed(sight, agentId)} is busy with another run, and has not seen it yet.`,
      );
  }
  if (cannotRun) return end("run_refused", `No run began, because ${cannotRun}.`);
  const blocked = issue && blockedWords(issue);
  if (blocked) return end("applied", blocked);
  const route = wakeRoute(sight);
  if (route && !tried.includes(route) && !refusal) return { do: "send", route };
  if (!route) return end("run_refused", `No run began. ${OTHERS_ACCOUNTS}`);
  return refusal
    ? end("run_refused", `No run began. ${refusal}`)
    : end("no_run", "Kiki woke its agent, but no run began.");
}

function whileRunIsQueued(
  order: Order,
  { since, seenAt }: { since: number; seenAt: number },
  sight: Sight,
  now: number,
): Step {
  const runs = runsOf(order, sight);
  if (runs.some((run) => began(run, since))) return started(order, sight);
  // It is not woken again: a person may have cancelled it.
  if (!runs.some(isLive)) {
    const isMoot =
      sight.issue &&
      (!OPEN_STATUSES.includes(sight.issue.status) || agentInCharge(sight.issue) !== order.agentId);
    return end(isMoot ? "applied" : "no_run", "Its run was cancelled before it began.");
  }
  if (now < seenAt + START_WITHIN) return { do: "wait", since: seenAt };
  return end("applied", `A run of ${agentNamed(sight, order.agentId)} is queued, and has not begun.`);
}

/** Puts back what the write overwrote, and stops the runs that it caused. */
function toUndo(order: ChangeOrder, state: Undoing, sight: Sight, now: number): Step {
  const issue = sight.issue as IssueDetail;
  const ended: Step = { do: "enter", state: { is: "ended", outcome: UNDONE } };
  if (hasMovedOn(sight.events ?? [], state)) return ended;
  if (Object.keys(stillOverwritten(issue, state.race)).length > 0) return { do: "put_back", state };
  if (!wantsRun(order.action)) return ended;
  const isStillTheirs =
    ["todo", "in_progress"].includes(issue.status) && issue.assigneeAgentId === order.agentId;
  const caused = runsOf(order, sight).find(
    (run) => !run.finishedAt && (!run.startedAt || began(run, state.since)),
  );
  const stop = caused && !isStillTheirs && toStop(caused.runId, sight, state.seenAt, now);
  if (stop) return stop;
  if (state.is === "undoing") return { do: "enter", state: { ...state, is: "guarding" } };
  return now < state.seenAt + GUARD_FOR ? { do: "wait", since: state.seenAt } : ended;
}
