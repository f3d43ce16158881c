import { asc, eq, inArray, isNotNull, isNull, lt, lte } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany, ofIssue } from "./rows.ts";
import { awaitedWords } from "./schema/work.ts";

export type AwaitedRow = typeof awaitedWords.$inferSelect;
export type NewAwaited = Omit<typeof awaitedWords.$inferInsert, "companyId">;

export async function addAwaited(scope: CompanyScope, awaited: NewAwaited): Promise<void> {
  await scope.db
    .insert(awaitedWords)
    .values({ ...awaited, companyId: scope.company.id })
    .onConflictDoNothing();
}

export async function findAwaited(scope: CompanyScope, key: string): Promise<AwaitedRow | undefined> {
  const [row] = await scope.db
    .select()
    .from(awaitedWords)
    .where(ofCompany(scope, awaitedWords, eq(awaitedWords.key, key)));
  return row;
}

export async function changeAwaited(
  scope: CompanyScope,
  key: string,
  change: Partial<AwaitedRow>,
): Promise<void> {
  await scope.db
    .update(awaitedWords)
    .set(change)
    .where(ofCompany(scope, awaitedWords, eq(awaitedWords.key, key)));
}

export async function dropAwaited(scope: CompanyScope, key: string): Promise<void> {
  await scope.db.delete(awaitedWords).where(ofCompany(scope, awaitedWords, eq(awaitedWords.key, key)));
}

export async function markSourcesChanged(scope: CompanyScope, issueIds: string[], now: Date): Promise<void> {
  await scope.db
    .update(awaitedWords)
    .set({ lookAt: now })
    .where(ofCompany(scope, awaitedWords, inArray(awaitedWords.sourceId, issueIds)));
}

export function dueAwaited(scope: CompanyScope, now: Date): Promise<AwaitedRow[]> {
  return scope.db
    .select()
    .from(awaitedWords)
    .where(ofCompany(scope, awaitedWords, lte(awaitedWords.lookAt, now)))
    .orderBy(asc(awaitedWords.since));
}

/** Words that come so long after a reply are no answer to it. */
export async function pruneAwaitedReplies(scope: CompanyScope, before: Date): Promise<void> {
  await scope.db
    .delete(awaitedWords)
    .where(ofCompany(scope, awaitedWords, isNull(awaitedWords.question), lt(awaitedWords.since, before)));
}

/** Oldest first. */
export function questionsOn(scope: CompanyScope, issueId: string): Promise<AwaitedRow[]> {
  return scope.db
    .select()
    .from(awaitedWords)
    .where(ofIssue(scope, awaitedWords, issueId, isNotNull(awaitedWords.question)))
    .orderBy(asc(awaitedWords.since));
}
