import { and, asc, between, eq, gt, inArray, isNotNull, isNull, notInArray, type SQL } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany, ofIssue } from "../rows.ts";
import { attempts, orders, watches } from "../schema/reaper.ts";

export type Attempt = typeof attempts.$inferSelect;
export type Order = typeof orders.$inferSelect;
export type NewOrder = Omit<typeof orders.$inferInsert, "companyId" | "at" | "outcome">;
type NewAttempt = Omit<typeof attempts.$inferInsert, "companyId">;
type AttemptId = Pick<Attempt, "issueId" | "number">;

function one(scope: CompanyScope, { issueId, number }: AttemptId, ...more: SQL[]): SQL | undefined {
  return ofIssue(scope, attempts, issueId, eq(attempts.number, number), ...more);
}

export function attemptsOn(scope: CompanyScope, issueId: string): Promise<Attempt[]> {
  return scope.db
    .select()
    .from(attempts)
    .where(ofIssue(scope, attempts, issueId))
    .orderBy(asc(attempts.number));
}

export function attemptsSince(scope: CompanyScope, since: Date): Promise<Attempt[]> {
  return scope.db
    .select()
    .from(attempts)
    .where(ofCompany(scope, attempts, gt(attempts.at, since)));
}

/** What a person says or reassigns is no nudge. */
export function nudgesIn(scope: CompanyScope, { from, to }: { from: Date; to: Date }): Promise<Attempt[]> {
  const isNudge = notInArray(attempts.kind, ["reassign", "reply"]);
  return scope.db
    .select()
    .from(attempts)
    .where(ofCompany(scope, attempts, between(attempts.at, from, to), isNudge));
}

/** The agents that were asked since then, and whose issue is still stalled. */
export async function agentsNotAnswering(scope: CompanyScope, since: Date): Promise<string[]> {
  const sameIssue = and(eq(watches.companyId, attempts.companyId), eq(watches.issueId, attempts.issueId));
  const rows = await scope.db
    .selectDistinct({ agentId: attempts.agentId })
    .from(attempts)
    .innerJoin(watches, and(sameIssue, eq(watches.agentId, attempts.agentId), isNotNull(watches.cause)))
    .where(ofCompany(scope, attempts, gt(attempts.at, since), inArray(attempts.kind, ["nudge", "retry"])));
  return rows.map(({ agentId }) => agentId);
}

export function pendingAttempts(scope: CompanyScope): Promise<Attempt[]> {
  return scope.db
    .select()
    .from(attempts)
    .where(ofCompany(scope, attempts, eq(attempts.pending, true)));
}

/** Undefined if another process has taken that number. */
export async function claimAttempt(scope: CompanyScope, attempt: NewAttempt): Promise<Attempt | undefined> {
  const [claimed] = await scope.db
    .insert(attempts)
    .values({ ...attempt, companyId: scope.company.id })
    .onConflictDoNothing()
    .returning();
  return claimed;
}

/** False if the wake call has been made, or is being made. */
export async function claimWake(scope: CompanyScope, id: AttemptId, now: Date): Promise<boolean> {
  const claimed = await scope.db
    .update(attempts)
    .set({ wokeAt: now })
    .where(one(scope, id, isNull(attempts.wokeAt)))
    .returning({ number: attempts.number });
  return claimed.length > 0;
}

export async function updateAttempt(
  scope: CompanyScope,
  id: AttemptId,
  change: Partial<Attempt>,
): Promise<void> {
  await scope.db.update(attempts).set(change).where(one(scope, id));
}

export async function dropAttempt(scope: CompanyScope, id: AttemptId): Promise<void> {
  await scope.db.delete(attempts).where(one(scope, id));
}

/** Returns the order as it was first saved under its key. */
export async function saveOrder(scope: CompanyScope, order: NewOrder, at: Date): Promise<Order> {
  const note = order.note?.replaceAll("\0", "");
  const [saved] = await scope.db
    .insert(orders)
    .values({ ...order, note, at, companyId: scope.company.id })
    .onConflictDoUpdate({ target: [orders.companyId, orders.key], set: { key: order.key } })
    .returning();
  return saved as Order;
}

export function openOrders(scope: CompanyScope): Promise<Order[]> {
  return scope.db
    .select()
    .from(orders)
    .where(ofCompany(scope, orders, isNull(orders.outcome)))
    .orderBy(asc(orders.at));
}

/** The person's words are with the agent or back with them by now, so they are not kept. */
export async function finishOrder(
  scope: CompanyScope,
  key: string,
  outcome: Order["outcome"],
): Promise<void> {
  await scope.db
    .update(orders)
    .set({ outcome, note: null })
    .where(ofCompany(scope, orders, eq(orders.key, key)));
}
