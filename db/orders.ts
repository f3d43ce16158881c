import { asc, desc, eq, isNotNull, isNull, lt, max, or } from "drizzle-orm";
import { DAY, later } from "../src/base/time.ts";
import type { CompanyScope } from "./database.ts";
import { ofCompany, ofIssue } from "./rows.ts";
import { orders } from "./schema/orders.ts";

export type Order = typeof orders.$inferSelect;
export type OrderRow = Omit<typeof orders.$inferInsert, "companyId">;

/** How long words that a closed issue did not get can still reopen it. */
const WORDS_KEPT = 7 * DAY;

/** Undefined if its key or its number is taken. */
export async function addOrder(scope: CompanyScope, order: OrderRow): Promise<Order | undefined> {
  const [added] = await scope.db
    .insert(orders)
    .values({ ...order, companyId: scope.company.id })
    .onConflictDoNothing()
    .returning();
  return added;
}

export async function findOrder(scope: CompanyScope, key: string): Promise<Order | undefined> {
  const [order] = await scope.db
    .select()
    .from(orders)
    .where(ofCompany(scope, orders, eq(orders.key, key)));
  return order;
}

/** Undefined if another process has changed it since it was read. */
export async function changeOrder(
  scope: CompanyScope,
  { key, revision }: Order,
  change: Partial<Order>,
): Promise<Order | undefined> {
  const [changed] = await scope.db
    .update(orders)
    .set({ ...change, revision: revision + 1 })
    .where(ofCompany(scope, orders, eq(orders.key, key), eq(orders.revision, revision)))
    .returning();
  return changed;
}

/** An issue's orders share a lane. One that has no issue has a lane of its own. */
export function laneOf({ issueId, key }: Pick<Order, "issueId" | "key">): string {
  return issueId ?? key;
}

export function openOrdersIn(scope: CompanyScope, lane: string): Promise<Order[]> {
  const inLane = or(eq(orders.issueId, lane), eq(orders.key, lane));
  return scope.db
    .select()
    .from(orders)
    .where(ofCompany(scope, orders, isNotNull(orders.dueAt), inLane))
    .orderBy(asc(orders.position));
}

/** When each lane is next due, those of the oldest orders first. */
export async function dueLanes(scope: CompanyScope): Promise<Map<string, number>> {
  const open = await scope.db
    .select({ issueId: orders.issueId, key: orders.key, dueAt: orders.dueAt })
    .from(orders)
    .where(ofCompany(scope, orders, isNotNull(orders.dueAt)))
    .orderBy(asc(orders.position));
  const lanes = new Map<string, number>();
  for (const order of open)
    lanes.set(laneOf(order), Math.min(Number(order.dueAt), lanes.get(laneOf(order)) ?? Infinity));
  return lanes;
}

export function ordersOfPress(scope: CompanyScope, pressId: string): Promise<Order[]> {
  return scope.db
    .select()
    .from(orders)
    .where(ofCompany(scope, orders, eq(orders.pressId, pressId)))
    .orderBy(asc(orders.position));
}

export async function lastSentOrder(
  scope: CompanyScope,
  issueId: string,
  did: string,
): Promise<Order | undefined> {
  const [order] = await scope.db
    .select()
    .from(orders)
    .where(ofIssue(scope, orders, issueId, eq(orders.did, did), isNotNull(orders.route)))
    .orderBy(desc(orders.position))
    .limit(1);
  return order;
}

export async function highestNumber(scope: CompanyScope, issueId: string): Promise<number> {
  const [row] = await scope.db
    .select({ highest: max(orders.number) })
    .from(orders)
    .where(ofIssue(scope, orders, issueId));
  return row?.highest ?? 0;
}

export async function pruneOrders(scope: CompanyScope, before: Date, now: Date): Promise<void> {
  const hasEnded = isNull(orders.dueAt);
  await scope.db.delete(orders).where(ofCompany(scope, orders, hasEnded, lt(orders.at, before)));
  await scope.db
    .update(orders)
    .set({ words: null })
    .where(
      ofCompany(scope, orders, hasEnded, isNotNull(orders.words), lt(orders.at, later(now, -WORDS_KEPT))),
    );
}
