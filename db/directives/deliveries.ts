import { and, eq, getTableColumns, inArray, ne, type SQL } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany } from "../rows.ts";
import { deliveries } from "../schema/directives.ts";

export type Delivery = Omit<typeof deliveries.$inferSelect, "companyId">;
export type DeliveryStatus = Delivery["status"];
/** Without the text, which the poll has no use for. */
export type DeliverySummary = Omit<Delivery, "written">;

function ofAgents(scope: CompanyScope, agentIds: string[]): SQL | undefined {
  return ofCompany(scope, deliveries, inArray(deliveries.agentId, agentIds));
}

export function listDeliveries({ db, company }: CompanyScope): Promise<DeliverySummary[]> {
  const { written: _, companyId, ...summary } = getTableColumns(deliveries);
  return db.select(summary).from(deliveries).where(eq(companyId, company.id));
}

export async function findDelivery(scope: CompanyScope, agentId: string): Promise<Delivery | undefined> {
  const [row] = await scope.db
    .select()
    .from(deliveries)
    .where(ofAgents(scope, [agentId]));
  return row;
}

export async function saveDelivery({ db, company }: CompanyScope, delivery: Delivery): Promise<void> {
  await db
    .insert(deliveries)
    .values({ ...delivery, companyId: company.id })
    .onConflictDoUpdate({ target: [deliveries.companyId, deliveries.agentId], set: delivery });
}

export async function updateDeliveries(
  scope: CompanyScope,
  agentIds: string[],
  change: Partial<Delivery>,
): Promise<void> {
  await scope.db.update(deliveries).set(change).where(ofAgents(scope, agentIds));
}

/** Whether Kiki keeps another agent's block in this file. Agents of several companies can share one. */
export async function isOthersFile({ db }: CompanyScope, agentId: string, path: string): Promise<boolean> {
  const kept = inArray(deliveries.status, ["written", "pending", "contested"]);
  return (
    (await db.$count(deliveries, and(eq(deliveries.path, path), ne(deliveries.agentId, agentId), kept))) > 0
  );
}
