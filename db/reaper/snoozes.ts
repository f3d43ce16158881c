import { gt, inArray, max } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany } from "../rows.ts";
import { snoozes } from "../schema/reaper.ts";

export async function saveSnooze(scope: CompanyScope, targetId: string, until: Date): Promise<void> {
  await scope.db
    .insert(snoozes)
    .values({ companyId: scope.company.id, targetId, until })
    .onConflictDoUpdate({ target: [snoozes.companyId, snoozes.targetId], set: { until } });
}

/** The end of the longest snooze on any of these, which may be past. */
export async function snoozedUntil(scope: CompanyScope, targetIds: string[]): Promise<Date | undefined> {
  const [row] = await scope.db
    .select({ until: max(snoozes.until) })
    .from(snoozes)
    .where(ofCompany(scope, snoozes, inArray(snoozes.targetId, targetIds)));
  return row?.until ?? undefined;
}

export function countSnoozes(scope: CompanyScope, now: Date): Promise<number> {
  return scope.db.$count(snoozes, ofCompany(scope, snoozes, gt(snoozes.until, now)));
}
