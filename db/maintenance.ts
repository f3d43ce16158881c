import { desc, eq, isNull, type SQL } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { reviews } from "./schema/maintenance.ts";

export type ReviewRow = typeof reviews.$inferSelect;
type NewReview = Omit<typeof reviews.$inferInsert, "companyId">;

function ofProject(scope: CompanyScope, projectId: string, ...conditions: SQL[]): SQL | undefined {
  return ofCompany(scope, reviews, eq(reviews.projectId, projectId), ...conditions);
}

/** Undefined if the slot already has its review. */
export async function claimSlot(scope: CompanyScope, review: NewReview): Promise<ReviewRow | undefined> {
  const [claimed] = await scope.db
    .insert(reviews)
    .values({ ...review, companyId: scope.company.id })
    .onConflictDoNothing()
    .returning();
  return claimed;
}

export async function updateReview(
  scope: CompanyScope,
  { projectId, slot }: Pick<ReviewRow, "projectId" | "slot">,
  change: Partial<ReviewRow>,
): Promise<void> {
  await scope.db
    .update(reviews)
    .set(change)
    .where(ofProject(scope, projectId, eq(reviews.slot, slot)));
}

export function openReviews(scope: CompanyScope, projectId: string): Promise<ReviewRow[]> {
  return scope.db
    .select()
    .from(reviews)
    .where(ofProject(scope, projectId, isNull(reviews.endedAt)));
}

export async function latestReview(scope: CompanyScope, projectId: string): Promise<ReviewRow | undefined> {
  const [review] = await scope.db
    .select()
    .from(reviews)
    .where(ofProject(scope, projectId))
    .orderBy(desc(reviews.slot))
    .limit(1);
  return review;
}
