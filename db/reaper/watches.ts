import { asc, between, desc, eq, gt, inArray, isNotNull, isNull, lte, or, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { CompanyScope } from "../database.ts";
import { ofCompany, ofIssue } from "../rows.ts";
import { stalls, watches } from "../schema/reaper.ts";

export type Watch = typeof watches.$inferSelect;
export type ListedWatch = Pick<
  Watch,
  "issueId" | "identifier" | "agentId" | "priority" | "rank" | "dueAt" | "recheckAt"
>;

/** In one parameter, as there can be more ids than a query takes parameters. */
function among(column: PgColumn, ids: string[]): SQL {
  return sql`${column} in (select json_array_elements_text(${JSON.stringify(ids)}::text::json))`;
}

export async function findWatch(scope: CompanyScope, issueId: string): Promise<Watch | undefined> {
  const [watch] = await scope.db
    .select()
    .from(watches)
    .where(ofIssue(scope, watches, issueId));
  return watch;
}

export async function saveWatch(scope: CompanyScope, watch: ListedWatch & Partial<Watch>): Promise<void> {
  await scope.db
    .insert(watches)
    .values({ ...watch, companyId: scope.company.id })
    .onConflictDoUpdate({ target: [watches.companyId, watches.issueId], set: watch });
}

export async function updateWatch(
  scope: CompanyScope,
  issueId: string,
  change: Partial<Watch>,
): Promise<void> {
  await scope.db
    .update(watches)
    .set(change)
    .where(ofIssue(scope, watches, issueId));
}

export async function dropWatch(scope: CompanyScope, issueId: string): Promise<void> {
  await scope.db.delete(watches).where(ofIssue(scope, watches, issueId));
}

/** A change never postpones a reading: an issue in a loop changes all the time. */
export async function saveListed(scope: CompanyScope, listed: ListedWatch[], now: Date): Promise<void> {
  if (listed.length === 0) return;
  // One parameter for the whole page: building and binding thousands takes longer than fetching them.
  await scope.db.execute(sql`
    insert into ${watches} (company_id, issue_id, identifier, agent_id, priority, rank, due_at, recheck_at)
    select ${scope.company.id}, * from json_to_recordset(${JSON.stringify(listed)}::text::json) as listed(
      "issueId" text, identifier text, "agentId" text, priority integer, rank integer,
      "dueAt" timestamptz, "recheckAt" timestamptz)
    on conflict (company_id, issue_id) do update set
      agent_id = excluded.agent_id,
      priority = excluded.priority,
      rank = case when watches.eager then 0 else excluded.rank end,
      due_at = least(watches.due_at, excluded.due_at, case when watches.eager then ${now.toISOString()}::text::timestamptz end),
      recheck_at = least(watches.recheck_at, excluded.recheck_at)`);
}

/** Forgets issues that are no longer open, except those whose end has yet to be recorded. */
export async function saveUnwatched(scope: CompanyScope, issueIds: string[], now: Date): Promise<void> {
  if (issueIds.length === 0) return;
  const listed = among(watches.issueId, issueIds);
  await scope.db
    .delete(watches)
    .where(ofCompany(scope, watches, listed, or(isNull(watches.eager), eq(watches.eager, false))));
  await scope.db
    .update(watches)
    .set({ dueAt: now, nudgeDue: false, retryAfter: null })
    .where(ofCompany(scope, watches, listed));
}

/** Makes the issues with these ids, or of the agents with these ids, due before those that merely may stall. */
export async function makeDue(scope: CompanyScope, ids: string[], now: Date, rank = 1): Promise<void> {
  if (ids.length === 0) return;
  await scope.db
    .update(watches)
    .set({ dueAt: now, rank: sql`least(${watches.rank}, ${rank})` })
    .where(ofCompany(scope, watches, or(among(watches.issueId, ids), among(watches.agentId, ids))));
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
  const order = [asc(watches.rank), asc(watches.priority), asc(watches.dueAt)];
  return firstIds(scope, lte(watches.dueAt, now), order, most);
}

/** The last to have fallen due, and none from before `since`. */
export function lastDueIssues(scope: CompanyScope, since: Date, now: Date, most: number): Promise<string[]> {
  return firstIds(scope, between(watches.dueAt, since, now), [desc(watches.dueAt)], most);
}

export function issuesToRecheck(scope: CompanyScope, now: Date, most: number): Promise<string[]> {
  return firstIds(scope, lte(watches.recheckAt, now), [asc(watches.recheckAt)], most);
}

/** Issues that wait to be read or nudged. */
export function countBacklog(scope: CompanyScope, now: Date): Promise<number> {
  const waits = or(lte(watches.dueAt, now), eq(watches.nudgeDue, true));
  return scope.db.$count(watches, ofCompany(scope, watches, waits));
}

/** Issues that Kiki should know more of than it does: due and never read, long overdue, or failing. */
export async function unreadIssues(scope: CompanyScope, now: Date, overdue: Date): Promise<string[]> {
  const neverRead = sql`${isNull(watches.reading)} and ${lte(watches.dueAt, now)}`;
  const rows = await scope.db
    .select({ issueId: watches.issueId })
    .from(watches)
    .where(ofCompany(scope, watches, or(neverRead, lte(watches.dueAt, overdue), gt(watches.failedReads, 0))));
  return rows.map(({ issueId }) => issueId);
}

/** The issues that have been read, but for those that waited for something and have changed since. */
export async function readIssues(scope: CompanyScope, now: Date): Promise<string[]> {
  const holds = or(eq(watches.eager, false), isNull(watches.dueAt), gt(watches.dueAt, now));
  const rows = await scope.db
    .select({ issueId: watches.issueId })
    .from(watches)
    .where(ofCompany(scope, watches, isNotNull(watches.reading), holds));
  return rows.map(({ issueId }) => issueId);
}

export async function watchedAmong(scope: CompanyScope, issueIds: string[]): Promise<string[]> {
  const rows = await scope.db
    .select({ issueId: watches.issueId })
    .from(watches)
    .where(ofCompany(scope, watches, among(watches.issueId, issueIds)));
  return rows.map(({ issueId }) => issueId);
}

/** Those of these issues that have been read neither with nor without success. */
export async function neverReadAmong(scope: CompanyScope, issueIds: string[]): Promise<string[]> {
  if (issueIds.length === 0) return [];
  const isNew = sql`${isNull(watches.reading)} and ${isNull(watches.failedReads)}`;
  const rows = await scope.db
    .select({ issueId: watches.issueId })
    .from(watches)
    .where(ofCompany(scope, watches, isNew, among(watches.issueId, issueIds)));
  return rows.map(({ issueId }) => issueId);
}

/** Those whose next move does not follow from their row. */
export function notableWatches(scope: CompanyScope): Promise<Watch[]> {
  return scope.db
    .select()
    .from(watches)
    .where(ofCompany(scope, watches, or(eq(watches.eager, true), gt(watches.failedReads, 0))));
}

/** Those that wait for a provider's limit to reset, or for another issue's trial run. */
export function watchesAwaitingTrial(scope: CompanyScope): Promise<Watch[]> {
  return scope.db
    .select()
    .from(watches)
    .where(
      ofCompany(
        scope,
        watches,
        or(inArray(watches.cause, ["quota", "outage", "refused"]), isNotNull(watches.retryAfter)),
      ),
    )
    .orderBy(asc(watches.priority), asc(watches.issueId));
}

/** Those of these issues that are stalled by trouble of their own. */
export async function stalledAmong(
  scope: CompanyScope,
  issueIds: string[],
): Promise<Map<string, { cause: string; since: Date }>> {
  const rows = await scope.db
    .select({ issueId: watches.issueId, cause: watches.cause, since: watches.since })
    .from(watches)
    .where(ofCompany(scope, watches, isNotNull(watches.cause), among(watches.issueId, issueIds)));
  return new Map(
    rows.flatMap(({ issueId, cause, since }) => (cause && since ? [[issueId, { cause, since }]] : [])),
  );
}

/** The agents whose runs the provider refuses. */
export async function refusedAgents(scope: CompanyScope): Promise<string[]> {
  const rows = await scope.db
    .selectDistinct({ agentId: watches.agentId })
    .from(watches)
    .where(ofCompany(scope, watches, inArray(watches.cause, ["login", "credit", "quota", "outage"])));
  return rows.map(({ agentId }) => agentId);
}

export type DueNudge = Pick<Watch, "issueId" | "agentId" | "retryAs">;

/**
 * Each agent's first issue whose nudge is due: a retry, then the highest priority, then the oldest. In that
 * order too. With `promptWithin`, stalls that were seen that soon after their last signal go before the others.
 */
export function firstDueNudges(scope: CompanyScope, promptWithin?: number): Promise<DueNudge[]> {
  const { issueId, agentId, priority, since, retryAs } = watches;
  const seenAfter = sql`extract(epoch from ${stalls.seenAt} - ${stalls.beganAt}) * 1000`;
  const isLate = promptWithin ? sql`${seenAfter} > ${promptWithin}` : sql`false`;
  const turn = sql`case when ${retryAs} is not null then 0 when ${isLate} then 2 else 1 end`.as("turn");
  const firsts = scope.db
    .selectDistinctOn([agentId], { issueId, agentId, priority, since, retryAs, turn })
    .from(watches)
    .leftJoin(stalls, ofCompany(scope, stalls, eq(stalls.issueId, issueId), isNull(stalls.endedAt)))
    .where(ofCompany(scope, watches, eq(watches.nudgeDue, true)))
    .orderBy(agentId, asc(turn), priority, since)
    .as("firsts");
  return scope.db
    .select({ issueId: firsts.issueId, agentId: firsts.agentId, retryAs: firsts.retryAs })
    .from(firsts)
    .orderBy(asc(firsts.turn), asc(firsts.priority), asc(firsts.since));
}
