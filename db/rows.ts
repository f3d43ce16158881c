import { and, eq, type SQL } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { CompanyScope } from "./database.ts";

type Condition = SQL | undefined;

export function ofCompany(
  scope: CompanyScope,
  table: { companyId: PgColumn },
  ...more: Condition[]
): Condition {
  return and(eq(table.companyId, scope.company.id), ...more);
}

export function ofIssue(
  scope: CompanyScope,
  table: { companyId: PgColumn; issueId: PgColumn },
  issueId: string,
  ...more: Condition[]
): Condition {
  return ofCompany(scope, table, eq(table.issueId, issueId), ...more);
}
