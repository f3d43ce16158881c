import { arrayContains, arrayOverlaps, asc, eq, isNotNull, lte, or } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany, ofIssue } from "./rows.ts";
import { messages } from "./schema/messages.ts";
import { watches } from "./schema/reaper.ts";
import { workCards, workIssues } from "./schema/work.ts";

export type WorkIssue = typeof workIssues.$inferSelect;
export type WorkCard = typeof workCards.$inferSelect;

export async function addWorkIssue(
  scope: CompanyScope,
  issue: Omit<typeof workIssues.$inferInsert, "companyId">,
): Promise<void> {
  await scope.db
    .insert(workIssues)
    .values({ ...issue, companyId: scope.company.id })
    .onConflictDoNothing();
}

export async function findWorkIssue(scope: CompanyScope, issueId: string): Promise<WorkIssue | undefined> {
  const [row] = await scope.db
    .select()
    .from(workIssues)
    .where(ofIssue(scope, workIssues, issueId));
  return row;
}

/** In a transaction it also holds the row, so that two who draw its cards take turns. */
export async function changeWorkIssue(
  scope: CompanyScope,
  issueId: string,
  change: Partial<WorkIssue> = {},
): Promise<WorkIssue | undefined> {
  const [row] = await scope.db
    .update(workIssues)
    .set({ issueId, ...change })
    .where(ofIssue(scope, workIssues, issueId))
    .returning();
  return row;
}

/** Calls for a new snapshot of each issue that is one of these, or has one as a subtask. */
export async function markTreesChanged(scope: CompanyScope, issueIds: string[], now: Date): Promise<void> {
  await scope.db
    .update(workIssues)
    .set({ readAt: now })
    .where(ofCompany(scope, workIssues, arrayOverlaps(workIssues.treeIds, issueIds)));
}

export async function issuesToRead(scope: CompanyScope, now: Date): Promise<string[]> {
  const rows = await scope.db
    .select({ issueId: workIssues.issueId })
    .from(workIssues)
    .where(ofCompany(scope, workIssues, lte(workIssues.readAt, now)))
    .orderBy(asc(workIssues.readAt));
  return rows.map(({ issueId }) => issueId);
}

/** Those that are stalled by trouble of their own, with or without a card. */
export async function stalledIssueIds(scope: CompanyScope): Promise<string[]> {
  const rows = await scope.db
    .select({ issueId: watches.issueId })
    .from(watches)
    .where(ofCompany(scope, watches, isNotNull(watches.cause)));
  return rows.map(({ issueId }) => issueId);
}

/** Those that have been behind the longest. */
export async function staleIssueIds(scope: CompanyScope, most: number): Promise<string[]> {
  const rows = await scope.db
    .select({ issueId: workIssues.issueId })
    .from(workIssues)
    .where(ofCompany(scope, workIssues, isNotNull(workIssues.staleSince)))
    .orderBy(asc(workIssues.staleSince))
    .limit(most);
  return rows.map(({ issueId }) => issueId);
}

/** Those whose cards say that they wait, or that have one of these in their tree. */
export function issuesThatMayWait(scope: CompanyScope, issueIds: string[]): Promise<WorkIssue[]> {
  const isAmong = issueIds.length > 0 ? arrayOverlaps(workIssues.treeIds, issueIds) : undefined;
  return scope.db
    .select()
    .from(workIssues)
    .where(ofCompany(scope, workIssues, or(isNotNull(workIssues.waits), isAmong)));
}

export async function putCard(scope: CompanyScope, card: Omit<WorkCard, "companyId">): Promise<void> {
  await scope.db
    .insert(workCards)
    .values({ ...card, companyId: scope.company.id })
    .onConflictDoUpdate({ target: [workCards.companyId, workCards.key], set: card });
}

/** An issue that has no card left is forgotten. */
export async function dropCard(scope: CompanyScope, key: string): Promise<void> {
  const [card] = await scope.db
    .delete(workCards)
    .where(ofCompany(scope, workCards, eq(workCards.key, key)))
    .returning();
  if (card && (await cardsOf(scope, card.issueId)).length === 0)
    await scope.db.delete(workIssues).where(ofIssue(scope, workIssues, card.issueId));
}

export function cardsOf(scope: CompanyScope, issueId: string): Promise<WorkCard[]> {
  return scope.db
    .select()
    .from(workCards)
    .where(ofIssue(scope, workCards, issueId))
    .orderBy(asc(workCards.key));
}

/** With its place in Slack, which is null until it is delivered. */
export interface PlacedCard {
  issue: WorkIssue;
  key: string;
  channelId: string | null;
  ts: string | null;
  threadTs: string | null;
}

/** All cards, or those that one member follows. Oldest first. */
export function placedCards(scope: CompanyScope, followerId?: string): Promise<PlacedCard[]> {
  const { channelId, ts, threadTs } = messages;
  const isFollowed = followerId ? arrayContains(workCards.followerIds, [followerId]) : undefined;
  return scope.db
    .select({ issue: workIssues, key: workCards.key, channelId, ts, threadTs })
    .from(workCards)
    .innerJoin(workIssues, ofCompany(scope, workIssues, eq(workIssues.issueId, workCards.issueId)))
    .innerJoin(messages, ofCompany(scope, messages, eq(messages.key, workCards.key)))
    .where(ofCompany(scope, workCards, isFollowed))
    .orderBy(asc(messages.position));
}
