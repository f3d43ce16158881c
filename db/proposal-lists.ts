import {
  and,
  asc,
  eq,
  gte,
  inArray,
  isNotNull,
  isNull,
  not,
  notInArray,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { keyStartsWith } from "./messages.ts";
import { hasCard, isUndecided, type Proposal } from "./proposals.ts";
import { ofCompany } from "./rows.ts";
import { messages } from "./schema/messages.ts";
import { proposals } from "./schema/proposals.ts";

const CARD_PREFIX = "card:";

export function cardKey(issueId: string): string {
  return `${CARD_PREFIX}${issueId}`;
}

export function issueOfCard(key: string): string | undefined {
  return key.startsWith(CARD_PREFIX) ? key.slice(CARD_PREFIX.length) : undefined;
}

/** With its card's place in Slack, which is null until the card is delivered. */
export type ListedProposal = Proposal & { channelId: string | null; ts: string | null };

const isUnfinished = and(notInArray(proposals.status, ["done", "cancelled"]), not(proposals.gone));
const itsCard = and(
  eq(messages.companyId, proposals.companyId),
  eq(messages.key, sql`${CARD_PREFIX} || ${proposals.issueId}`),
);

/** Oldest first. */
async function list(scope: CompanyScope, ...conditions: (SQL | undefined)[]): Promise<ListedProposal[]> {
  const rows = await scope.db
    .select({ proposal: proposals, channelId: messages.channelId, ts: messages.ts })
    .from(proposals)
    .leftJoin(messages, itsCard)
    .where(ofCompany(scope, proposals, ...conditions))
    .orderBy(asc(proposals.proposedAt), asc(proposals.identifier));
  return rows.map(({ proposal, ...card }) => ({ ...proposal, ...card }));
}

export function undecidedProposals(scope: CompanyScope): Promise<ListedProposal[]> {
  return list(scope, isUndecided);
}

export function openCards(scope: CompanyScope): Promise<ListedProposal[]> {
  return list(scope, isUndecided, hasCard);
}

export function rejectedProposals(scope: CompanyScope): Promise<ListedProposal[]> {
  return list(scope, eq(proposals.verdict, "rejected"));
}

export function unassignedProposals(scope: CompanyScope): Promise<ListedProposal[]> {
  const unassigned = and(eq(proposals.status, "todo"), isNull(proposals.assigneeName));
  return list(scope, eq(proposals.verdict, "approved"), not(proposals.gone), unassigned);
}

/** All for which Kiki may still have something to do. */
export function activeProposals(scope: CompanyScope): Promise<ListedProposal[]> {
  const hasQuestions = sql`json_array_length(${proposals.questions}) > 0`;
  return list(
    scope,
    or(isUnfinished, isNotNull(proposals.pendingChange), eq(proposals.resultDue, true), hasQuestions),
  );
}

/** Those with a card that are unfinished, or were decided since then. */
export function cardsInUse(scope: CompanyScope, decidedSince: Date): Promise<ListedProposal[]> {
  return list(scope, hasCard, not(proposals.gone), or(isUnfinished, gte(proposals.decidedAt, decidedSince)));
}

export async function findProposalNamed(
  scope: CompanyScope,
  name: string,
): Promise<ListedProposal | undefined> {
  const named = or(eq(proposals.identifier, name.toUpperCase()), eq(proposals.issueId, name));
  // A Paperclip that was restored gives out the same numbers again.
  return (await list(scope, named)).at(-1);
}

export function proposalsAmong(scope: CompanyScope, issueIds: string[]): Promise<ListedProposal[]> {
  return list(scope, inArray(proposals.issueId, issueIds));
}

/** Those that had changed since then when they were last read, and those that were gone. */
export function proposalsSeenSince(scope: CompanyScope, since: Date): Promise<ListedProposal[]> {
  return list(scope, or(gte(proposals.seenUpdatedAt, since), eq(proposals.gone, true)));
}

/** Those that took any step since then. */
export function proposalsActiveSince(scope: CompanyScope, since: Date): Promise<ListedProposal[]> {
  const steps = [proposals.proposedAt, proposals.decidedAt, proposals.assignedAt, proposals.doneAt];
  return list(scope, or(...steps.map((step) => gte(step, since))));
}

/** Cards that were found in Slack, and that the database does not know its proposals to have. */
export async function strayCards(scope: CompanyScope): Promise<{ key: string; createdAt: Date }[]> {
  return scope.db
    .select({ key: messages.key, createdAt: messages.createdAt })
    .from(messages)
    .leftJoin(proposals, itsCard)
    .where(and(keyStartsWith(scope, CARD_PREFIX), or(isNull(proposals.issueId), not(hasCard))));
}

/** A card that was found in Slack counts. */
export async function hasAnyProposal(scope: CompanyScope): Promise<boolean> {
  const saved = await scope.db.$count(proposals, ofCompany(scope, proposals));
  return saved > 0 || (await scope.db.$count(messages, keyStartsWith(scope, CARD_PREFIX))) > 0;
}
