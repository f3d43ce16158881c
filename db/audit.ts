import type { CompanyScope } from "./database.ts";
import { auditEntries } from "./schema/audit.ts";

export type AuditEntry = typeof auditEntries.$inferSelect;

export async function recordAudit(
  { db, company, now }: CompanyScope & { now: () => Date },
  entry: Pick<AuditEntry, "actor" | "action" | "detail"> & { issue?: string },
): Promise<void> {
  const detail = entry.detail.replaceAll("\0", "");
  await db.insert(auditEntries).values({ ...entry, detail, companyId: company.id, at: now() });
}
