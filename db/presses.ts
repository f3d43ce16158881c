import { asc, eq, lt } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { presses } from "./schema/presses.ts";

export type PressRow = typeof presses.$inferSelect;

export async function savePress(scope: CompanyScope, row: Omit<PressRow, "companyId">): Promise<void> {
  await scope.db
    .insert(presses)
    .values({ ...row, companyId: scope.company.id })
    .onConflictDoUpdate({ target: [presses.companyId, presses.id], set: row });
}

export function pressesSavedBefore(scope: CompanyScope, before: Date): Promise<PressRow[]> {
  return scope.db
    .select()
    .from(presses)
    .where(ofCompany(scope, presses, lt(presses.savedAt, before)))
    .orderBy(asc(presses.savedAt));
}

export async function findPress(scope: CompanyScope, id: string): Promise<PressRow | undefined> {
  const [row] = await scope.db
    .select()
    .from(presses)
    .where(ofCompany(scope, presses, eq(presses.id, id)));
  return row;
}

export async function revisePress(scope: CompanyScope, id: string, press: PressRow["press"]): Promise<void> {
  await scope.db
    .update(presses)
    .set({ press })
    .where(ofCompany(scope, presses, eq(presses.id, id)));
}

export async function forgetPress(scope: CompanyScope, id: string): Promise<void> {
  await scope.db.delete(presses).where(ofCompany(scope, presses, eq(presses.id, id)));
}
