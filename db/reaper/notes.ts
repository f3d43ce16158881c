import { and, asc, desc, eq, inArray, isNull, like, type SQL } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany, ofIssue } from "../rows.ts";
import { marks } from "../schema/reaper.ts";

export type SavedNote = typeof marks.$inferSelect;

export function notesOn(scope: CompanyScope, issueId: string): Promise<SavedNote[]> {
  return scope.db
    .select()
    .from(marks)
    .where(ofIssue(scope, marks, issueId));
}

/** Returns whether it was new. */
export async function saveNote(
  scope: CompanyScope,
  note: Omit<typeof marks.$inferInsert, "companyId" | "pending">,
): Promise<boolean> {
  const added = await scope.db
    .insert(marks)
    .values({ ...note, companyId: scope.company.id, pending: note.kind !== "stopped" })
    .onConflictDoNothing()
    .returning({ ref: marks.ref });
  return added.length > 0;
}

/** Saved before Kiki stops a run, or it would take that for a person's wish that the work stay stopped. */
export async function saveStop(scope: CompanyScope, issueId: string, runId: string, at: Date): Promise<void> {
  await saveNote(scope, { issueId, kind: "stopped", ref: runId, at });
}

export async function finishNote(scope: CompanyScope, { issueId, kind, ref }: SavedNote): Promise<void> {
  await scope.db
    .update(marks)
    .set({ pending: false })
    .where(ofIssue(scope, marks, issueId, eq(marks.kind, kind), eq(marks.ref, ref)));
}

/** Of the messages whose keys begin so. */
export async function latestWarningKey(scope: CompanyScope, prefix: string): Promise<string | undefined> {
  const [latest] = await scope.db
    .select({ key: marks.messageKey })
    .from(marks)
    .where(ofCompany(scope, marks, like(marks.messageKey, `${prefix}%`)))
    .orderBy(desc(marks.at))
    .limit(1);
  return latest?.key ?? undefined;
}

function unposted(scope: CompanyScope): SQL | undefined {
  return ofCompany(scope, marks, eq(marks.kind, "warned"), isNull(marks.messageKey));
}

/** Oldest first. */
export function unpostedWarnings(scope: CompanyScope): Promise<SavedNote[]> {
  return scope.db.select().from(marks).where(unposted(scope)).orderBy(asc(marks.at));
}

export async function placeWarnings(
  scope: CompanyScope,
  messageKey: string,
  issueIds: string[],
): Promise<void> {
  await scope.db
    .update(marks)
    .set({ messageKey })
    .where(and(unposted(scope), inArray(marks.issueId, issueIds)));
}

/** How many warnings a message holds, and the lines of the first few. */
export async function warningsIn(
  scope: CompanyScope,
  messageKey: string,
  most: number,
): Promise<{ total: number; lines: string[] }> {
  const inMessage = ofCompany(scope, marks, eq(marks.messageKey, messageKey));
  const rows = await scope.db
    .select({ line: marks.line })
    .from(marks)
    .where(inMessage)
    .orderBy(asc(marks.at), asc(marks.issueId))
    .limit(most);
  return { total: await scope.db.$count(marks, inMessage), lines: rows.flatMap(({ line }) => line ?? []) };
}
