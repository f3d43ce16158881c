import pLimit from "p-limit";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { findMessage } from "../../db/messages.ts";
import { cardKey, strayCards } from "../../db/proposal-lists.ts";
import { claimIntent, findProposal, type Proposal } from "../../db/proposals.ts";
import type { Intent } from "../../db/schema/proposals.ts";
import { UserError } from "../base/errors.ts";
import { SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import type { Issue } from "../paperclip/issues.ts";
import { getVisibleIssue } from "../paperclip/issues.ts";
import { isSettling } from "../paperclip/settling.ts";
import { cardStateIn, proposalFromCard } from "./card-state.ts";
import { checkPaths } from "./checks/paths.ts";
import { carryOut, GONE, settleIntent } from "./intents.ts";
import { blankProposal, type Facts, observe, readFacts } from "./observe.ts";
import { save, withProposalLock } from "./save.ts";
import { stageOf } from "./stage.ts";
import { notApplied } from "./thread.ts";

/** Each write needs more than one of Paperclip's ten database connections, so a crowd of them locks it up for good. */
export const REQUESTS_AT_ONCE = 4;
const fewAtOnce = pLimit(REQUESTS_AT_ONCE);

interface Submitted {
  /** False if the proposal was no longer as expected, or another request came first. */
  wasSaved: boolean;
  proposal: Proposal;
}

/** Saves what a person asked for, then tries it at once. If that fails, each poll tries again. */
export async function submitIntent(
  ctx: CompanyContext,
  issueId: string,
  intent: Intent,
  expected: Parameters<typeof claimIntent>[3],
): Promise<Submitted> {
  const claimed = { ...intent, attemptedAt: ctx.now().getTime() };
  const saved = await claimIntent(ctx, issueId, claimed, expected);
  if (saved) {
    const reconciled = await fewAtOnce(() => reconcileProposal(ctx, issueId, { claimed })).catch((err) => {
      ctx.log.warn({ err, issue: saved.identifier }, "A request is saved, and will be tried again");
    });
    return { wasSaved: true, proposal: reconciled ?? saved };
  }
  const proposal = await findProposal(ctx, issueId);
  if (proposal) return { wasSaved: false, proposal };
  // The database is new, and no poll has come to this card yet.
  if (await reconcileProposal(ctx, issueId)) return submitIntent(ctx, issueId, intent, expected);
  throw new UserError("Kiki does not know that proposal, so nothing was changed.");
}

interface Occasion {
  /** The intent that the caller has just claimed. Nobody has tried it, so there is nothing to look for. */
  claimed?: Intent;
  /** A review made the issue, so it needs approval whatever its status and author. */
  fromReview?: boolean;
}

/**
 * Brings Kiki's record and card of one issue into line with Paperclip, then carries out its saved
 * intent. Every event and every poll ends here. Undefined if the issue is no proposal.
 */
export function reconcileProposal(
  ctx: CompanyContext,
  issueId: string,
  { claimed, fromReview }: Occasion = {},
): Promise<Proposal | undefined> {
  return withProposalLock(ctx, issueId, async () => {
    const stored = await findProposal(ctx, issueId);
    const attemptedAt = stored?.intent?.attemptedAt;
    const isClaimFresh = attemptedAt !== undefined && attemptedAt === claimed?.attemptedAt;
    if (attemptedAt && !isClaimFresh && isSettling(new Date(attemptedAt), ctx.now())) return stored;

    const recalled = stored?.place === "card" ? undefined : await recallFromCard(ctx, issueId);
    const { proposal, issue, facts } = await readIfChanged(
      ctx,
      { issueId, stored, recalled, fromReview },
      isClaimFresh,
    );
    if (!proposal?.intent || !issue) return proposal;

    // After a crash, the wait for a write in flight counts from the saved time, so a slow read saves it anew.
    const isSaved =
      isClaimFresh &&
      proposal.intent.attemptedAt === attemptedAt &&
      ctx.now().getTime() - attemptedAt < SECOND;
    const written = await carryOut(ctx, proposal, { issue, runs: facts?.runs ?? [] }, isSaved);
    if (!written.needsLook) return written.proposal;
    return (await readIfChanged(ctx, { issueId, stored: written.proposal }, false)).proposal;
  });
}

async function readIfChanged(
  ctx: CompanyContext,
  known: Known,
  isClaimFresh: boolean,
): Promise<{ proposal?: Proposal; issue?: Issue; facts?: Facts }> {
  const { stored, recalled } = known;
  try {
    const issue = await getVisibleIssue(ctx.paperclip, ctx.company.id, known.issueId);
    if (stored && !recalled && issue && isCurrent(stored, issue, isClaimFresh))
      return { proposal: stored, issue };
    const { proposal, facts } = await readAndSave(ctx, known, issue);
    return { proposal, facts, issue: facts?.issue };
  } catch (error) {
    if (stored?.intent) {
      // Saving shows the intent as pending on the card.
      const attemptedAt = isClaimFresh ? undefined : stored.intent.attemptedAt;
      await save(ctx, stored, { intent: { ...stored.intent, attemptedAt } });
    }
    throw error;
  }
}

/** Whether the issue's history needs no new look. */
function isCurrent(stored: Proposal, issue: Issue, isClaimFresh: boolean): boolean {
  if (stored.gone || stored.seenUpdatedAt?.getTime() !== issue.updatedAt.getTime()) return false;
  const { intent } = stored;
  if (intent) {
    const isForThisVersion =
      intent.kind === "decide" && intent.round === stored.round && intent.textHash === stored.textHash;
    return isClaimFresh && isForThisVersion && !stored.verdict;
  }
  // The start of a run does not always move `updatedAt`.
  return !(stored.assigneeAgentId && !stored.startedAt) && !awaitsPathCheck(stored);
}

export interface Known {
  issueId: string;
  stored?: Proposal;
  /** The proposal as its card shows it, if the database does not know that it has one. */
  recalled?: Proposal;
  fromReview?: boolean;
}

export async function recallFromCard(ctx: CompanyContext, issueId: string): Promise<Proposal | undefined> {
  const state = cardStateIn((await findMessage(ctx, cardKey(issueId)))?.content.payload);
  return state && { ...blankProposal(ctx.company.id, issueId, ctx.now()), ...proposalFromCard(state) };
}

export function awaitsPathCheck(proposal: Proposal): boolean {
  const isShown = proposal.place === "card" && stageOf(proposal) === "undecided";
  return isShown && proposal.paths.some(({ result }) => result === "unasked");
}

/** Reads the issue's history, and saves what it shows. `issue` is undefined if hidden or deleted. */
export async function readAndSave(
  ctx: CompanyContext,
  { issueId, stored, recalled, fromReview }: Known,
  issue: Issue | undefined,
): Promise<{ proposal?: Proposal; facts?: Facts }> {
  const known = recalled ?? stored;
  const before = known ?? blankProposal(ctx.company.id, issueId, ctx.now());
  const isUnsaved = before !== stored;
  if (!issue) {
    const replies = notApplied(before, before.intent, GONE);
    return {
      proposal: known && (await save(ctx, known, { gone: true, intent: null }, { isUnsaved, replies })),
    };
  }
  const since = await watchingSince(ctx);
  const facts = withoutOldSkip(await readFacts(ctx, issue), since);
  if (!known && !fromReview && !isProposal(facts, ctx.company.proposals.fromAgentIds, since)) return {};

  const seen = { ...observe(before, facts), readAt: ctx.now() };
  if (awaitsPathCheck(seen)) seen.paths = await checkPaths(ctx, seen);
  const { change, dropped } = settleIntent(before, seen, facts);
  const replies = notApplied(seen, before.intent, dropped);
  return { facts, proposal: await save(ctx, before, { ...seen, ...change }, { isUnsaved, replies }) };
}

const WATCHING_SINCE = "proposals.watchingSince";

/** When Kiki first looked for this company's proposals. After a lost database, its oldest card says. */
export async function watchingSince(ctx: CompanyContext): Promise<Date> {
  const stored = await readState(ctx, WATCHING_SINCE, z.coerce.date());
  if (stored) return stored;
  const cards = await strayCards(ctx);
  const since = new Date(
    cards.reduce((earliest, { createdAt }) => Math.min(earliest, createdAt.getTime()), ctx.now().getTime()),
  );
  await writeState(ctx, WATCHING_SINCE, since);
  return since;
}

/**
 * Whether an issue that Kiki does not know is, or was, a proposal. What left the backlog before
 * Kiki watched is none of its business, except that a rejection is worth remembering.
 */
export function isProposal({ issue, history }: Facts, fromAgentIds: string[], since: Date): boolean {
  if (!issue.createdByAgentId || !fromAgentIds.includes(issue.createdByAgentId)) return false;
  const { decision } = history;
  if (!decision) return true;
  const wasInBacklog = history.createdAsProposal || history.round > 0;
  return wasInBacklog && (decision.verdict === "rejected" || decision.at >= since);
}

/** An agent's move that was undone before Kiki watched is no news. */
export function withoutOldSkip(facts: Facts, since: Date): Facts {
  const { skip, round } = facts.history;
  const isOld = skip && skip.round < round && skip.at < since && !skip.returnedBy;
  return isOld ? { ...facts, history: { ...facts.history, skip: undefined } } : facts;
}
