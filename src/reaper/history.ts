import type { NumberedOrder } from "../../db/reaper/nudges.ts";
import { elapsed, later, latest, MINUTE, SECOND } from "../base/time.ts";
import type { Actor, IssueEvent } from "../board/history.ts";
import { type Comment, isByUser } from "../paperclip/comments.ts";
import { isPaperclipsOwn } from "../paperclip/issue-detail.ts";
import { isClosed } from "../paperclip/issues.ts";
import { hasFailed, type Run } from "../paperclip/runs.ts";
import { editsByComment } from "../steering/lost-race.ts";
import { type Marker, markerOf, NOTES_KEY } from "../steering/markers.ts";
import { isNumbered } from "../steering/order.ts";
import type { IssueFacts } from "./facts.ts";

// Sorts an issue's past into Kiki's own orders, signs of life and progress.

/** A sign of life that Kiki did not cause. */
export interface Signal {
  id: string;
  at: Date;
  by: Actor;
  /** An agent's `comment` is progress or not by what started its run. `move` is one to review or done. */
  kind: "work" | "move" | "edit" | "assignment" | "comment" | "wake_cause" | "life";
  /** A clause, such as "an agent wrote a document". */
  what: string;
  runId?: string | null;
  /** A comment's text, and the agent that wrote it. */
  body?: string;
  agentId?: string | null;
}

/** An order as Paperclip holds it. */
export interface SeenOrder extends Marker {
  /** Its comment's, its move's, or the run's if it was only a wake. */
  id: string;
  at: Date;
  /** What the same call changed. */
  edit?: IssueEvent;
}

export interface TracedRun extends Run {
  /** `recovery` is any run that Paperclip adds because the one before left the issue open. */
  origin: "order" | "recovery" | "independent";
  /** The number of the order that caused it, at first or second hand. */
  orderNumber?: number;
}

export interface History {
  lastSignalAt: Date;
  /** Each progress and each new assignee, beginning with the issue's creation. */
  milestones: Signal[];
  /** The last of those, from which nudges are counted. */
  start: Signal;
  /** What the agents wrote, but for the errors of failed runs. */
  comments: Signal[];
  orders: SeenOrder[];
  runs: TracedRun[];
  /** Its time in the present status. */
  stage: { ref: string; since: Date };
}

export function historyOf(facts: IssueFacts, saved: NumberedOrder[]): History {
  const orders = seenOrders(facts, saved);
  const signals = signalsOf(facts, orders);
  const runs = traceRuns(facts.runs, orders, signals);
  const byId = new Map(runs.map((run) => [run.runId, run]));
  const runOf = ({ runId, at }: Signal): TracedRun | undefined => (runId ? byId.get(runId) : runAt(runs, at));
  // Paperclip posts a failed run's error as the agent's comment.
  const comments = signals.filter(
    (signal) => signal.kind === "comment" && !hasFailed(runOf(signal) ?? { status: "" }),
  );
  const milestones = inOrder([
    ...signals.filter(({ kind }) => ["work", "move", "edit", "assignment"].includes(kind)),
    // Another issue's run, or none at all, was not started by a nudge on this one.
    ...comments.filter((comment) => (runOf(comment)?.origin ?? "independent") === "independent"),
    ...orders.flatMap(ofPersonsOrder),
  ]);
  const start = milestones.at(-1) ?? creationOf(facts);
  const runTimes = runs.flatMap(
    ({ startedAt, finishedAt }) => (startedAt && (finishedAt ?? startedAt)) || [],
  );
  const lastSignalAt = latest(start.at, signals.at(-1)?.at ?? start.at, ...runTimes);
  return { lastSignalAt, milestones, start, comments, orders, runs, stage: stageOf(facts) };
}

/** Whether the work itself moved on. A person's comment or a new assignee only gives it another chance. */
export function isAdvance({ by, kind }: Signal): boolean {
  return kind === "move" || (by === "agent" && kind !== "assignment");
}

function seenOrders({ comments, events, runs, notes }: IssueFacts, saved: NumberedOrder[]): SeenOrder[] {
  const edits = editsByComment(events);
  const numbers = new Set(saved.map(({ number }) => number));
  // A local agent can write under the user's name. Kiki does not nudge during a run, or skip numbers.
  const isCredible = ({ number, kind }: Marker, at: Date): boolean =>
    numbers.has(number) || (number <= comments.length + 100 && (kind === "reply" || !runAt(runs, at)));
  const commented = comments.flatMap((comment) => {
    const { id, createdAt } = comment;
    const marker = markerOf(comment);
    if (!marker) return [];
    const at = retryReplacedAt(runs, createdAt) ?? createdAt;
    return isCredible(marker, at) ? [{ ...marker, id, at, edit: edits.get(id) }] : [];
  });
  const woken = saved.flatMap(({ kind, number, agentId, wakesAfter, refusal, route }) => {
    if (!wakesAfter || refusal || isMove(route)) return [];
    const run = runs.find((one) => one.agentId === agentId && one.createdAt > wakesAfter && answersWake(one));
    return run ? [{ kind, number, id: run.runId, at: run.createdAt }] : [];
  });
  const noted = notes.flatMap(({ kind, ref, at }) =>
    isNumbered(kind) && !saved.some(({ number, route }) => route && number === Number(ref))
      ? { kind, number: Number(ref), wakesAfter: at }
      : [],
  );
  const moved = [...saved.filter(({ route }) => isMove(route)), ...noted].flatMap(
    ({ kind, number, wakesAfter }) => {
      const edit = movesAfterNotes(events).find(({ at }) => wakesAfter && at >= wakesAfter);
      return edit ? [{ kind, number, id: edit.id, at: edit.at, edit }] : [];
    },
  );
  return inOrder([...commented, ...woken, ...moved]);
}

