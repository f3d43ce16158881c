import {
  and,
  arrayContains,
  count,
  desc,
  eq,
  gt,
  inArray,
  isNotNull,
  isNull,
  lt,
  max,
  min,
  notExists,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { messages } from "./schema/messages.ts";
import { noticeCopies, notices } from "./schema/notices.ts";

export type NoticeRow = typeof notices.$inferSelect;
export type NewNotice = Omit<typeof notices.$inferInsert, "companyId">;
export type CopyRow = Omit<typeof noticeCopies.$inferSelect, "companyId">;

/** A copy, with what the outbox holds of its message. */
export interface CopyWithMessage {
  copy: CopyRow;
  message: SavedMessage | null;
}

export type SavedMessage = Pick<
  typeof messages.$inferSelect,
  "key" | "ts" | "contentHash" | "dueAt" | "isUndeliverable"
>;

const isStanding = isNull(notices.endedAt);
const isChanged = gt(notices.changes, 0);

/** Returns nothing if one with that key stands already. */
export async function addNotice(scope: CompanyScope, notice: NewNotice): Promise<NoticeRow | undefined> {
  const [added] = await scope.db
    .insert(notices)
    .values({ ...notice, companyId: scope.company.id })
    .onConflictDoNothing()
    .returning();
  return added;
}

/** Changes a standing notice, for delivery to see. Returns it as it then is. */
export async function changeNotice(
  scope: CompanyScope,
  key: string,
  change: Partial<NewNotice>,
): Promise<NoticeRow | undefined> {
  const [row] = await scope.db
    .update(notices)
    .set({ ...change, changes: sql`${notices.changes} + 1` })
    .where(ofCompany(scope, notices, eq(notices.key, key), isStanding))
    .returning();
  return row;
}

export interface NoticeFilter {
  key?: string;
  prefix?: string;
  kind?: NoticeRow["kind"];
  issueId?: string;
}

export function listStanding(
  scope: CompanyScope,
  { key, prefix, kind, issueId }: NoticeFilter,
): Promise<NoticeRow[]> {
  const conditions: (SQL | undefined)[] = [
    key === undefined ? undefined : eq(notices.key, key),
    prefix === undefined ? undefined : sql`starts_with(${notices.key}, ${prefix})`,
    kind && eq(notices.kind, kind),
    issueId === undefined ? undefined : arrayContains(notices.issueIds, [issueId]),
  ];
  return scope.db
    .select()
    .from(notices)
    .where(ofCompany(scope, notices, isStanding, ...conditions));
}

/** The standing stalls, requests, waste and trouble. The other kinds add nothing that waits for a person. */
export async function listNeedingPerson(
  scope: CompanyScope,
  filter: NoticeFilter = {},
): Promise<NoticeRow[]> {
  return (await listStanding(scope, filter)).filter(({ kind }) =>
    ["stall", "request", "trouble", "waste"].includes(kind),
  );
}

/** The notice that a button or form with this key came from. It may have moved on, or ended. */
export async function findLatestNotice(scope: CompanyScope, key: string): Promise<NoticeRow | undefined> {
  const [row] = await scope.db
    .select()
    .from(notices)
    .where(ofCompany(scope, notices, or(eq(notices.key, key), eq(notices.formerKey, key))))
    .orderBy(desc(notices.endedAt), desc(eq(notices.key, key)))
    .limit(1);
  return row;
}

/** Those that stand, and those whose end delivery has yet to see. */
const isLive = or(isStanding, isChanged);

export function listLive(scope: CompanyScope): Promise<NoticeRow[]> {
  return scope.db
    .select()
    .from(notices)
    .where(ofCompany(scope, notices, isLive));
}

export function listLiveCopies(scope: CompanyScope): Promise<CopyWithMessage[]> {
  const { key, ts, contentHash, dueAt, isUndeliverable } = messages;
  return scope.db
    .select({ copy: noticeCopies, message: { key, ts, contentHash, dueAt, isUndeliverable } })
    .from(notices)
    .innerJoin(noticeCopies, ofCompany(scope, noticeCopies, eq(noticeCopies.groupKey, notices.groupKey)))
    .leftJoin(messages, ofCompany(scope, messages, eq(key, noticeCopies.messageKey)))
    .where(ofCompany(scope, notices, isLive));
}

/** Of the notices that delivery has yet to see: how many, and when the first and the last were raised. */
export async function summariseChanged(
  scope: CompanyScope,
): Promise<{ count: number; first: Date | null; last: Date | null; oldestSince: Date | null }> {
  const [row] = await scope.db
    .select({
      count: count(),
      first: min(notices.raisedAt),
      last: max(notices.raisedAt),
      oldestSince: min(notices.since),
    })
    .from(notices)
    .where(ofCompany(scope, notices, isChanged));
  return row ?? { count: 0, first: null, last: null, oldestSince: null };
}

/** A change that was saved since `notice` was read stays unseen. */
export async function markSeen(scope: CompanyScope, notice: NoticeRow): Promise<void> {
  await scope.db
    .update(notices)
    .set({ changes: sql`${notices.changes} - ${notice.changes}` })
    .where(ofCompany(scope, notices, eq(notices.groupKey, notice.groupKey)));
}

export async function deleteEndedBefore(scope: CompanyScope, before: Date): Promise<void> {
  const old = ofCompany(scope, notices, lt(notices.endedAt, before), eq(notices.changes, 0));
  const groups = scope.db.select({ groupKey: notices.groupKey }).from(notices).where(old);
  await scope.db
    .delete(noticeCopies)
    .where(ofCompany(scope, noticeCopies, inArray(noticeCopies.groupKey, groups)));
  await scope.db.delete(notices).where(old);
}

export async function findNoticeOfGroup(
  scope: CompanyScope,
  groupKey: string,
): Promise<NoticeRow | undefined> {
  const [row] = await scope.db
    .select()
    .from(notices)
    .where(ofCompany(scope, notices, eq(notices.groupKey, groupKey)));
  return row;
}

export function copiesOf(scope: CompanyScope, groupKey: string): Promise<CopyRow[]> {
  return scope.db
    .select()
    .from(noticeCopies)
    .where(ofCompany(scope, noticeCopies, eq(noticeCopies.groupKey, groupKey)));
}

/** The notices that ended while they were on the list in this message, the last to end first. */
export async function listEndedOn(scope: CompanyScope, messageKey: string): Promise<NoticeRow[]> {
  const rows = await scope.db
    .select({ notice: notices })
    .from(noticeCopies)
    .innerJoin(notices, ofCompany(scope, notices, eq(notices.groupKey, noticeCopies.groupKey)))
    .where(
      ofCompany(
        scope,
        noticeCopies,
        eq(noticeCopies.messageKey, messageKey),
        eq(noticeCopies.listed, true),
        isNotNull(notices.endedAt),
      ),
    )
    .orderBy(desc(notices.endedAt), notices.key);
  return rows.map(({ notice }) => notice);
}

export async function groupsToldTo(scope: CompanyScope, userId: string): Promise<Set<string>> {
  const rows = await scope.db
    .select({ groupKey: noticeCopies.groupKey })
    .from(noticeCopies)
    .where(ofCompany(scope, noticeCopies, eq(noticeCopies.userId, userId)));
  return new Set(rows.map(({ groupKey }) => groupKey));
}

/** Keeps a statement far below the drivers' limit on parameters. */
const ROWS_AT_ONCE = 500;

export async function saveCopies(scope: CompanyScope, copies: CopyRow[]): Promise<void> {
  for (let from = 0; from < copies.length; from += ROWS_AT_ONCE) {
    await scope.db
      .insert(noticeCopies)
      .values(
        copies.slice(from, from + ROWS_AT_ONCE).map((copy) => ({ ...copy, companyId: scope.company.id })),
      )
      .onConflictDoUpdate({
        target: [noticeCopies.companyId, noticeCopies.groupKey, noticeCopies.userId],
        set: {
          messageKey: sql`excluded.message_key`,
          listed: sql`excluded.listed`,
          sentAt: sql`excluded.sent_at`,
          toldAt: sql`excluded.told_at`,
          shownAt: sql`excluded.shown_at`,
          toldNews: sql`excluded.told_news`,
          remindedAt: sql`excluded.reminded_at`,
        },
      });
  }
}

export async function saveToldNews(scope: CompanyScope, copy: CopyRow, toldNews: string[]): Promise<void> {
  await scope.db
    .update(noticeCopies)
    .set({ toldNews })
    .where(
      ofCompany(
        scope,
        noticeCopies,
        eq(noticeCopies.groupKey, copy.groupKey),
        eq(noticeCopies.userId, copy.userId),
      ),
    );
}

export type SentDm = Pick<CopyRow, "userId"> & Pick<NoticeRow, "priority">;

/** The DMs that were sent unasked after that time, for all companies. */
export function listSentSince({ db }: CompanyScope, since: Date): Promise<SentDm[]> {
  const { companyId, groupKey, userId, sentAt } = noticeCopies;
  return db
    .select({ userId, priority: notices.priority })
    .from(noticeCopies)
    .innerJoin(notices, and(eq(notices.companyId, companyId), eq(notices.groupKey, groupKey)))
    .where(gt(sentAt, since));
}

export async function groupHasMessages(scope: CompanyScope, groupKey: string): Promise<boolean> {
  return (await scope.db.$count(messages, ofCompany(scope, messages, eq(messages.groupKey, groupKey)))) > 0;
}

/** Delivered DMs that call themselves open, though no copy knows of them. Oldest first. */
export function listUnclaimedDms(scope: CompanyScope): Promise<(typeof messages.$inferSelect)[]> {
  const claims = scope.db
    .select({ messageKey: noticeCopies.messageKey })
    .from(noticeCopies)
    .where(ofCompany(scope, noticeCopies, eq(noticeCopies.messageKey, messages.key)));
  const isOpen = sql`${messages.content} -> 'payload' ->> 'open' = 'true'`;
  return scope.db
    .select()
    .from(messages)
    .where(
      ofCompany(
        scope,
        messages,
        and(isNotNull(messages.groupKey), isNotNull(messages.ts), isOpen, notExists(claims)),
      ),
    )
    .orderBy(messages.ts);
}
