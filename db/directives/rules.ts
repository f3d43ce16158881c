import { and, asc, eq } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { rules } from "../schema/directives.ts";

export type RuleStatus = (typeof rules.$inferSelect)["status"];

export async function selectRules(
  { db, company }: CompanyScope,
  { status, key }: { status?: RuleStatus; key?: string },
): Promise<unknown[]> {
  const rows = await db
    .select({ rule: rules.rule })
    .from(rules)
    .where(
      and(
        eq(rules.companyId, company.id),
        status && eq(rules.status, status),
        key === undefined ? undefined : eq(rules.key, key),
      ),
    )
    .orderBy(asc(rules.key));
  return rows.map(({ rule }) => rule);
}

export async function saveRule(
  { db, company }: CompanyScope,
  rule: { key: string; status: RuleStatus },
): Promise<void> {
  const saved = { status: rule.status, rule };
  await db
    .insert(rules)
    .values({ companyId: company.id, key: rule.key, ...saved })
    .onConflictDoUpdate({ target: [rules.companyId, rules.key], set: saved });
}
