import { between, desc, eq, inArray, isNull, like, lt, sql } from "drizzle-orm";
import type { AuditEntry } from "../audit.ts";
import type { CompanyScope } from "../database.ts";
import { ofCompany, ofIssue } from "../rows.ts";
import { auditEntries } from "../schema/audit.ts";
import { marks, snoozes, stalls } from "../schema/reaper.ts";

export type StallRecord = typeof stalls.$inferSelect;

/** Open or ended. */
export async function findLatestStall(
  scope: CompanyScope,
  issueId: string,
): Promise<StallRecord | undefined> {
  const [stall] = await scope.db
    .select()
    .from(stalls)
    .where(ofIssue(scope, stalls, issueId))
    .orderBy(desc(stalls.id))
    .limit(1);
  return stall;
}

export function openStalls(scope: CompanyScope): Promise<StallRecord[]> {
  return scope.db
    .select()
    .from(stalls)
    .where(ofCompany(scope, stalls, isNull(stalls.endedAt)));
}

export function stallsSeenIn(
  scope: CompanyScope,
  { from, to }: { from: Date; to: Date },
): Promise<StallRecord[]> {
  return scope.db
    .select()
    .from(stalls)
    .where(ofCompany(scope, stalls, between(stalls.seenAt, from, to)));
}

/** False if the issue has an open one. */
export async function addStall(
  scope: CompanyScope,
  stall: Omit<typeof stalls.$inferInsert, "companyId">,
): Promise<boolean> {
  const added = await scope.db
    .insert(stalls)
    .values({ ...stall, companyId: scope.company.id })
    .onConflictDoNothing()
    .returning({ id: stalls.id });
  return added.length > 0;
}

export async function updateOpenStall(
  scope: CompanyScope,
  issueId: string,
  change: Partial<StallRecord>,
): Promise<void> {
  await scope.db
    .update(stalls)
    .set(change)
    .where(ofIssue(scope, stalls, issueId, isNull(stalls.endedAt)));
}

/** Records how the issues of past stalls ended, or with null that they are open again. */
export async function saveClosedAs(
  scope: CompanyScope,
  issueIds: string[],
  closedAs: string | null,
): Promise<void> {
  if (issueIds.length === 0) return;
  const differs = sql`${stalls.closedAs} is distinct from ${closedAs}`;
  await scope.db
    .update(stalls)
    .set({ closedAs })
    .where(ofCompany(scope, stalls, inArray(stalls.issueId, issueIds), differs));
}

/** An issue's latest entries, oldest first. */
export async function stallTimeline(
  scope: CompanyScope,
  identifier: string,
  most: number,
): Promise<AuditEntry[]> {
  const entries = await scope.db
    .select()
    .from(auditEntries)
    .where(
      ofCompany(
        scope,
        auditEntries,
        eq(auditEntries.issue, identifier),
        like(auditEntries.action, "stall.%"),
      ),
    )
    .orderBy(desc(auditEntries.id))
    .limit(most);
  return entries.reverse();
}

/** Orders and marks that still matter are found again on their issues. */
export async function pruneStallHistory(scope: CompanyScope, before: Date): Promise<void> {
  await scope.db.delete(stalls).where(ofCompany(scope, stalls, lt(stalls.endedAt, before)));
  await scope.db.delete(marks).where(ofCompany(scope, marks, lt(marks.at, before)));
  await scope.db.delete(snoozes).where(ofCompany(scope, snoozes, lt(snoozes.until, before)));
}
