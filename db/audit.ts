import { and, desc, eq, gte } from "drizzle-orm";
import { andList } from "../src/base/text.ts";
import { currentAbsences } from "./absences.ts";
import type { CompanyScope, Database } from "./database.ts";
import { auditEntries } from "./schema/audit.ts";

export type AuditEntry = typeof auditEntries.$inferSelect;

export async function recordAudit(
  { db, company, now }: CompanyScope & { now: () => Date },
  entry: Pick<AuditEntry, "actor" | "action" | "detail"> & { issue?: string },
): Promise<void> {
  const absences = entry.actor === "kiki" ? [] : await currentAbsences({ db, company }, now());
  const away = absences.filter(({ standInId }) => standInId === entry.actor).map(({ userName }) => userName);
  const role = away.length > 0 ? ` (Standing in for ${andList(away)}.)` : "";
  const detail = (entry.detail + role).replaceAll("\0", "");
  await db.insert(auditEntries).values({ ...entry, detail, companyId: company.id, at: now() });
}

/** Newest first. */
export function listAudit(
  db: Database,
  { companyId, issue, since }: { companyId?: string; issue?: string; since?: Date },
): Promise<AuditEntry[]> {
  return db
    .select()
    .from(auditEntries)
    .where(
      and(
        companyId ? eq(auditEntries.companyId, companyId) : undefined,
        issue ? eq(auditEntries.issue, issue) : undefined,
        since && gte(auditEntries.at, since),
      ),
    )
    .orderBy(desc(auditEntries.at), desc(auditEntries.id));
}
