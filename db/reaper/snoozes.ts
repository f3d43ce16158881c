import { gt } from "drizzle-orm";
import { latest } from "../../src/base/time.ts";
import type { CompanyScope } from "../database.ts";
import { ofCompany } from "../rows.ts";
import { snoozes } from "../schema/reaper.ts";

export async function saveSnooze(scope: CompanyScope, targetId: string, until: Date): Promise<void> {
  await scope.db
    .insert(snoozes)
    .values({ companyId: scope.company.id, targetId, until })
    .onConflictDoUpdate({ target: [snoozes.companyId, snoozes.targetId], set: { until } });
}

/** When each running snooze ends, by the id of its issue or agent. */
export async function runningSnoozes(scope: CompanyScope, now: Date): Promise<Map<string, Date>> {
  const rows = await scope.db
    .select()
    .from(snoozes)
    .where(ofCompany(scope, snoozes, gt(snoozes.until, now)));
  return new Map(rows.map(({ targetId, until }) => [targetId, until]));
}

/** When the last of the issue's own snooze and its agent's ends, if one of `running` covers it. */
export function snoozeEnd(
  running: ReadonlyMap<string, Date>,
  { id, assigneeAgentId }: { id: string; assigneeAgentId: string | null },
): Date | undefined {
  const [first, ...others] = [id, assigneeAgentId ?? id].flatMap((key) => running.get(key) ?? []);
  return first && latest(first, ...others);
}
