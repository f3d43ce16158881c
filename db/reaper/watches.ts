import { asc, count, eq, gte, inArray, isNotNull, isNull, lte, or, sql } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany, ofIssue } from "../rows.ts";
import { type Cause, stalls, watches } from "../schema/reaper.ts";

export type Watch = typeof watches.$inferSelect;

export async function findWatch(scope: CompanyScope, issueId: string): Promise<Watch | undefined> {
  const [watch] = await scope.db
    .select()
    .from(watches)
    .where(ofIssue(scope, watches, issueId));
  return watch;
}

export async function saveWatch(
  scope: CompanyScope,
  watch: Omit<typeof watches.$inferInsert, "companyId">,
): Promise<void> {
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

/** What is stalled or waits on a person, oldest first. */
export function notableWatches(scope: CompanyScope): Promise<Watch[]> {
  return scope.db
    .select()
    .from(watches)
    .where(ofCompany(scope, watches, or(isNotNull(watches.cause), isNotNull(watches.waitsOn))))
    .orderBy(asc(watches.since), asc(watches.issueId));
}

/** Those of these issues that are stalled now. */
export async function stalledAmong(
  scope: CompanyScope,
  issueIds: string[],
): Promise<Map<string, { cause: Cause; since: Date; evidence: string }>> {
  const rows = await scope.db
    .select()
    .from(watches)
    .where(ofCompany(scope, watches, isNotNull(watches.cause), inArray(watches.issueId, issueIds)));
  return new Map(
    rows.flatMap(({ issueId, cause, since, finding }) =>
      cause && since && finding ? [[issueId, { cause, since, evidence: finding.evidence }]] : [],
    ),
  );
}

/** By agent id. */
export async function agentLoads(
  scope: CompanyScope,
): Promise<Map<string, { open: number; stalled: number; waiting: number }>> {
  const rows = await scope.db
    .select({
      agentId: watches.agentId,
      open: count(),
      stalled: count(watches.cause),
      waiting: count(watches.waitsOn),
    })
    .from(watches)
    .where(ofCompany(scope, watches))
    .groupBy(watches.agentId);
  return new Map(rows.map(({ agentId, ...load }) => [agentId, load]));
}

export function countDueNudges(scope: CompanyScope): Promise<number> {
  return scope.db.$count(watches, ofCompany(scope, watches, eq(watches.nudgeDue, true)));
}

export type DueNudge = Pick<Watch, "issueId" | "agentId">;

/**
 * Each agent's first issue whose nudge is due: the highest priority, then the oldest. In that order too.
 * With `promptWithin`, stalls that were seen that soon after their last signal go before all others.
 */
export function firstDueNudges(scope: CompanyScope, promptWithin?: number): Promise<DueNudge[]> {
  const seenAfter = sql`extract(epoch from ${stalls.seenAt} - ${stalls.beganAt}) * 1000`;
  const isLate = (promptWithin ? sql`${seenAfter} > ${promptWithin}` : sql`false`).as("is_late");
  const { issueId, agentId, priority, since } = watches;
  const firsts = scope.db
    .selectDistinctOn([agentId], { issueId, agentId, priority, since, isLate })
    .from(watches)
    .leftJoin(stalls, ofCompany(scope, stalls, eq(stalls.issueId, issueId), isNull(stalls.endedAt)))
    .where(ofCompany(scope, watches, eq(watches.nudgeDue, true)))
    .orderBy(agentId, asc(isLate), priority, since)
    .as("firsts");
  return scope.db
    .select({ issueId: firsts.issueId, agentId: firsts.agentId })
    .from(firsts)
    .orderBy(asc(firsts.isLate), asc(firsts.priority), asc(firsts.since));
}

/** Has the issues that were never read read soon. Returns whether there are any. */
export async function hurryUnread(
  scope: CompanyScope,
  agentId: string | undefined,
  now: Date,
): Promise<boolean> {
  const unread = ofCompany(
    scope,
    watches,
    isNull(watches.finding),
    agentId ? eq(watches.agentId, agentId) : undefined,
  );
  await scope.db
    .update(watches)
    .set({ recheckAt: now })
    .where(sql`${unread} and coalesce(${watches.recheckAt} > ${now.toISOString()}, true)`);
  return (await scope.db.$count(watches, unread)) > 0;
}

/** Issues that are due, and of which Kiki knows no more than their row in a list. */
export function countUnread(scope: CompanyScope, now: Date): Promise<number> {
  return scope.db.$count(
    watches,
    ofCompany(scope, watches, isNull(watches.finding), lte(watches.dueAt, now)),
  );
}

export function watchesFailing(scope: CompanyScope, times: number): Promise<Watch[]> {
  return scope.db
    .select()
    .from(watches)
    .where(ofCompany(scope, watches, gte(watches.failedReads, times)))
    .orderBy(asc(watches.issueId));
}
