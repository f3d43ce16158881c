import { and, arrayContains, eq, isNull, not, type SQL, sql } from "drizzle-orm";
import type { PgUpdateSetSource } from "drizzle-orm/pg-core";
import type { CompanyScope } from "./database.ts";
import { ofIssue } from "./rows.ts";
import { type PendingChange, proposals } from "./schema/proposals.ts";

export type Proposal = typeof proposals.$inferSelect;

export const isUndecided = and(isNull(proposals.verdict), not(proposals.gone));
export const hasCard = eq(proposals.place, "card");

export async function findProposal(scope: CompanyScope, issueId: string): Promise<Proposal | undefined> {
  const [row] = await scope.db
    .select()
    .from(proposals)
    .where(ofIssue(scope, proposals, issueId));
  return row;
}

export async function putProposal(scope: CompanyScope, proposal: Proposal): Promise<void> {
  await scope.db
    .insert(proposals)
    .values(proposal)
    .onConflictDoUpdate({ target: [proposals.companyId, proposals.issueId], set: proposal });
}

async function updateWhere(
  scope: CompanyScope,
  issueId: string,
  change: PgUpdateSetSource<typeof proposals>,
  ...conditions: (SQL | undefined)[]
): Promise<Proposal | undefined> {
  const [row] = await scope.db
    .update(proposals)
    .set(change)
    .where(ofIssue(scope, proposals, issueId, ...conditions))
    .returning();
  return row;
}

/** Writes only the given columns, so a pending change that was claimed meanwhile stays. */
export async function updateProposal(
  scope: CompanyScope,
  issueId: string,
  change: Partial<Proposal>,
): Promise<Proposal> {
  const row = await updateWhere(scope, issueId, change);
  if (!row) throw new Error(`The database no longer holds the proposal ${issueId}`);
  return row;
}

/** Saves a pending change if there is none, and if the proposal still is as `expected`. The first claim wins. */
export function claimChange(
  scope: CompanyScope,
  issueId: string,
  pendingChange: PendingChange,
  expected: Partial<Pick<Proposal, "verdict" | "place" | "textHash" | "buttonsOnly" | "assigneeName">>,
): Promise<Proposal | undefined> {
  const conditions = Object.entries(expected).map(([name, value]) => {
    const column = proposals[name as keyof typeof expected];
    return value === null ? isNull(column) : eq(column, value);
  });
  const free = and(
    isNull(proposals.pendingChange),
    not(proposals.gone),
    eq(proposals.round, pendingChange.round),
  );
  const change = { pendingChange, ...(pendingChange.kind === "decide" && { dissentUnchecked: true }) };
  return updateWhere(scope, issueId, change, free, ...conditions);
}

/** True the first time for each mark. */
export async function claimTelling(scope: CompanyScope, issueId: string, mark: string): Promise<boolean> {
  const told = sql`array_append(${proposals.told}, ${mark})`;
  return (
    (await updateWhere(scope, issueId, { told }, not(arrayContains(proposals.told, [mark])))) !== undefined
  );
}
