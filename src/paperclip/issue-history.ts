import { z } from "zod";
import { type Activity, type Actor, actorOf, listActivity } from "./activity.ts";
import type { Paperclip } from "./client.ts";
import type { Issue } from "./issues.ts";

type Placement = Pick<Issue, "status" | "assigneeAgentId" | "assigneeUserId">;

/** A change of an issue's status, assignee or text. */
export interface Move {
  at: Date;
  by: Actor;
  agentId: string | null;
  to: Partial<Placement>;
  editedText: boolean;
  /** The run that checked the issue out. */
  checkoutRunId?: string;
}

export interface IssueHistory {
  createdAs: Placement;
  /** Oldest first. */
  moves: Move[];
}

const ASSIGNEES = ["assigneeAgentId", "assigneeUserId"] as const;

const fieldsSchema = z.object({
  status: z.string().optional().catch(undefined),
  assigneeAgentId: z.string().nullish().catch(undefined),
  assigneeUserId: z.string().nullish().catch(undefined),
});

const detailsSchema = fieldsSchema.extend({
  changes: z.record(z.string(), z.object({ to: z.unknown().optional() })).catch({}),
  _previous: z.record(z.string(), z.unknown()).catch({}),
});

type LoggedMove = Move & { from: Partial<Placement> };

export async function readIssueHistory(paperclip: Paperclip, issue: Issue): Promise<IssueHistory> {
  const activity = (await listActivity(paperclip, issue.id)).toReversed();
  const moves = activity.flatMap(movesIn);
  const created = activity.find(
    ({ action }) => action === "issue.created" || action === "issue.child_created",
  );
  const { status = moves.find(({ from }) => from.status)?.from.status ?? issue.status } = fieldsSchema.parse(
    created?.details ?? {},
  );
  const createdAs: Placement = { status, assigneeAgentId: null, assigneeUserId: null };
  // The entry for the creation does not name the assignee.
  for (const field of ASSIGNEES) {
    const first = moves.find(({ to }) => field in to);
    createdAs[field] = first ? (first.from[field] ?? null) : issue[field];
  }
  return { createdAs, moves };
}

function movesIn(entry: Activity): LoggedMove[] {
  const agentId = entry.agentId ?? (entry.actorType === "agent" ? entry.actorId : null);
  const move = { at: entry.createdAt, by: actorOf(entry), agentId, from: {}, editedText: false } as const;
  if (entry.action === "issue.checked_out") {
    const assigneeAgentId = z.string().nullable().catch(agentId).parse(entry.details?.agentId);
    return [
      { ...move, to: { status: "in_progress", assigneeAgentId }, checkoutRunId: entry.runId ?? undefined },
    ];
  }
  if (entry.action === "issue.released") return [{ ...move, to: { status: "todo", assigneeAgentId: null } }];
  if (entry.action !== "issue.updated") return [];
  // What was asked for, and over it what newer releases say really changed.
  const { changes, _previous, ...asked } = detailsSchema.parse(entry.details ?? {});
  const changed = Object.fromEntries(Object.entries(changes).map(([field, { to }]) => [field, to]));
  const editedText = "title" in _previous || "description" in _previous;
  return [{ ...move, editedText, from: placementIn(_previous), to: placementIn({ ...asked, ...changed }) }];
}

function placementIn(fields: Record<string, unknown>): Partial<Placement> {
  return Object.fromEntries(
    Object.entries(fieldsSchema.parse(fields)).filter(([, value]) => value !== undefined),
  );
}
