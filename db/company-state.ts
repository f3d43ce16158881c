import { and, eq } from "drizzle-orm";
import type { z } from "zod";
import type { CompanyScope } from "./database.ts";
import { companyState } from "./schema/company-state.ts";

export async function readState<T>(
  { db, company }: CompanyScope,
  name: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const [row] = await db
    .select({ stored: companyState.stored })
    .from(companyState)
    .where(and(eq(companyState.companyId, company.id), eq(companyState.name, name)));
  return row && schema.parse(row.stored.value);
}

export async function writeState({ db, company }: CompanyScope, name: string, value: unknown): Promise<void> {
  await db
    .insert(companyState)
    .values({ companyId: company.id, name, stored: { value } })
    .onConflictDoUpdate({ target: [companyState.companyId, companyState.name], set: { stored: { value } } });
}
