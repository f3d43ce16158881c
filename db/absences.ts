import { asc, eq, gt } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { absences } from "./schema/notices.ts";

export type Absence = Omit<typeof absences.$inferSelect, "companyId">;

export function currentAbsences(scope: CompanyScope, now: Date): Promise<Absence[]> {
  return scope.db
    .select()
    .from(absences)
    .where(ofCompany(scope, absences, gt(absences.until, now)))
    .orderBy(asc(absences.userId));
}

export async function saveAbsence(scope: CompanyScope, absence: Absence): Promise<void> {
  await scope.db
    .insert(absences)
    .values({ ...absence, companyId: scope.company.id })
    .onConflictDoUpdate({ target: [absences.companyId, absences.userId], set: absence });
}

export async function deleteAbsence(scope: CompanyScope, userId: string): Promise<void> {
  await scope.db.delete(absences).where(ofCompany(scope, absences, eq(absences.userId, userId)));
}
