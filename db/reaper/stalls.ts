import { inArray, isNull, sql } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany, ofIssue } from "../rows.ts";
import { stalls } from "../schema/reaper.ts";

export type StallRecord = typeof stalls.$inferSelect;

export async function findOpenStall(scope: CompanyScope, issueId: string): Promise<StallRecord | undefined> {
  const [stall] = await scope.db
    .select()
    .from(stalls)
    .where(ofIssue(scope, stalls, issueId, isNull(stalls.endedAt)));
  return stall;
}

export async function openStall(
  scope: CompanyScope,
  stall: Omit<typeof stalls.$inferInsert, "companyId">,
): Promise<void> {
  await scope.db
    .insert(stalls)
    .values({ ...stall, companyId: scope.company.id })
    .onConflictDoNothing();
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