function isMove(route: NumberedOrder["route"]): boolean {
  return route === "move" || route === "unpark";
}

/** A move without a comment bears no marker, so Kiki's own is known by the note just before it. */
export function movesAfterNotes(events: IssueEvent[]): IssueEvent[] {
  const byUser = events.filter(({ by }) => by === "person");
  return byUser.filter(({ kind, withComment, at }, index) => {
    const before = byUser[index - 1];
    return (
      kind === "edit" && !withComment && before?.documentKey === NOTES_KEY && elapsed(before.at, at) < MINUTE
    );
  });
}

/** The run that a wake made, or the retry that it brought forward. */
function answersWake({ invocationSource, retryOfRunId, status }: Run): boolean {
  return invocationSource === "on_demand" || (retryOfRunId !== null && status !== "scheduled_retry");
}

const ONE_CALL = 10 * SECOND;

/** A comment cancels a scheduled retry, and Paperclip starts the run in its place before it saves the comment. */
function retryReplacedAt(runs: Run[], commentAt: Date): Date | undefined {
  const wasReplaced = ({ startedAt, finishedAt, errorCode }: Run): boolean | null =>
    !startedAt &&
    errorCode === "cancelled" &&
    finishedAt &&
    finishedAt <= commentAt &&
    elapsed(finishedAt, commentAt) < ONE_CALL;
  return runs.findLast(wasReplaced)?.finishedAt ?? undefined;
}

function inOrder<T extends { at: Date }>(items: T[]): T[] {
  return items.sort((a, b) => elapsed(b.at, a.at));
}

function runAt<T extends Run>(runs: T[], at: Date): T | undefined {
  const time = at.getTime();
  return runs.find(
    ({ startedAt, finishedAt }) =>
      startedAt && startedAt.getTime() <= time && time <= (finishedAt?.getTime() ?? time),
  );
}

function creationOf({ issue }: IssueFacts): Signal {
  return { id: "created", at: issue.createdAt, by: "person", kind: "assignment", what: "it was created" };
}

function ofPersonsOrder({ kind, id, at }: SeenOrder): Signal[] {
  if (kind === "reply") return [{ id, at, by: "person", kind: "edit", what: "a person replied" }];
  if (kind !== "reassign") return [];
  return [{ id, at, by: "person", kind: "assignment", what: "a lead changed its assignee" }];
}

function signalsOf(facts: IssueFacts, orders: SeenOrder[]): Signal[] {
  const kikis = new Set(orders.map(({ id }) => id));
  const comments = facts.comments.filter(({ id }) => !kikis.has(id));
  const asUser = runsWritingAsUser(facts.runs, comments);
  const actorAt = (by: Actor, at: Date): Actor => (by === "person" && runAt(asUser, at) ? "agent" : by);
  return inOrder([
    creationOf(facts),
    ...othersEvents(facts.events, comments)
      .filter(({ id }) => !kikis.has(id))
      .flatMap((event) => ofEvent(event, actorAt(event.by, event.at))),
    ...comments.map((comment) => ofComment(comment, actorAt(authorOf(comment), comment.createdAt))),
    ...facts.children.filter((child) => !isPaperclipsOwn(child)).flatMap(ofChild),
  ]);
}

const RUNS_IN_A_ROW = 3;

/** An agent without a key of its own writes as the user. No person comments during run after run. */
function runsWritingAsUser(runs: Run[], comments: Comment[]): Run[] {
  const commentedIn = new Set(comments.filter(isByUser).map(({ createdAt }) => runAt(runs, createdAt)));
  const streaks: Run[][] = [[]];
  for (const run of runs.filter(({ startedAt }) => startedAt)) {
    if (commentedIn.has(run)) streaks.at(-1)?.push(run);
    else streaks.push([]);
  }
  return streaks.filter(({ length }) => length >= RUNS_IN_A_ROW).flat();
}

function othersEvents(events: IssueEvent[], othersComments: Comment[]): IssueEvent[] {
  const edits = editsByComment(events);
  const othersEdits = new Set(othersComments.map(({ id }) => edits.get(id)));
  const resets = movesAfterNotes(events).filter(
    ({ status }) => status?.from === "in_progress" && status.to === "todo",
  );
  const isKikis = (event: IssueEvent): boolean =>
    event.withComment ? event.by === "person" && !othersEdits.has(event) : resets.includes(event);
  return events.filter((event) => event.documentKey !== NOTES_KEY && !isKikis(event));
}

