import { eq } from "drizzle-orm";
import { z } from "zod";
import type { Database } from "./database.ts";
import { companyState } from "./schema/company-state.ts";

const companySchema = z.object({ id: z.string(), name: z.string(), issuePrefix: z.string() });

/** The companies that Kiki has started for, without asking Paperclip. */
export async function knownCompanies(db: Database): Promise<z.output<typeof companySchema>[]> {
  const rows = await db.select().from(companyState).where(eq(companyState.name, "directory"));
  const companies = rows.map(({ stored }) => companySchema.parse(stored.value));
  return [...new Map(companies.map((company) => [company.id, company])).values()];
}
