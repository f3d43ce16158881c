import { and, asc, between, eq, gt, inArray, isNotNull, type SQL } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import type { Order } from "../orders.ts";
import { ofCompany } from "../rows.ts";
import { type NumberedKind, orders } from "../schema/orders.ts";
import { watches } from "../schema/reaper.ts";

// The numbered orders, from which the reaper counts its nudges.

/** What a person says or reassigns is no nudge. */
export const NUDGE_KINDS: NumberedKind[] = ["nudge", "probe", "retry", "handover"];

export interface NumberedOrder
  extends Pick<
    Order,
    "key" | "issueId" | "by" | "at" | "agentId" | "route" | "wakesAfter" | "runs" | "costUsd"
  > {
  number: number;
  kind: NumberedKind;
  /** Kiki has yet to see what came of it. */
  pending: boolean;
  /** Why it started no run, as a sentence. */
  refusal: string | null;
}

async function numbered(scope: CompanyScope, ...fits: SQL[]): Promise<NumberedOrder[]> {
  const rows = await scope.db
    .select()
    .from(orders)
    .where(ofCompany(scope, orders, isNotNull(orders.number), ...fits))
    .orderBy(asc(orders.number));
  return rows.map(({ state, ...row }) => ({
    ...(row as Omit<NumberedOrder, "pending" | "refusal">),
    pending: !["ended", "run_queued", "guarding"].includes(state.is),
    refusal: state.is === "ended" && state.outcome.is.endsWith("refused") ? state.outcome.words : null,
  }));
}

export function numberedOrdersOn(scope: CompanyScope, issueId: string): Promise<NumberedOrder[]> {
  return numbered(scope, eq(orders.issueId, issueId));
}

export function handoversTo(scope: CompanyScope, agentId: string, since: Date): Promise<NumberedOrder[]> {
  return numbered(scope, eq(orders.kind, "handover"), eq(orders.agentId, agentId), gt(orders.at, since));
}

export function nudgesIn(
  scope: CompanyScope,
  { from, to }: { from: Date; to: Date },
): Promise<NumberedOrder[]> {
  return numbered(scope, between(orders.at, from, to), inArray(orders.kind, NUDGE_KINDS));
}

/** The agents that were asked since then, and whose issue is still stalled. */
export async function agentsNotAnswering(scope: CompanyScope, since: Date): Promise<string[]> {
  const sameIssue = and(eq(watches.companyId, orders.companyId), eq(watches.issueId, orders.issueId));
  const wasAsked = [isNotNull(orders.number), gt(orders.at, since), inArray(orders.kind, ["nudge", "retry"])];
  const rows = await scope.db
    .selectDistinct({ agentId: watches.agentId })
    .from(orders)
    .innerJoin(watches, and(sameIssue, eq(watches.agentId, orders.agentId), isNotNull(watches.cause)))
    .where(ofCompany(scope, orders, ...wasAsked));
  return rows.map(({ agentId }) => agentId);
}

export async function saveCost(
  scope: CompanyScope,
  key: string,
  cost: Pick<Order, "runs" | "costUsd">,
): Promise<void> {
  await scope.db
    .update(orders)
    .set(cost)
    .where(ofCompany(scope, orders, eq(orders.key, key)));
}
