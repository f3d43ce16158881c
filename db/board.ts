import { asc, gt, inArray, lt, lte, sql } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { boardEntries } from "./schema/board.ts";

export type BoardEntry = Omit<typeof boardEntries.$inferSelect, "companyId">;

/** Oldest change first. */
export function boardEntriesBetween(
  scope: CompanyScope,
  after: number,
  upTo: number,
  most: number,
): Promise<BoardEntry[]> {
  return scope.db
    .select()
    .from(boardEntries)
    .where(ofCompany(scope, boardEntries, gt(boardEntries.position, after), lte(boardEntries.position, upTo)))
    .orderBy(asc(boardEntries.position))
    .limit(most);
}

export function boardEntriesAmong(scope: CompanyScope, issueIds: string[]): Promise<BoardEntry[]> {
  return scope.db
    .select()
    .from(boardEntries)
    .where(ofCompany(scope, boardEntries, inArray(boardEntries.issueId, issueIds)));
}

export async function saveBoardEntries({ db, company }: CompanyScope, entries: BoardEntry[]): Promise<void> {
  await db
    .insert(boardEntries)
    .values(entries.map((entry) => ({ ...entry, companyId: company.id })))
    .onConflictDoUpdate({
      target: [boardEntries.companyId, boardEntries.issueId],
      set: {
        position: sql`excluded.position`,
        issue: sql`excluded.issue`,
        unreadable: sql`excluded.unreadable`,
        leftAt: sql`excluded.left_at`,
      },
    });
}

export async function pruneBoardEntries(scope: CompanyScope, leftBefore: Date): Promise<void> {
  await scope.db
    .delete(boardEntries)
    .where(ofCompany(scope, boardEntries, lt(boardEntries.leftAt, leftBefore)));
}
