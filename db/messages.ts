import {
  and,
  asc,
  count,
  eq,
  gt,
  isNotNull,
  isNull,
  like,
  lt,
  lte,
  max,
  min,
  ne,
  notLike,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import { nextTurn } from "../src/base/event-loop.ts";
import { DAY, later } from "../src/base/time.ts";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { messages, type Subject } from "./schema/messages.ts";

export type MessageRow = typeof messages.$inferSelect;
export type NewMessage = Omit<typeof messages.$inferInsert, "companyId" | "position">;
type Revision = Pick<MessageRow, "content" | "contentHash">;
export type DueMessage = Pick<MessageRow, "key" | "userId" | "groupKey" | "ts" | "dueAt">;

/** Returns whether the key was new. */
export async function addMessage(scope: CompanyScope, message: NewMessage): Promise<boolean> {
  const added = await scope.db
    .insert(messages)
    .values({ ...message, companyId: scope.company.id })
    .onConflictDoNothing()
    .returning({ key: messages.key });
  return added.length > 0;
}

/** Changes the content of a message. Returns whether it differed. */
export async function reviseMessage(
  scope: CompanyScope,
  key: string,
  revision: Revision,
  now: Date,
): Promise<boolean> {
  // New content waits for quiet hours and for the pause after a failure, but not for a planned repeat.
  const waits = sql`${messages.ts} is null or ${messages.failures} > 0`;
  const revised = await scope.db
    .update(messages)
    .set({
      ...revision,
      dueAt: sql`coalesce(case when ${waits} then ${messages.dueAt} end, ${now.toISOString()})`,
    })
    .where(ofCompany(scope, messages, eq(messages.key, key), ne(messages.contentHash, revision.contentHash)))
    .returning({ key: messages.key });
  return revised.length > 0;
}

/** Updates what a message is about. One that was found in Slack has no subject, and a draft's can change. */
export async function noteSubject(scope: CompanyScope, key: string, about: Subject): Promise<void> {
  await scope.db
    .update(messages)
    .set({ about })
    .where(
      ofCompany(
        scope,
        messages,
        eq(messages.key, key),
        sql`${messages.about}::text is distinct from ${JSON.stringify(about)}`,
      ),
    );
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
        isNull(messages.mayLandUntil),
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

/** The message that begins a thread, and those that were put into it by its `ts`. Oldest first. */
export function messagesOfThread(scope: CompanyScope, channelId: string, ts: string): Promise<MessageRow[]> {
  const isInThread = or(eq(messages.ts, ts), eq(messages.threadTs, ts));
  return scope.db
    .select()
    .from(messages)
    .where(ofCompany(scope, messages, eq(messages.channelId, channelId), isInThread))
    .orderBy(asc(messages.position));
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

/** In the order in which they were saved. Without `by`, also those whose time has not come. */
export function dueMessages(scope: CompanyScope, by?: Date): Promise<DueMessage[]> {
  return scope.db
    .select({
      key: messages.key,
      userId: messages.userId,
      groupKey: messages.groupKey,
      ts: messages.ts,
      dueAt: messages.dueAt,
    })
    .from(messages)
    .where(ofCompany(scope, messages, by ? lte(messages.dueAt, by) : isNotNull(messages.dueAt)))
    .orderBy(asc(messages.position));
}

/** Takes over a message found in Slack. Returns whether the database did not know it as delivered. */
export async function adoptMessage(scope: CompanyScope, message: NewMessage): Promise<boolean> {
  const adopted = await scope.db
    .insert(messages)
    .values({ ...message, companyId: scope.company.id })
    .onConflictDoUpdate({
      target: [messages.companyId, messages.key],
      // Slack's copy is the later one: the row is from before it was posted, or posted again.
      set: { ...message, dueAt: null },
      setWhere: or(
        and(isNull(messages.ts), isNull(messages.mayLandUntil)),
        lt(messages.ts, message.ts ?? ""),
      ),
    })
    .returning({ key: messages.key });
  return adopted.length > 0;
}

/** Anywhere, or in one person's DM, or in one channel. */
export async function newestDeliveredTs(
  scope: CompanyScope,
  { userId, channelId }: { userId?: string; channelId?: string },
): Promise<string | undefined> {
  const [row] = await scope.db
    .select({ ts: max(messages.ts) })
    .from(messages)
    .where(
      ofCompany(
        scope,
        messages,
        isNull(messages.threadTs),
        userId ? eq(messages.userId, userId) : undefined,
        channelId ? eq(messages.channelId, channelId) : undefined,
      ),
    );
  return row?.ts ?? undefined;
}

type Delivery = Pick<
  MessageRow,
  | "channelId"
  | "dueAt"
  | "mayLandUntil"
  | "failures"
  | "trouble"
  | "troubleSince"
  | "isUndeliverable"
  | "about"
>;

export async function updateDelivery(
  scope: CompanyScope,
  key: string,
  change: Partial<Delivery>,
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
  claim: Pick<Delivery, "channelId" | "mayLandUntil">,
): Promise<boolean> {
  const sameAttempt = read.mayLandUntil
    ? eq(messages.mayLandUntil, read.mayLandUntil)
    : isNull(messages.mayLandUntil);
  const claimed = await scope.db
    .update(messages)
    .set(claim)
    .where(ofCompany(scope, messages, eq(messages.key, read.key), isNull(messages.ts), sameAttempt))
    .returning({ key: messages.key });
  return claimed.length > 0;
}

interface Shown {
  channelId: string;
  ts: string;
  contentHash: string;
  trouble?: string;
  /** When to send it again, because an earlier edit may land until then. */
  repeatAt?: Date | null;
}

/** The message stays due if its content has moved on from what Slack shows. */
export async function markShown(scope: CompanyScope, key: string, shown: Shown, now: Date): Promise<void> {
  const { channelId, ts, contentHash, trouble = null, repeatAt = null } = shown;
  await scope.db
    .update(messages)
    .set({
      channelId,
      ts,
      failures: 0,
      mayLandUntil: repeatAt,
      trouble,
      troubleSince: trouble ? now : null,
      dueAt: sql`case when ${messages.contentHash} <> ${contentHash} then ${now.toISOString()}::timestamptz else ${repeatAt?.toISOString() ?? null}::timestamptz end`,
    })
    .where(ofCompany(scope, messages, eq(messages.key, key)));
}

/** Makes a delivered message one that has yet to be posted. */
export async function markUnposted(scope: CompanyScope, key: string, now: Date): Promise<void> {
  await scope.db
    .update(messages)
    .set({ ts: null, mayLandUntil: null, failures: 0, dueAt: now, createdAt: now })
    .where(ofCompany(scope, messages, eq(messages.key, key), isNotNull(messages.ts)));
}

/** Makes a message whose thread Slack refuses a DM that has yet to be posted. */
export async function moveToDm(scope: CompanyScope, key: string, now: Date): Promise<void> {
  await scope.db
    .update(messages)
    .set({ ts: null, channelId: null, threadTs: null, mayLandUntil: null, failures: 0, dueAt: now })
    .where(ofCompany(scope, messages, eq(messages.key, key)));
}

/** Messages that have the same trouble. */
export interface TroubledMessages {
  trouble: string;
  count: number;
  since: Date;
  latest: Date;
  /** Whether Kiki is still trying. */
  isDue: boolean;
  /** Whether they are for the company's channel, or a thread in it. */
  inChannel: boolean;
  /** Whether they are first DMs of notices. */
  areNotices: boolean;
}

export function troubledMessages(scope: CompanyScope, channelId: string): Promise<TroubledMessages[]> {
  const kind = {
    trouble: sql<string>`${messages.trouble}`,
    isDue: sql<boolean>`${messages.dueAt} is not null`,
    inChannel: sql<boolean>`coalesce(${messages.channelId} = ${channelId}, false)`,
    areNotices: sql<boolean>`${and(isNotNull(messages.groupKey), isNotNull(messages.userId), isNull(messages.ts))}`,
  };
  return scope.db
    .select({
      ...kind,
      count: count(),
      since: min(messages.troubleSince),
      latest: max(messages.troubleSince),
    })
    .from(messages)
    .where(ofCompany(scope, messages, isNotNull(messages.trouble)))
    .groupBy(sql`1, 2, 3, 4`) as Promise<TroubledMessages[]>;
}

/** Ends the pauses of all that wait after a failure, and of the replies that wait for them. */
export async function retryNow(scope: CompanyScope, now: Date): Promise<void> {
  const waits = or(gt(messages.failures, 0), isNotNull(messages.threadOf));
  await scope.db
    .update(messages)
    .set({ dueAt: now })
    .where(ofCompany(scope, messages, gt(messages.dueAt, now), waits));
}

/** Takes up the messages in a channel that were given up with this trouble. */
export async function resumeGivenUp(
  scope: CompanyScope,
  channelId: string,
  trouble: string,
  now: Date,
): Promise<void> {
  await scope.db
    .update(messages)
    .set({ dueAt: now })
    .where(
      ofCompany(
        scope,
        messages,
        eq(messages.channelId, channelId),
        eq(messages.trouble, trouble),
        isNull(messages.dueAt),
      ),
    );
}

const BLOCKS_KEPT = 30 * DAY;
/** A card with buttons may have to be posted again, for as long as it is in use. */
const CARD_BLOCKS_KEPT = 365 * DAY;

/** Slack shows these, so their key, text and payload are all that Kiki needs. */
export async function dropOldBlocks(scope: CompanyScope, now: Date): Promise<void> {
  const json = sql`${messages.content}::text`;
  const isOld = and(
    lt(messages.createdAt, later(now, -BLOCKS_KEPT)),
    or(
      isNotNull(messages.userId),
      isNotNull(messages.threadOf),
      notLike(json, '%"action_id"%'),
      lt(messages.createdAt, later(now, -CARD_BLOCKS_KEPT)),
    ),
  );
  const isFinished = and(isNotNull(messages.ts), isNull(messages.dueAt));
  const keys = await scope.db
    .select({ key: messages.key })
    .from(messages)
    .where(ofCompany(scope, messages, isOld, isFinished, like(json, '%"blocks":%')));
  // Postgres's JSON operators refuse some text that agents write, such as half an emoji.
  for (const { key } of keys) {
    const row = await findMessage(scope, key);
    if (!row) continue;
    await scope.db
      .update(messages)
      .set({ content: { ...row.content, blocks: undefined } })
      .where(
        ofCompany(
          scope,
          messages,
          eq(messages.key, key),
          eq(messages.contentHash, row.contentHash),
          isFinished,
        ),
      );
    await nextTurn();
  }
}
