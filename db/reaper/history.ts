import { between, desc, eq, like, lt, ne } from "drizzle-orm";
import type { AuditEntry } from "../audit.ts";
import type { CompanyScope } from "../database.ts";
import { ofCompany } from "../rows.ts";
import { auditEntries } from "../schema/audit.ts";
import { alerts, attempts, marks, snoozes, stalls } from "../schema/reaper.ts";
import type { Attempt } from "./attempts.ts";
import type { StallRecord } from "./stalls.ts";

export interface Period {
  from: Date;
  to: Date;
}

export function stallsSeenIn(scope: CompanyScope, { from, to }: Period): Promise<StallRecord[]> {
  return scope.db
    .select()
    .from(stalls)
    .where(ofCompany(scope, stalls, between(stalls.seenAt, from, to)));
}

/** A lead's reassignment is no nudge. */
export function nudgesIn(scope: CompanyScope, { from, to }: Period): Promise<Attempt[]> {
  return scope.db
    .select()
    .from(attempts)
    .where(ofCompany(scope, attempts, between(attempts.at, from, to), ne(attempts.kind, "reassign")));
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

/** Attempts and marks that still matter are found again on their issues. */
export async function pruneStallHistory(scope: CompanyScope, before: Date): Promise<void> {
  await scope.db.delete(stalls).where(ofCompany(scope, stalls, lt(stalls.endedAt, before)));
  await scope.db.delete(alerts).where(ofCompany(scope, alerts, lt(alerts.closedAt, before)));
  await scope.db.delete(attempts).where(ofCompany(scope, attempts, lt(attempts.at, before)));
  await scope.db.delete(marks).where(ofCompany(scope, marks, lt(marks.at, before)));
  await scope.db.delete(snoozes).where(ofCompany(scope, snoozes, lt(snoozes.until, before)));
}
