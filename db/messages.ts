import { and, asc, eq, isNotNull, isNull, like, lte, max, ne, type SQL, sql } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { messages } from "./schema/messages.ts";

export type MessageRow = typeof messages.$inferSelect;
export type NewMessage = Omit<typeof messages.$inferInsert, "companyId" | "position">;
type Revision = Pick<MessageRow, "content" | "contentHash">;
export type DueMessage = Pick<MessageRow, "key" | "userId" | "ts">;

/** Returns whether the key was new. */
export async function addMessage(scope: CompanyScope, message: NewMessage): Promise<boolean> {
  const added = await scope.db
    .insert(messages)
    .values({ ...message, companyId: scope.company.id })
    .onConflictDoNothing()
    .returning({ key: messages.key });
  return added.length > 0;
}

/** Changes the content of a message, or of every copy in a group. Returns whether any differed. */
export async function reviseMessages(
  scope: CompanyScope,
  which: { key: string } | { groupKey: string },
  revision: Revision,
  now: Date,
): Promise<boolean> {
  const chosen = "key" in which ? eq(messages.key, which.key) : eq(messages.groupKey, which.groupKey);
  // New content waits for quiet hours and for the pause after a failure, but not for a planned repeat.
  const waits = sql`${messages.ts} is null or ${messages.failures} > 0`;
  const revised = await scope.db
    .update(messages)
    .set({
      ...revision,
      dueAt: sql`coalesce(case when ${waits} then ${messages.dueAt} end, ${now.toISOString()})`,
    })
    .where(ofCompany(scope, messages, chosen, ne(messages.contentHash, revision.contentHash)))
    .returning({ key: messages.key });
  return revised.length > 0;
}

export async function dropUnsent(scope: CompanyScope, groupKey: string): Promise<void> {
  await scope.db
    .delete(messages)
    .where(
      ofCompany(
        scope,
        messages,
        eq(messages.groupKey, groupKey),
        isNull(messages.ts),
        isNull(messages.attemptedAt),
      ),
    );
}

export async function findMessage(scope: CompanyScope, key: string): Promise<MessageRow | undefined> {
  const [row] = await scope.db
    .select()
    .from(messages)
    .where(ofCompany(scope, messages, eq(messages.key, key)));
  return row;
}

export async function findMessageAt(
  scope: CompanyScope,
  channelId: string,
  ts: string,
): Promise<MessageRow | undefined> {
  const [row] = await scope.db
    .select()
    .from(messages)
    .where(ofCompany(scope, messages, eq(messages.channelId, channelId), eq(messages.ts, ts)));
  return row;
}

export function keyStartsWith(scope: CompanyScope, prefix: string): SQL | undefined {
  return ofCompany(scope, messages, like(messages.key, `${prefix}%`));
}

export function messagesUnder(scope: CompanyScope, prefix: string): Promise<MessageRow[]> {
  return scope.db.select().from(messages).where(keyStartsWith(scope, prefix));
}

export async function groupWasDelivered(scope: CompanyScope, groupKey: string): Promise<boolean> {
  const delivered = ofCompany(scope, messages, eq(messages.groupKey, groupKey), isNotNull(messages.ts));
  return (await scope.db.$count(messages, delivered)) > 0;
}

export function dueMessages(scope: CompanyScope, now: Date): Promise<DueMessage[]> {
  return scope.db
    .select({ key: messages.key, userId: messages.userId, ts: messages.ts })
    .from(messages)
    .where(ofCompany(scope, messages, lte(messages.dueAt, now)))
    .orderBy(asc(messages.position));
}

/** Takes over a message found in Slack. Returns whether the database did not know it as delivered. */
export async function adoptMessage(scope: CompanyScope, message: NewMessage): Promise<boolean> {
  const adopted = await scope.db
    .insert(messages)
    .values({ ...message, companyId: scope.company.id })
    .onConflictDoUpdate({
      target: [messages.companyId, messages.key],
      // Slack's copy is the later one: the row is from before it was posted.
      set: { ...message, dueAt: null },
      setWhere: and(isNull(messages.ts), isNull(messages.attemptedAt)),
    })
    .returning({ key: messages.key });
  return adopted.length > 0;
}

export async function newestDeliveredTs(scope: CompanyScope, userId?: string): Promise<string | undefined> {
  const [row] = await scope.db
    .select({ ts: max(messages.ts) })
    .from(messages)
    .where(ofCompany(scope, messages, userId ? eq(messages.userId, userId) : undefined));
  return row?.ts ?? undefined;
}

export async function updateDelivery(
  scope: CompanyScope,
  key: string,
  change: Partial<Pick<MessageRow, "channelId" | "ts" | "dueAt" | "attemptedAt" | "missedAt" | "failures">>,
): Promise<void> {
  await scope.db
    .update(messages)
    .set(change)
    .where(ofCompany(scope, messages, eq(messages.key, key)));
}

/** Saves the intent to post. False if another process got there since `read` was read. */
export async function claimPost(
  scope: CompanyScope,
  read: MessageRow,
  channelId: string,
  now: Date,
): Promise<boolean> {
  const sameAttempt = read.attemptedAt
    ? eq(messages.attemptedAt, read.attemptedAt)
    : isNull(messages.attemptedAt);
  const claimed = await scope.db
    .update(messages)
    .set({ channelId, attemptedAt: now, missedAt: null })
    .where(ofCompany(scope, messages, eq(messages.key, read.key), isNull(messages.ts), sameAttempt))
    .returning({ key: messages.key });
  return claimed.length > 0;
}

/** When an edit was found unconfirmed, and when to show the message again in case that has landed since. */
export type Doubt = { missedAt: Date; repeatAt: Date };

/** The message stays due if its content has moved on from what Slack shows. */
export async function markShown(
  scope: CompanyScope,
  key: string,
  shown: { channelId: string; ts: string; contentHash: string },
  now: Date,
  doubt?: Doubt,
): Promise<void> {
  const repeatAt = doubt?.repeatAt.toISOString() ?? null;
  await scope.db
    .update(messages)
    .set({
      channelId: shown.channelId,
      ts: shown.ts,
      failures: 0,
      attemptedAt: null,
      missedAt: doubt?.missedAt ?? null,
      dueAt: sql`case when ${messages.contentHash} <> ${shown.contentHash} then ${now.toISOString()}::timestamptz else ${repeatAt}::timestamptz end`,
    })
    .where(ofCompany(scope, messages, eq(messages.key, key)));
}
