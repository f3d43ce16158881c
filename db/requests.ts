import { desc, eq, gte, isNotNull, isNull, lt, or, sql } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { requests } from "./schema/requests.ts";

export type RequestRow = typeof requests.$inferSelect;
export type OpenRequest = Pick<RequestRow, "key" | "kind" | "version" | "issueId"> & { isAnswered: boolean };

const isOpen = isNull(requests.endedAt);

/** Without their texts, which can be long. */
export function listOpenRequests(scope: CompanyScope): Promise<OpenRequest[]> {
  const { key, kind, version, issueId, answer } = requests;
  return scope.db
    .select({ key, kind, version, issueId, isAnswered: sql<boolean>`${isNotNull(answer)}` })
    .from(requests)
    .where(ofCompany(scope, requests, isOpen));
}

/** The open one, or else the one that ended last. */
export async function findRequest(scope: CompanyScope, key: string): Promise<RequestRow | undefined> {
  const [row] = await scope.db
    .select()
    .from(requests)
    .where(ofCompany(scope, requests, eq(requests.key, key)))
    .orderBy(desc(requests.id))
    .limit(1);
  return row;
}

export async function addRequest(
  scope: CompanyScope,
  row: Omit<typeof requests.$inferInsert, "companyId">,
): Promise<void> {
  await scope.db.insert(requests).values({ ...row, companyId: scope.company.id });
}

export async function updateRequest(
  scope: CompanyScope,
  id: number,
  change: Partial<RequestRow>,
): Promise<void> {
  await scope.db.update(requests).set(change).where(eq(requests.id, id));
}

/** Saves an answer unless the request has one, has ended or has changed. Returns whether it did. */
export async function claimRequest(
  scope: CompanyScope,
  { id, version }: RequestRow,
  answer: unknown,
): Promise<boolean> {
  const claimed = await scope.db
    .update(requests)
    .set({ answer })
    .where(
      ofCompany(
        scope,
        requests,
        eq(requests.id, id),
        eq(requests.version, version),
        isOpen,
        isNull(requests.answer),
      ),
    )
    .returning({ id: requests.id });
  return claimed.length > 0;
}

export type RequestWait = Pick<RequestRow, "kind" | "identifier" | "askedAt" | "settledAt" | "verb">;

/** Those settled since then, and those that still wait. */
export function listRequestWaits(scope: CompanyScope, since: Date): Promise<RequestWait[]> {
  const { kind, identifier, askedAt, settledAt, verb } = requests;
  return scope.db
    .select({ kind, identifier, askedAt, settledAt, verb })
    .from(requests)
    .where(ofCompany(scope, requests, or(isNull(settledAt), gte(settledAt, since))));
}

export async function pruneRequests(scope: CompanyScope, before: Date): Promise<void> {
  await scope.db.delete(requests).where(ofCompany(scope, requests, lt(requests.endedAt, before)));
}
