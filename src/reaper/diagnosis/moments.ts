import { elapsed, MINUTE } from "../../base/time.ts";
import type { Actor } from "../../paperclip/activity.ts";
import type { Comment } from "../../paperclip/comments.ts";
import { isByUser } from "../../paperclip/comments.ts";
import type { Change } from "../../paperclip/issue-changes.ts";
import { isClosed } from "../../paperclip/issues.ts";
import { isPaperclipsOwn } from "../../paperclip/watched-issues.ts";
import type { Facts } from "../facts.ts";
import { type AttemptMarker, attemptMarkerOf, NOTES_KEY } from "../markers.ts";

/** Something that happened on an issue, and that Kiki did not write. Each is a signal. */
export interface Moment {
  id: string;
  at: Date;
  by: Actor;
  /** `comment` is an agent's, which is progress or not by what started its run. */
  weight: "progress" | "assignment" | "comment" | "wake_cause" | "signal";
  /** Completes "The last signal: …". */
  what: string;
  runId?: string | null;
}

/** An attempt as Paperclip holds it. */
export interface SeenAttempt extends AttemptMarker {
  commentId: string;
  at: Date;
  /** What the same call changed. */
  edit?: Change;
}

export function seenAttempts({ comments, changes }: Pick<Facts, "comments" | "changes">): SeenAttempt[] {
  const edits = editsByComment(changes);
  return comments.flatMap((comment) => {
    const marker = attemptMarkerOf(comment);
    return marker
      ? [{ ...marker, commentId: comment.id, at: comment.createdAt, edit: edits.get(comment.id) }]
      : [];
  });
}

function editsByComment(changes: Change[]): Map<string, Change> {
  const edits = new Map<string, Change>();
  let edit: Change | undefined;
  for (const change of changes.filter(({ by }) => by === "person")) {
    if (change.withComment) edit = change;
    else if (change.kind === "comment" && change.commentId && edit) {
      edits.set(change.commentId, edit);
      edit = undefined;
    }
  }
  return edits;
}

/** Oldest first, beginning with the issue's creation. */
export function momentsOf(facts: Facts): Moment[] {
  const { issue, comments, children } = facts;
  const moments: Moment[] = [
    ...othersChanges(facts).flatMap(ofChange),
    ...comments.filter((comment) => !attemptMarkerOf(comment)).map(ofComment),
    ...children.filter((child) => !isPaperclipsOwn(child)).flatMap(ofChild),
  ];
  const created: Moment = {
    id: "created",
    at: issue.createdAt,
    by: "person",
    weight: "assignment",
    what: "it was created",
  };
  return [created, ...moments.sort((a, b) => elapsed(b.at, a.at))];
}

function othersChanges({ changes, comments }: Facts): Change[] {
  const edits = editsByComment(changes);
  const othersEdits = new Set(
    comments.filter((comment) => !attemptMarkerOf(comment)).map(({ id }) => edits.get(id)),
  );
  const byUser = changes.filter(({ by }) => by === "person");
  const kikis = new Set(
    byUser.filter((change, index) =>
      change.withComment ? !othersEdits.has(change) : isReset(change, byUser[index - 1]),
    ),
  );
  return changes.filter((change) => change.documentKey !== NOTES_KEY && !kikis.has(change));
}

/** A comment would start a run, so Kiki's move back to `todo` is known by the note just before it. */
function isReset({ status, at }: Change, before: Change | undefined): boolean {
  const movedBack = status?.from === "in_progress" && status.to === "todo";
  return movedBack && before?.documentKey === NOTES_KEY && elapsed(before.at, at) < MINUTE;
}

const SUBJECTS = { person: "a person", agent: "an agent", paperclip: "Paperclip" };

function ofChange({ id, at, kind, by, status, formerAgentId }: Change): Moment[] {
  if (kind === "comment" || kind === "created") return [];
  const moment = (weight: Moment["weight"], did: string): Moment[] => [
    { id, at, by, weight, what: `${SUBJECTS[by]} ${did}` },
  ];
  const work = by === "paperclip" ? "signal" : "progress";
  const edit = by === "person" ? "progress" : "signal";
  if (status?.to === "in_review" || status?.to === "done")
    return moment("progress", `moved it to ${status.to}`);
  if (formerAgentId !== undefined) return moment("assignment", "changed its assignee");
  if (status) return moment(edit, `moved it to ${status.to}`);
  if (kind === "document") return moment(work, "wrote a document");
  if (kind === "work") return moment(work, "added a file or a work product");
  if (kind === "answer") return moment(edit, "answered its question");
  if (kind === "wake_cause") return moment("wake_cause", "ended its wait");
  return moment(kind === "edit" ? edit : "signal", "changed it");
}

function ofComment(comment: Comment): Moment {
  const { id, createdAt: at, createdByRunId: runId } = comment;
  if (isByUser(comment)) return { id, at, by: "person", weight: "progress", what: "a person commented" };
  if (comment.authorAgentId || comment.authorUserId)
    return { id, at, runId, by: "agent", weight: "comment", what: "an agent commented" };
  return { id, at, by: "paperclip", weight: "signal", what: "Paperclip commented" };
}

function ofChild({
  id,
  status,
  createdAt,
  updatedAt,
  completedAt,
  createdByAgentId,
}: Facts["children"][number]): Moment[] {
  const by = createdByAgentId ? "agent" : "person";
  const made: Moment = {
    id,
    at: createdAt,
    by,
    weight: "progress",
    what: `${SUBJECTS[by]} added a child issue`,
  };
  if (!isClosed(status)) return [made];
  return [
    made,
    { id, at: completedAt ?? updatedAt, by: "paperclip", weight: "wake_cause", what: "a child issue closed" },
  ];
}
