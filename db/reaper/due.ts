import { asc, between, desc, eq, inArray, isNotNull, isNull, lte, or, type SQL, sql } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany } from "../rows.ts";
import { watches } from "../schema/reaper.ts";
import type { Watch } from "./watches.ts";

export type ListedWatch = Pick<
  Watch,
  "issueId" | "identifier" | "agentId" | "priority" | "updatedAt" | "dueAt" | "recheckAt"
>;

/** A change never postpones a reading: an issue in a loop changes all the time. */
export async function saveListed(scope: CompanyScope, listed: ListedWatch[], now: Date): Promise<void> {
  if (listed.length === 0) return;
  // One parameter for the whole page: building and binding thousands takes longer than fetching them.
  await scope.db.execute(sql`
    insert into ${watches} (company_id, issue_id, identifier, agent_id, priority, updated_at, due_at, recheck_at)
    select ${scope.company.id}, * from json_to_recordset(${JSON.stringify(listed)}::text::json) as listed(
      "issueId" text, identifier text, "agentId" text, priority integer,
      "updatedAt" timestamptz, "dueAt" timestamptz, "recheckAt" timestamptz)
    on conflict (company_id, issue_id) do update set
      agent_id = excluded.agent_id,
      priority = excluded.priority,
      updated_at = excluded.updated_at,
      due_at = least(watches.due_at, excluded.due_at, case when watches.eager then ${now.toISOString()}::text::timestamptz end),
      recheck_at = least(watches.recheck_at, excluded.recheck_at)
    where watches.updated_at <> excluded.updated_at`);
}

/** Forgets issues that are no longer watched, except those whose end has yet to be recorded. */
export async function saveUnwatched(scope: CompanyScope, issueIds: string[], now: Date): Promise<void> {
  if (issueIds.length === 0) return;
  const listed = inArray(watches.issueId, issueIds);
  await scope.db
    .delete(watches)
    .where(ofCompany(scope, watches, listed, or(isNull(watches.eager), eq(watches.eager, false))));
  await scope.db
    .update(watches)
    .set({ dueAt: now, nudgeDue: false })
    .where(ofCompany(scope, watches, listed));
}

/** Makes the issues with these ids, or of the agents with these ids, due. */
export async function makeDue(scope: CompanyScope, ids: string[], now: Date): Promise<void> {
  if (ids.length === 0) return;
  await scope.db
    .update(watches)
    .set({ dueAt: now })
    .where(ofCompany(scope, watches, or(inArray(watches.issueId, ids), inArray(watches.agentId, ids))));
}

export async function makeStalledDue(scope: CompanyScope, now: Date): Promise<void> {
  await scope.db
    .update(watches)
    .set({ dueAt: now })
    .where(ofCompany(scope, watches, isNotNull(watches.cause)));
}

export async function recheckAll(scope: CompanyScope, now: Date): Promise<void> {
  await scope.db.update(watches).set({ recheckAt: now }).where(ofCompany(scope, watches));
}

async function firstIds(scope: CompanyScope, fits: SQL, order: SQL[], most: number): Promise<string[]> {
  const rows = await scope.db
    .select({ issueId: watches.issueId })
    .from(watches)
    .where(ofCompany(scope, watches, fits))
    .orderBy(...order)
    .limit(most);
  return rows.map(({ issueId }) => issueId);
}

export function dueIssues(scope: CompanyScope, now: Date, most: number): Promise<string[]> {
  return firstIds(scope, lte(watches.dueAt, now), [asc(watches.priority), asc(watches.dueAt)], most);
}

/** The last to have fallen due, and none from before `since`. */
export function lastDueIssues(scope: CompanyScope, since: Date, now: Date, most: number): Promise<string[]> {
  return firstIds(scope, between(watches.dueAt, since, now), [desc(watches.dueAt)], most);
}

/** Issues that wait to be read or nudged. */
export function countBacklog(scope: CompanyScope, now: Date): Promise<number> {
  const waits = or(lte(watches.dueAt, now), eq(watches.nudgeDue, true));
  return scope.db.$count(watches, ofCompany(scope, watches, waits));
}

export function issuesToRecheck(scope: CompanyScope, now: Date, most: number): Promise<string[]> {
  return firstIds(scope, lte(watches.recheckAt, now), [asc(watches.recheckAt)], most);
}
