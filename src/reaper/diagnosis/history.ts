import type { Facts } from "../facts.ts";
import { ownRuns } from "../facts.ts";
import { type Moment, momentsOf, type SeenAttempt, seenAttempts } from "./moments.ts";
import { type TracedRun, traceRuns } from "./run-origins.ts";

/** An issue's past, in the design's terms. */
export interface History {
  lastSignal: Pick<Moment, "at" | "what">;
  /** The last progress or new assignee, from which nudges are counted. */
  start: Moment;
  /** The last time that anything but an agent's comment came of it. */
  lastWork: Date;
  attempts: SeenAttempt[];
  runs: TracedRun[];
  /** Its time in the present status. */
  stage: { ref: string; since: Date };
}

export function historyOf(facts: Facts): History {
  const attempts = seenAttempts(facts);
  const moments = momentsOf(facts);
  const reassigned = attempts.filter(({ kind }) => kind === "reassign").map(byLead);
  const runs = traceRuns(ownRuns(facts), attempts, moments);
  const origins = new Map(runs.map(({ runId, origin }) => [runId, origin]));

  function isProgress({ at, runId }: Moment): boolean {
    const from =
      runId ??
      runs.find((run) => run.startedAt && run.startedAt <= at && at <= (run.finishedAt ?? at))?.runId;
    // Another issue's run, or none at all, was not started by a nudge on this one.
    return (origins.get(from ?? "") ?? "independent") === "independent";
  }

  const work = [
    ...moments.filter(({ weight }) => weight === "progress" || weight === "assignment"),
    ...reassigned,
  ];
  const comments = moments.filter((moment) => moment.weight === "comment" && isProgress(moment));
  return {
    lastSignal: latest([...moments, ...reassigned, ...runs.flatMap(signalOf)]),
    start: latest([...work, ...comments]),
    lastWork: latest([...work, ...attempts.filter(({ kind }) => kind === "handover")]).at,
    attempts,
    runs,
    stage: stageOf(facts, runs),
  };
}

function byLead({ commentId, at }: SeenAttempt): Moment {
  return { id: commentId, at, by: "person", weight: "assignment", what: "a lead changed its assignee" };
}

function signalOf({ startedAt, finishedAt, status }: TracedRun): History["lastSignal"][] {
  if (!startedAt) return [];
  if (!finishedAt) return [{ at: startedAt, what: "a run started" }];
  return [{ at: finishedAt, what: RUN_ENDINGS[status] ?? "a run ended" }];
}

const RUN_ENDINGS: Record<string, string> = {
  failed: "a run failed",
  cancelled: "a run was cancelled",
  timed_out: "a run timed out",
};

/** Of a list that is never empty. */
export function latest<T extends { at: Date }>(items: T[]): T {
  return items.reduce((newest, item) => (item.at >= newest.at ? item : newest));
}

function stageOf({ issue, changes }: Facts, runs: TracedRun[]): History["stage"] {
  const move = changes.findLast(({ status }) => status);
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
