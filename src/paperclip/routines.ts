import { z } from "zod";
import { fingerprint } from "../base/fingerprint.ts";
import type { BoardIssue } from "./board-rows.ts";
import type { Paperclip } from "./client.ts";
import { hasStatus, unlessMissing, unlessUnavailable } from "./error.ts";
import { ifReadable, instant, orNull, sortOutRows, textIfReadable, type UnreadableRow } from "./fields.ts";
import { OPEN_STATUSES } from "./issues.ts";

// Routines, and their firings. Paperclip calls a firing a routine's run, and most firings make an issue.

const FIRINGS_READ = 200;

const firingSchema = z
  .object({
    id: z.string(),
    /** `skipped` and `coalesced` made no issue. If they name one, it is the live one that they joined. */
    status: z.string(),
    triggeredAt: instant,
    failureReason: textIfReadable,
    triggerPayload: ifReadable(z.record(z.string(), z.unknown())),
    linkedIssue: ifReadable(z.object({ id: z.string(), identifier: z.string(), status: z.string() })),
  })
  .transform(({ triggerPayload, linkedIssue, ...firing }) => {
    // Paperclip notes a firing's failure among what it was given.
    const { transientFailure: _, ...given } = triggerPayload ?? {};
    return { ...firing, issue: linkedIssue, job: fingerprint(given) };
  });

/** Firings with the same `job` were given the same input. A webhook's can each be for another order or customer. */
export type Firing = z.output<typeof firingSchema>;

const routineSchema = z.object({
  id: z.string(),
  title: z.string().catch(""),
  status: z.string(),
  priority: z.string().catch("medium"),
  projectId: orNull(z.string()),
  assigneeAgentId: orNull(z.string()),
  /** Also moves when it fires, and when a trigger is edited. */
  updatedAt: instant,
  triggers: z.array(
    z.object({
      kind: z.string(),
      enabled: z.boolean(),
      cronExpression: textIfReadable,
      timezone: textIfReadable,
      nextRunAt: ifReadable(instant),
    }),
  ),
  lastRun: orNull(firingSchema),
});

export type Routine = z.output<typeof routineSchema>;

export interface RoutineRows {
  routines: readonly Routine[];
  unreadable: readonly UnreadableRow[];
}

const rowsSchema = z.array(z.unknown()).transform((rows): RoutineRows => {
  const { readable, unreadable } = sortOutRows(rows, routineSchema);
  return { routines: readable.filter(({ status }) => status !== "archived"), unreadable };
});

/** Without archived ones. Undefined on a release that has no routines. */
export function listRoutines(paperclip: Paperclip, companyId: string): Promise<RoutineRows | undefined> {
  return unlessMissing(paperclip.getCached(`/companies/${companyId}/routines`, rowsSchema));
}

/** The titles of the active routines that fit, for a message that can do without them. None is in a private project. */
export async function routineTitles(
  paperclip: Paperclip,
  companyId: string,
  fits: (routine: Routine) => boolean,
): Promise<string[]> {
  const { routines = [] } = (await unlessUnavailable(listRoutines(paperclip, companyId))) ?? {};
  const isShown = ({ projectId }: Routine): boolean => !projectId || !paperclip.traits.hasPrivateTasks;
  return routines
    .filter((routine) => routine.status === "active" && isShown(routine) && fits(routine))
    .map(({ title }) => title)
    .sort();
}

/** The latest, newest first. */
export async function listFirings(paperclip: Paperclip, routineId: string): Promise<Firing[]> {
  const read = paperclip.get(`/routines/${routineId}/runs`, z.array(firingSchema), { limit: FIRINGS_READ });
  return (await unlessMissing(read)) ?? [];
}

/** Paperclip makes one firing for each key. It answers 202 also for one that failed, and names no issue there. */
export async function fireRoutine(
  paperclip: Paperclip,
  routineId: string,
  idempotencyKey: string,
): Promise<Firing> {
  const made = await paperclip.send("POST", `/routines/${routineId}/run`, { idempotencyKey }, firingSchema);
  return (await listFirings(paperclip, routineId)).find(({ id }) => id === made.id) ?? made;
}

const changedSchema = routineSchema.pick({ status: true, assigneeAgentId: true });

export function changeRoutine(
  paperclip: Paperclip,
  routineId: string,
  change: { status: "active" | "paused" } | { assigneeAgentId: string },
): Promise<z.output<typeof changedSchema>> {
  return paperclip.send("PATCH", `/routines/${routineId}`, change, changedSchema);
}

/** The routine of which this issue is a firing. */
export function routineOf(issue: Pick<BoardIssue, "originKind" | "originId">): string | undefined {
  return (issue.originKind === "routine_execution" && issue.originId) || undefined;
}

/** Paperclip neither skipped it nor merged it with a live one. */
export function isOwn({ status }: Firing): boolean {
  return status !== "skipped" && status !== "coalesced";
}

/** The open issues of the firings before this issue's that had the same job. */
export function olderFirings(issueId: string, newestFirst: Firing[]): NonNullable<Firing["issue"]>[] {
  const own = newestFirst.filter(isOwn);
  const at = own.findIndex(({ issue }) => issue?.id === issueId);
  return (at < 0 ? [] : own.slice(at + 1)).flatMap(({ issue, job }) =>
    issue && job === own[at]?.job && OPEN_STATUSES.includes(issue.status) ? issue : [],
  );
}

const beatSchema = z.object({ status: z.string().optional() });

/** Runs an agent for no issue, as its timer would. Returns whether Paperclip made a run. */
export async function beatTimer(paperclip: Paperclip, agentId: string): Promise<boolean> {
  const { status } = await paperclip.send(
    "POST",
    `/agents/${agentId}/wakeup`,
    { source: "timer" },
    beatSchema,
  );
  return status !== "skipped";
}

const drainSchema = z.object({ draining: z.boolean(), startedAt: ifReadable(instant) });

/** Since when Paperclip has been told to start no runs, as before an upgrade. Not every release or key may ask. */
export async function readDrain(paperclip: Paperclip): Promise<Date | undefined> {
  const drain = await paperclip.getCached("/instance/task-drain", drainSchema).catch((error) => {
    if (!hasStatus(error, 403, 404)) throw error;
  });
  return drain?.draining ? (drain.startedAt ?? paperclip.now()) : undefined;
}

/** The issue of a later firing that has done this issue's job, or else the newest that is still to do it. */
export function successorOf(issueId: string, newestFirst: Firing[]): Firing["issue"] {
  const at = newestFirst.findLastIndex(({ issue }) => issue?.id === issueId);
  // A firing that is too old to be listed had the usual input, if all that are listed had the same.
  const isUniform =
    newestFirst.length >= FIRINGS_READ && new Set(newestFirst.map(({ job }) => job)).size === 1;
  const later = (at < 0 ? (isUniform ? newestFirst : []) : newestFirst.slice(0, at))
    .filter(({ job }) => at < 0 || job === newestFirst[at]?.job)
    .filter(isOwn)
    .flatMap(({ issue }) => (issue && !["cancelled", "backlog"].includes(issue.status) ? issue : []));
  return later.find(({ status }) => status === "done") ?? later[0] ?? null;
}
