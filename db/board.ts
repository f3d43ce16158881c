import { asc, gt, inArray, lt, lte, sql } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { boardEntries } from "./schema/board.ts";
import { companyState } from "./schema/company-state.ts";

export const BOARD_STATE = "board";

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

/** Saves nothing, and returns false, unless the stored state still has this position. */
export async function replaceBoardState(
  { db, company }: CompanyScope,
  position: number,
  value: object,
): Promise<boolean> {
  const saved = await db
    .insert(companyState)
    .values({ companyId: company.id, name: BOARD_STATE, stored: { value } })
    .onConflictDoUpdate({
      target: [companyState.companyId, companyState.name],
      set: { stored: { value } },
      setWhere: sql`coalesce(${companyState.stored} #>> '{value,position}', '0') = ${String(position)}`,
    })
    .returning({ name: companyState.name });
  return saved.length > 0;
}