const SUBJECTS = { person: "a person", agent: "an agent", paperclip: "Paperclip" };

function ofEvent({ id, at, kind, status, from }: IssueEvent, by: Actor): Signal[] {
  if (kind === "comment" || kind === "created") return [];
  const signal = (as: Signal["kind"], did: string): Signal[] => [
    { id, at, by, kind: as, what: `${SUBJECTS[by]} ${did}` },
  ];
  const edit = by === "person" ? "edit" : "life";
  if ((status?.to === "in_review" || status?.to === "done") && by !== "paperclip")
    return signal("move", `moved it to ${status.to === "done" ? "done" : "review"}`);
  if (from.assigneeAgentId !== undefined) return signal("assignment", "changed its assignee");
  if (kind === "document" && by !== "paperclip") return signal("work", "wrote a document");
  if (kind === "work" && by !== "paperclip") return signal("work", "added a file or a work product");
  if (kind === "answer") return signal(edit, "answered its question");
  if (kind === "wake_cause") return signal("wake_cause", "ended its wait");
  return signal(kind === "edit" ? edit : "life", "changed it");
}

function authorOf(comment: Comment): Actor {
  if (isByUser(comment)) return "person";
  return comment.authorAgentId || comment.authorUserId ? "agent" : "paperclip";
}

function ofComment(comment: Comment, by: Actor): Signal {
  const { id, createdAt: at, createdByRunId: runId, body } = comment;
  const agentId = comment.authorAgentId ?? comment.derivedAuthorAgentId;
  const kind = ({ person: "edit", agent: "comment", paperclip: "life" } as const)[by];
  return { id, at, by, kind, runId, body, agentId, what: `${SUBJECTS[by]} commented` };
}

function ofChild(child: IssueFacts["children"][number]): Signal[] {
  const { id, createdAt } = child;
  const by = child.createdByAgentId ? "agent" : "person";
  const made: Signal = { id, at: createdAt, by, kind: "work", what: `${SUBJECTS[by]} added a child issue` };
  if (!isClosed(child.status)) return [made];
  const at = child.completedAt ?? child.updatedAt;
  return [made, { id, at, by: "paperclip", kind: "wake_cause", what: "a child issue closed" }];
}

const WAKE_WITHIN = 2 * MINUTE;
/** Paperclip logs some causes just after the run that they start. */
const LOG_LAG = 2 * SECOND;
/** Beyond these, Paperclip is going round by itself, and the runs count toward a loop. */
const MOST_FOLLOW_UPS = 5;

/** Says what started each run. A run's list entry does not, so this goes by what came just before it. */
function traceRuns(runs: Run[], orders: SeenOrder[], signals: Signal[]): TracedRun[] {
  const causes = signals.filter(({ by, kind }) => by === "person" || kind === "wake_cause");
  const traced: TracedRun[] = [];
  let followUps = 0;
  for (const run of runs) {
    const before = traced.at(-1);
    const from = before?.createdAt ?? new Date(0);
    const order = orders.findLast(
      ({ id, at }) =>
        (id === run.wakeCommentId && !run.retryOfRunId) ||
        (at > from && at <= run.createdAt && elapsed(at, run.createdAt) < WAKE_WITHIN),
    );
    const hasOwnCause =
      run.invocationSource !== "automation" ||
      (!run.retryOfRunId && run.wakeCommentId !== null) ||
      causes.some(({ at }) => Math.abs(elapsed(at, run.createdAt)) <= LOG_LAG && at > later(from, LOG_LAG));
    followUps = order || hasOwnCause ? 0 : followUps + 1;
    const inherited = followUps <= MOST_FOLLOW_UPS ? before?.orderNumber : undefined;
    if (order) traced.push({ ...run, origin: "order", orderNumber: order.number });
    else if (hasOwnCause) traced.push({ ...run, origin: "independent" });
    else traced.push({ ...run, origin: "recovery", orderNumber: inherited });
  }
  return traced;
}

function stageOf({ issue, events, runs }: IssueFacts): History["stage"] {
  const move = events.findLast(({ status }) => status);
  const movedAt = move?.at ?? issue.createdAt;
  const ref = `${issue.status}.${move?.id ?? "created"}`;
  if (move?.status?.to === issue.status) return { ref, since: movedAt };
  if (issue.status === "blocked") return { ref, since: issue.blockedTransitionAt ?? movedAt };
  if (issue.status !== "in_progress") return { ref, since: movedAt };
  // A checkout logs no move, and a later one overwrites `startedAt`.
  const starts = [issue.startedAt, ...runs.map(({ startedAt }) => startedAt)].filter(
    (at) => at && at >= movedAt,
  );
  return { ref, since: starts.length > 0 ? new Date(Math.min(...starts.map(Number))) : movedAt };
}
