import { asc, gt, inArray, lt, lte, type SQL, sql } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { boardEntries } from "./schema/board.ts";
import { companyState } from "./schema/company-state.ts";

export const BOARD_STATE = "board";

export type BoardEntry = Omit<typeof boardEntries.$inferSelect, "companyId">;

function changedBetween(scope: CompanyScope, after: number, upTo: number): SQL | undefined {
  return ofCompany(scope, boardEntries, gt(boardEntries.position, after), lte(boardEntries.position, upTo));
}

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
    .where(changedBetween(scope, after, upTo))
    .orderBy(asc(boardEntries.position))
    .limit(most);
}

/** The same, without the rows themselves. */
export function boardChangesBetween(
  scope: CompanyScope,
  after: number,
  upTo: number,
  most: number,
): Promise<Pick<BoardEntry, "issueId" | "position">[]> {
  return scope.db
    .select({ issueId: boardEntries.issueId, position: boardEntries.position })
    .from(boardEntries)
    .where(changedBetween(scope, after, upTo))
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
  // One parameter for the batch, as binding hundreds is slow. A row goes as text, so that Postgres leaves its escapes alone.
  const rows = entries.map(({ issue, unreadable, ...entry }) => ({
    ...entry,
    issue: issue && JSON.stringify(issue),
    unreadable: unreadable && JSON.stringify(unreadable),
  }));
  await db.execute(sql`
    insert into ${boardEntries} (company_id, issue_id, position, issue, unreadable, left_at)
    select ${company.id}, "issueId", position, issue::json, unreadable::json, "leftAt"
    from json_to_recordset(${JSON.stringify(rows)}::text::json)
      as entries("issueId" text, position bigint, issue text, unreadable text, "leftAt" timestamptz)
    on conflict (company_id, issue_id) do update set
      position = excluded.position,
      issue = excluded.issue,
      unreadable = excluded.unreadable,
      left_at = excluded.left_at`);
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
