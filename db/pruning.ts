import { and, eq, lt } from "drizzle-orm";
import { DAY, later } from "../src/clock.ts";
import type { CompanyScope } from "./database.ts";
import { auditEntries } from "./schema/audit.ts";

const AUDIT_KEPT = 365 * DAY;

/** Proposals, decisions and messages are never pruned: their keys are what stops a second post. */
export async function pruneHistory({ db, company }: CompanyScope, now: Date): Promise<void> {
  await db
    .delete(auditEntries)
    .where(and(eq(auditEntries.companyId, company.id), lt(auditEntries.at, later(now, -AUDIT_KEPT))));
}
