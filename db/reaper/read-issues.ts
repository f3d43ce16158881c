import { and, eq, gt, inArray, isNotNull, isNull, not, or } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany } from "../rows.ts";
import { watches } from "../schema/reaper.ts";

/** The issues that have been read, but for those that waited for something and have changed since. */
export async function readIssues(scope: CompanyScope, now: Date): Promise<string[]> {
  const holds = or(not(eq(watches.eager, true)), isNull(watches.dueAt), gt(watches.dueAt, now));
  const rows = await scope.db
    .select({ issueId: watches.issueId })
    .from(watches)
    .where(ofCompany(scope, watches, and(isNotNull(watches.reading), holds)));
  return rows.map(({ issueId }) => issueId);
}

export async function watchedAmong(scope: CompanyScope, issueIds: string[]): Promise<string[]> {
  const rows = await scope.db
    .select({ issueId: watches.issueId })
    .from(watches)
    .where(ofCompany(scope, watches, inArray(watches.issueId, issueIds)));
  return rows.map(({ issueId }) => issueId);
}
