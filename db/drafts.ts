import { and, desc, eq, inArray, lt, ne, or, sql } from "drizzle-orm";
import { DAY, later } from "../src/base/time.ts";
import type { CompanyScope } from "./database.ts";
import { isUndecided } from "./proposals.ts";
import { ofCompany } from "./rows.ts";
import { drafts } from "./schema/drafts.ts";
import { proposals } from "./schema/proposals.ts";

export type Draft = typeof drafts.$inferSelect;

const KEPT = 7 * DAY;

/** Returns the draft that has the key, which may be an earlier one. */
export async function addDraft(
  scope: CompanyScope,
  draft: Omit<typeof drafts.$inferInsert, "companyId">,
): Promise<Draft> {
  const [row] = await scope.db
    .insert(drafts)
    .values({ ...draft, companyId: scope.company.id })
    .onConflictDoUpdate({ target: [drafts.companyId, drafts.key], set: { key: draft.key } })
    .returning();
  return row as Draft;
}

export async function findDraft(scope: CompanyScope, key: string): Promise<Draft | undefined> {
  const [row] = await scope.db
    .select()
    .from(drafts)
    .where(ofCompany(scope, drafts, eq(drafts.key, key)));
  return row;
}

export async function changeDraft(scope: CompanyScope, draft: Draft, change: Partial<Draft>): Promise<Draft> {
  const { key } = draft;
  await scope.db
    .update(drafts)
    .set({ key, ...change })
    .where(ofCompany(scope, drafts, eq(drafts.key, key)));
  return { ...draft, ...change };
}

export function pressedDrafts(scope: CompanyScope): Promise<Draft[]> {
  return scope.db
    .select()
    .from(drafts)
    .where(ofCompany(scope, drafts, eq(drafts.state, "pressed")));
}

/** A person's proposals that wait for a decision, or are on their way to Paperclip. */
export function openProposalsOf(scope: CompanyScope, userId: string): Promise<Draft[]> {
  const undecided = scope.db
    .select({ id: proposals.issueId })
    .from(proposals)
    .where(ofCompany(scope, proposals, isUndecided));
  const isOpen = or(eq(drafts.state, "pressed"), inArray(drafts.issueId, undecided));
  return scope.db
    .select()
    .from(drafts)
    .where(ofCompany(scope, drafts, eq(drafts.userId, userId), eq(drafts.verb, "propose"), isOpen));
}

/** The project of the work that was last given from a channel. */
export async function lastProjectIn(scope: CompanyScope, channelId: string): Promise<string | undefined> {
  const [row] = await scope.db
    .select({ outline: drafts.outline })
    .from(drafts)
    .where(
      ofCompany(
        scope,
        drafts,
        eq(drafts.state, "given"),
        sql`${drafts.thread} ->> 'channelId' = ${channelId}`,
      ),
    )
    .orderBy(desc(drafts.createdAt))
    .limit(1);
  return row?.outline.project?.id;
}

export async function pruneDrafts(scope: CompanyScope, before: Date, now: Date): Promise<void> {
  const isCounted = and(eq(drafts.state, "given"), eq(drafts.verb, "propose"));
  const isOld = or(
    lt(drafts.createdAt, before),
    and(lt(drafts.createdAt, later(now, -KEPT)), sql`not ${isCounted}`),
  );
  await scope.db.delete(drafts).where(ofCompany(scope, drafts, ne(drafts.state, "pressed"), isOld));
}
