import type { LostRace, Move, Placement, Undoing } from "../../db/schema/orders.ts";
import { type IssueEvent, sideOf } from "../board/history.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { type UpdatedIssue, updateIssue } from "../paperclip/issue-writes.ts";
import { getVisibleIssue } from "../paperclip/issues.ts";

// Paperclip cannot make a write depend on what Kiki read. So Kiki sees afterwards what its write
// replaced, and puts back what someone else had set in between.

const FIELDS = ["status", "assigneeAgentId", "assigneeUserId"] as const;
/** Paperclip moves an issue between these by itself. */
const UNDER_WAY = ["todo", "in_progress", "blocked"];

/** What a write changed. Its `IssueEvent` is one. */
interface Replaced {
  from: Partial<Placement>;
  to: Partial<Placement>;
}

export function replacedBy({ changes }: UpdatedIssue): Replaced {
  return { from: sideOf(changes ?? {}, "from"), to: sideOf(changes ?? {}, "to") };
}

/**
 * Undefined unless the write replaced a value other than the one that Kiki had `read`. Then all that it
 * changed is to be taken back, as it was decided on facts that no longer held.
 */
export function lostRace(read: Partial<Placement>, { from, to }: Replaced): LostRace | undefined {
  const changed = FIELDS.filter((field) => field in from && field in to && from[field] !== to[field]);
  if (!changed.some((field) => field in read && from[field] !== read[field])) return undefined;
  return { wrote: pick(to, changed), restore: pick(from, changed) };
}

/** The edit that was made in one call with each comment, by the comment's id. */
export function editsByComment(events: IssueEvent[]): Map<string, IssueEvent> {
  const edits = new Map<string, IssueEvent>();
  let edit: IssueEvent | undefined;
  for (const event of events.filter(({ by }) => by === "person")) {
    if (event.withComment) edit = event;
    else if (event.kind === "comment" && event.commentId && edit) {
      edits.set(event.commentId, edit);
      edit = undefined;
    }
  }
  return edits;
}

/** An order's write in the issue's history, which tells of it even if Paperclip's reply was lost. */
export function editOf(
  events: IssueEvent[],
  since: number,
  { commentId, move }: { commentId?: string; move?: Move },
): IssueEvent | undefined {
  if (!move) return commentId ? editsByComment(events).get(commentId) : undefined;
  const fields = FIELDS.filter((field) => field in move);
  return events.findLast(
    ({ by, at, to, withComment }) =>
      by === "person" &&
      Number(at) > since &&
      !withComment &&
      fields.length > 0 &&
      fields.every((field) => to[field] === move[field]),
  );
}

/** What someone had set between Kiki's last read and the `edit` by which it made that `move`, if anything. */
export function raceLostBy(
  read: Partial<Placement>,
  move: Move,
  edit: IssueEvent,
  events: IssueEvent[],
): LostRace | undefined {
  const earlier = events.slice(0, events.indexOf(edit)).findLast(({ to }) => to.status);
  // The other's entry can be logged after Kiki's, and a comment does not show a move to the backlog.
  const logged =
    earlier?.to.status === "in_review" || UNDER_WAY.includes(earlier?.to.status ?? "")
      ? undefined
      : earlier?.to.status;
  const before = edit.status?.from ?? logged;
  // Only the write itself proves a block: Paperclip unblocks an issue for a run without logging that.
  const wasBlockedByChoice =
    before === "blocked" && earlier?.to.status === "blocked" && earlier.by !== "paperclip";
  const isPaperclipsOwn = [before, read.status].every((status) => UNDER_WAY.includes(status ?? ""));
  const { status: _, ...wrote } = edit.to;
  // The status is put back whatever it is by now, as Paperclip's recovery may have changed it again.
  if (before && before !== read.status && (wasBlockedByChoice || !isPaperclipsOwn))
    return { wrote, restore: { ...edit.from, status: before } };
  const race = lostRace(
    pick(
      read,
      FIELDS.filter((field) => field !== "status" && field in read),
    ),
    edit,
  );
  if (!race || move.status) return race;
  // A comment's own move stays: to set `blocked` again would read as a person's choice.
  const { status: __, ...restore } = race.restore;
  return { wrote: race.wrote, restore };
}

/** A person has set another status or assignee since, and theirs is the last word. */
export function hasMovedOn(events: IssueEvent[], { editId, race: { restore } }: Undoing): boolean {
  return events
    .slice(events.findIndex(({ id }) => id === editId) + 1)
    .some(
      ({ by, status, from }) =>
        by === "person" &&
        ((restore.status !== undefined && status !== undefined && status.to !== restore.status) ||
          (restore.assigneeAgentId !== undefined && from.assigneeAgentId === restore.assigneeAgentId)),
    );
}

/** The values to restore, of the fields that still show what Kiki wrote: a later change is the last word. */
export function stillOverwritten(issue: Placement, { wrote, restore }: LostRace): Partial<Placement> {
  const isOverwritten = (field: keyof Placement): boolean =>
    field in restore && showsWrite(issue, wrote, field) && issue[field] !== restore[field];
  return pick(restore, FIELDS.filter(isOverwritten));
}

/** Safe to repeat. */
export async function undoLostRace(
  { paperclip, company }: { paperclip: Paperclip; company: { id: string } },
  issueId: string,
  race: LostRace,
): Promise<void> {
  const issue = await getVisibleIssue(paperclip, company.id, issueId);
  const fields = issue ? stillOverwritten(issue, race) : {};
  if (Object.keys(fields).length > 0) await updateIssue(paperclip, issueId, fields);
}

function showsWrite(issue: Placement, wrote: Partial<Placement>, field: keyof Placement): boolean {
  // An issue that Kiki's write set going is checked out at once by the run that the write started.
  const wasStarted = field === "status" && wrote.status === "todo" && issue.status === "in_progress";
  return !(field in wrote) || issue[field] === wrote[field] || wasStarted;
}

function pick(placement: Partial<Placement>, fields: (keyof Placement)[]): Partial<Placement> {
  return Object.fromEntries(fields.map((field) => [field, placement[field]]));
}
