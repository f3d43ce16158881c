import type { Paperclip } from "../paperclip/client.ts";
import { type UpdatedIssue, updateIssue } from "../paperclip/issue-writes.ts";
import { getVisibleIssue, type Placement } from "../paperclip/issues.ts";
import { sideOf } from "./history.ts";

// Paperclip cannot make a write depend on what Kiki read. So Kiki sees afterwards what its write
// replaced, and puts back what someone else had set in between.

const FIELDS = ["status", "assigneeAgentId", "assigneeUserId"] as const;

/** Plain JSON, to be saved before it is undone. */
export interface LostRace {
  wrote: Partial<Placement>;
  restore: Partial<Placement>;
}

/** What a write changed. After a lost reply, the write's `IssueEvent` is one. */
interface Replaced {
  from: Partial<Placement>;
  to: Partial<Placement>;
}

/** Older releases do not say, and then nothing seems replaced. */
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

/**
 * Restores the fields that still show what Kiki wrote: a later change is the last word. Safe to repeat.
 * Returns whether it wrote.
 */
export async function undoLostRace(
  { paperclip, company }: { paperclip: Paperclip; company: { id: string } },
  issueId: string,
  { wrote, restore }: LostRace,
): Promise<boolean> {
  const issue = await getVisibleIssue(paperclip, company.id, issueId);
  const fields = FIELDS.filter(
    (field) =>
      field in restore && issue && showsWrite(issue, wrote, field) && issue[field] !== restore[field],
  );
  if (fields.length > 0) await updateIssue(paperclip, issueId, pick(restore, fields));
  return fields.length > 0;
}

function showsWrite(issue: Placement, wrote: Partial<Placement>, field: keyof Placement): boolean {
  // An issue that Kiki's write set going is checked out at once by the run that the write started.
  const wasStarted = field === "status" && wrote.status === "todo" && issue.status === "in_progress";
  return !(field in wrote) || issue[field] === wrote[field] || wasStarted;
}

function pick(placement: Partial<Placement>, fields: (keyof Placement)[]): Partial<Placement> {
  return Object.fromEntries(fields.map((field) => [field, placement[field]]));
}
