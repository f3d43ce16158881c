import { and, desc, eq } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { profiles } from "../schema/directives.ts";

type ProfileRow = typeof profiles.$inferSelect;

/** Newest first. */
export function latestVersions({ db, company }: CompanyScope, most: number): Promise<ProfileRow[]> {
  return db
    .select()
    .from(profiles)
    .where(eq(profiles.companyId, company.id))
    .orderBy(desc(profiles.version))
    .limit(most);
}

/** Fails if another process has taken the version, so that neither change is lost unnoticed. */
export async function addVersion(
  { db, company }: CompanyScope,
  row: Omit<ProfileRow, "companyId">,
): Promise<void> {
  await db.insert(profiles).values({ ...row, companyId: company.id });
}

export async function refreshVersion(
  { db, company }: CompanyScope,
  version: number,
  profile: unknown,
): Promise<void> {
  await db
    .update(profiles)
    .set({ profile })
    .where(and(eq(profiles.companyId, company.id), eq(profiles.version, version)));
}
