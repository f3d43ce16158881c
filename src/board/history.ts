import { z } from "zod";
import { type Activity, type Actor, actorOf, listActivity } from "../paperclip/activity.ts";
import type { Paperclip } from "../paperclip/client.ts";
import type { Placement } from "../paperclip/issues.ts";

export type { Actor };

type EventKind = "created" | "edit" | "comment" | "document" | "work" | "answer" | "step" | "wake_cause";

/** An entry of an issue's activity log that moved it, or shows that someone worked on it. */
export interface IssueEvent {
  id: string;
  at: Date;
  kind: EventKind;
  /** Paperclip's own name, without "issue.": `checked_out` and `released` are steps. */
  action: string;
  by: Actor;
  agentId: string | null;
  /** The Paperclip user, if a person did it. Kiki's writes bear its key's owner. */
  userId: string | null;
  runId: string | null;
  /** The status and assignees that it set, which may be those that the issue had. */
  to: Partial<Placement>;
  /** Those that it replaced. A checkout and a release do not say. */
  from: Partial<Placement>;
  /** Set if it is known to have changed the status, and at the creation. */
  status?: { from?: string; to: string };
  editedText: boolean;
  documentKey?: string;
  commentId?: string;
  /** This edit was made in one call with the comment that follows it. */
  withComment: boolean;
}

// What is not here, such as reading an issue or clearing a stale lock, changes nothing.
const KINDS: [RegExp, EventKind][] = [
  [/^(created|child_created)$/, "created"],
  [/^(updated|blockers_updated|successful_run_handoff_escalated|disposition_repair_escalated)$/, "edit"],
  [/^(execution_recovery_settled|tree_hold_released)$/, "edit"],
  [/^comment_added$/, "comment"],
  [/^document_(created|updated|upserted|restored)$/, "document"],
  [/^(work_product_(created|updated)|attachment_added)$/, "work"],
  [/^thread_interaction_(answered|accepted|rejected)$/, "answer"],
  [/^(checked_out|released|thread_interaction_created|approval_linked|monitor_scheduled)$/, "step"],
  [/^(monitor_triggered|blockers_resolved_wake_emitted)$/, "wake_cause"],
];

const PAPERCLIPS_DOCUMENTS = ["continuation-summary", "pipeline-case-body"];

const word = z.string().optional().catch(undefined);
const assignee = z.string().nullish().catch(undefined);
const placementSchema = z.object({ status: word, assigneeAgentId: assignee, assigneeUserId: assignee });

const detailsSchema = placementSchema.extend({
  agentId: word,
  previousStatus: word,
  reopenedFrom: word,
  outcome: word,
  source: word,
  key: word,
  commentId: word,
  changes: z
    .record(z.string(), z.object({ from: z.unknown().optional(), to: z.unknown().optional() }))
    .catch({}),
  _previous: z.record(z.string(), z.unknown()).catch({}),
});

type Details = z.output<typeof detailsSchema>;

/** Oldest first. Paperclip logs a change a moment after making it, and some of its own not at all. */
export async function readHistory(paperclip: Paperclip, issueId: string): Promise<IssueEvent[]> {
  return (await listActivity(paperclip, issueId)).flatMap(eventsIn).reverse();
}

/** Where the issue stood when it was made. `issue` is where it stands now. */
export function createdAs(issue: Placement, events: IssueEvent[]): Placement {
  const status =
    events.find(({ kind }) => kind === "created")?.to.status ??
    events.find(({ from }) => from.status)?.from.status ??
    issue.status;
  // The entry for the creation does not name the assignee.
  function first(field: "assigneeAgentId" | "assigneeUserId"): string | null {
    const change = events.find(({ to }) => field in to);
    return change ? (change.from[field] ?? null) : issue[field];
  }
  return { status, assigneeAgentId: first("assigneeAgentId"), assigneeUserId: first("assigneeUserId") };
}

/** Each field's old or new value, from the `changes` of a log entry or of a write's reply. */
export function sideOf(changes: Details["changes"], side: "from" | "to"): Partial<Placement> {
  return placementIn(
    Object.fromEntries(Object.entries(changes).map(([field, change]) => [field, change[side]])),
  );
}

function eventsIn(entry: Activity): IssueEvent[] {
  const action = entry.action.replace(/^issue\./, "");
  const kind = KINDS.find(([pattern]) => pattern.test(action))?.[1];
  if (!kind) return [];
  const details = detailsSchema.parse(entry.details ?? {});
  if (kind === "document" && PAPERCLIPS_DOCUMENTS.includes(details.key ?? "")) return [];
  const by = actorOf(entry);
  const agentId = entry.agentId ?? (entry.actorType === "agent" ? entry.actorId : null);
  return [
    {
      id: entry.id,
      at: entry.createdAt,
      kind,
      action,
      by,
      agentId,
      userId: by === "person" ? entry.actorId : null,
      runId: entry.runId,
      ...moveIn(action, kind, details, agentId),
      editedText: "title" in details._previous || "description" in details._previous,
      documentKey: kind === "document" ? details.key : undefined,
      commentId: details.commentId,
      withComment: kind === "edit" && details.source === "comment",
    },
  ];
}

function moveIn(
  action: string,
  kind: EventKind,
  details: Details,
  agentId: string | null,
): Pick<IssueEvent, "from" | "to" | "status"> {
  if (action === "checked_out") {
    return { from: {}, to: { status: "in_progress", assigneeAgentId: details.agentId ?? agentId } };
  }
  if (action === "released") return { from: {}, to: { status: "todo", assigneeAgentId: null } };
  if (kind === "created" && details.status) {
    return { from: {}, to: { status: details.status }, status: { to: details.status } };
  }
  if (kind !== "edit") return { from: {}, to: {} };

  const from = placementIn({ status: details.previousStatus ?? details.reopenedFrom, ...details._previous });
  const isHeld = action === "execution_recovery_settled" && details.outcome === "blocked";
  // What was asked for, and over it what Paperclip says really changed.
  const to =
    action === "updated"
      ? { ...placementIn(details), ...sideOf(details.changes, "to") }
      : placementIn({ status: isHeld ? "blocked" : from.status && details.status });
  const hasMoved = to.status !== from.status && (isHeld || from.status);
  return { from, to, status: to.status && hasMoved ? { from: from.status, to: to.status } : undefined };
}

function placementIn(fields: Record<string, unknown>): Partial<Placement> {
  return Object.fromEntries(
    Object.entries(placementSchema.parse(fields)).filter(([, value]) => value !== undefined),
  );
}
