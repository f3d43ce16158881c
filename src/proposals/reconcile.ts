import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { findMessage } from "../../db/messages.ts";
import { findOrder, type Order } from "../../db/orders.ts";
import { cardKey, strayCards } from "../../db/proposal-lists.ts";
import { claimChange, findProposal, type Proposal } from "../../db/proposals.ts";
import type { PendingChange } from "../../db/schema/proposals.ts";
import { UserError } from "../base/errors.ts";
import { nextTry, sending, UNSENT } from "../base/pending-write.ts";
import { earliest, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { getVisibleIssue, type Issue } from "../paperclip/issues.ts";
import { blankProposal, cardStateIn, proposalFromCard, readCardInSlack } from "./card-state.ts";
import { checkPaths } from "./checks/paths.ts";
import { textHashOf } from "./checks/read-text.ts";
import { observe, type ProposalFacts, readProposalFacts } from "./observe.ts";
import { GONE, isOrdered, nextChange, orderKeyOf, settleChange } from "./pending-changes.ts";
import { saveProposal, withProposalLock } from "./save.ts";
import { stageOf } from "./stage.ts";
import { notApplied } from "./thread.ts";
import { type JustRead, writeChange } from "./writes.ts";

// Every press, reaction and poll ends here: read the issue, save what it shows, carry out what is pending.

const WATCHING_SINCE = "proposals.watchingSince";
/** Undo takes two writes, and a lost race one more. */
const MOST_WRITES = 3;

type Unsent<Each> = Each extends PendingChange ? Omit<Each, "write"> : never;

interface Submitted {
  /** False if the proposal was no longer as expected, or another pending change came first. */
  wasSaved: boolean;
  proposal: Proposal;
}

/** Saves what a person asked for, then tries it at once. If that fails, each poll tries again. */
export async function submitChange(
  ctx: CompanyContext,
  issueId: string,
  wanted: Unsent<PendingChange>,
  expected: Parameters<typeof claimChange>[3],
): Promise<Submitted> {
  // A decision's first try is saved with it, which keeps a second commit out of a reaction's way.
  const isDecision = wanted.kind === "decide";
  const pendingChange = {
    ...wanted,
    write: isDecision ? sending(UNSENT, ctx.paperclip.timeout, ctx.now()) : UNSENT,
  };
  const saved = await claimChange(ctx, issueId, pendingChange, expected);
  if (saved) {
    const claimed = isDecision ? (saved.pendingChange ?? undefined) : undefined;
    const reconciled = await reconcileProposal(ctx, issueId, { claimed }).catch((err) => {
      ctx.log.warn(
        { err, issue: saved.identifier },
        "A change of a proposal is saved, and will be tried again",
      );
    });
    return { wasSaved: true, proposal: reconciled ?? saved };
  }
  const proposal = await findProposal(ctx, issueId);
  if (proposal) return { wasSaved: false, proposal };
  await requireProposal(ctx, issueId);
  return submitChange(ctx, issueId, wanted, expected);
}

/** On a new database, a card can be used before any poll has come to it. */
export async function requireProposal(ctx: CompanyContext, issueId: string): Promise<Proposal> {
  const proposal = (await findProposal(ctx, issueId)) ?? (await reconcileProposal(ctx, issueId));
  if (!proposal) throw new UserError("Kiki does not know that proposal, so nothing was changed.");
  return proposal;
}

interface Occasion {
  /** The decision that the caller has just saved. Nobody has tried it, so there is nothing to look for. */
  claimed?: PendingChange;
  /** A review made the issue, so it needs approval whatever its status and author. */
  fromReview?: boolean;
}

/** Undefined if the issue is no proposal. */
export function reconcileProposal(
  ctx: CompanyContext,
  issueId: string,
  { claimed, fromReview }: Occasion = {},
): Promise<Proposal | undefined> {
  return withProposalLock(ctx, issueId, async () => {
    const stored = await findProposal(ctx, issueId);
    const isFresh = claimed !== undefined && isDeepStrictEqual(stored?.pendingChange, claimed);
    const next =
      stored?.pendingChange && !isFresh ? nextTry(stored.pendingChange.write, ctx.now()) : undefined;
    const wait = next?.kind === "wait" ? next.why : undefined;
    // A write in flight shows in parts, and could land on whatever is concluded meanwhile.
    if (wait === "may_still_land") return stored;

    const fromCard = stored?.place === "card" ? undefined : await recallFromCard(ctx, issueId);
    let { proposal, read } = await readIfChanged(ctx, { issueId, stored, fromCard, fromReview }, isFresh);
    for (let writes = 0; proposal?.pendingChange && read && !wait && writes < MOST_WRITES; writes++) {
      const { pendingChange } = proposal;
      const isSaved = isFresh && isDeepStrictEqual(pendingChange, claimed) && isJustSaved(ctx, pendingChange);
      const written = await writeChange(ctx, proposal, read, isSaved);
      if (!written.needsLook) return written.proposal;
      ({ proposal, read } = await readIfChanged(ctx, { issueId, stored: written.proposal }));
      if (proposal?.pendingChange?.kind === pendingChange.kind && pendingChange.kind !== "undo") break;
    }
    return proposal;
  });
}

/** After a crash, the wait for a write in flight counts from the saved time, so a slow read must save it anew. */
function isJustSaved(ctx: CompanyContext, { write }: PendingChange): boolean {
  const { mayLandUntil = 0 } = sending(write, ctx.paperclip.timeout, ctx.now());
  return mayLandUntil - (write.mayLandUntil ?? 0) < SECOND;
}

interface Known {
  issueId: string;
  stored?: Proposal;
  /** The proposal as its card shows it, if the database does not know that it has one. */
  fromCard?: Proposal;
  fromReview?: boolean;
}

interface Refreshed {
  proposal?: Proposal;
  read?: JustRead;
}

async function recallFromCard(ctx: CompanyContext, issueId: string): Promise<Proposal | undefined> {
  const state = cardStateIn((await findMessage(ctx, cardKey(issueId)))?.content.payload);
  return state && proposalFromCard(ctx, issueId, state);
}

async function readIfChanged(ctx: CompanyContext, known: Known, isFresh = false): Promise<Refreshed> {
  const { stored, fromCard } = known;
  try {
    // Before the issue, so that an issue which lacks what the order has brought about is not just an older reading.
    const order = await orderOf(ctx, fromCard ?? stored);
    const issue = await getVisibleIssue(ctx.paperclip, ctx.company.id, known.issueId);
    if (stored && !fromCard && issue && isCurrent(stored, issue, isFresh)) {
      return { proposal: stored, read: { issue, runs: [] } };
    }
    return await readAndSave(ctx, known, issue, order);
  } catch (error) {
    // Saving shows the change as pending on the card.
    const { pendingChange } = stored ?? {};
    if (stored && pendingChange)
      await saveProposal(ctx, stored, {
        pendingChange: isFresh ? { ...pendingChange, write: UNSENT } : pendingChange,
      });
    throw error;
  }
}

async function orderOf(ctx: CompanyContext, proposal?: Proposal): Promise<Order | undefined> {
  if (!proposal?.pendingChange || !isOrdered(proposal.pendingChange)) return undefined;
  return findOrder(ctx, orderKeyOf(proposal.issueId, proposal.pendingChange));
}

/** Whether the issue's history needs no new look. */
function isCurrent(stored: Proposal, issue: Issue, isFresh: boolean): boolean {
  if (stored.gone || stored.seenUpdatedAt?.getTime() !== issue.updatedAt.getTime()) return false;
  // An edit of Paperclip's database leaves the date as it was.
  const isAsSeen =
    stored.status === issue.status &&
    stored.assigneeAgentId === issue.assigneeAgentId &&
    stored.textHash === textHashOf(issue);
  if (!isAsSeen) return false;
  const { pendingChange } = stored;
  if (pendingChange) {
    const isForThisVersion =
      pendingChange.kind === "decide" &&
      pendingChange.round === stored.round &&
      pendingChange.textHash === stored.textHash;
    return isFresh && isForThisVersion && !stored.verdict;
  }
  // The start of a run does not always move `updatedAt`.
  return !(stored.assigneeAgentId && !stored.startedAt) && !awaitsPathCheck(stored);
}

function awaitsPathCheck(proposal: Proposal): boolean {
  const isShown = proposal.place === "card" && stageOf(proposal) === "undecided";
  return isShown && proposal.paths.some(({ result }) => result === "unasked");
}

/** `issue` is undefined if it is hidden or deleted. */
async function readAndSave(
  ctx: CompanyContext,
  { issueId, stored, fromCard, fromReview }: Known,
  issue: Issue | undefined,
  order: Order | undefined,
): Promise<Refreshed> {
  const known = fromCard ?? stored;
  const before = known ?? blankProposal(ctx, issueId);
  const { pendingChange } = before;
  const isUnsaved = before !== stored;
  if (!issue) {
    const extras = { isUnsaved, replies: notApplied(before, pendingChange, GONE) };
    return {
      proposal: known && (await saveProposal(ctx, known, { gone: true, pendingChange: null }, extras)),
    };
  }
  const since = await watchingSince(ctx);
  const facts = withoutOldSkip(await readProposalFacts(ctx, issue, pendingChange), before, since);
  if (!known && !fromReview && !isProposal(facts, ctx.company.proposals.fromAgentIds, since)) return {};

  const seen = { ...observe(before, facts), readAt: ctx.now() };
  if (awaitsPathCheck(seen)) seen.paths = await checkPaths(ctx, seen);
  const settlement = pendingChange ? settleChange(pendingChange, seen, facts, order) : undefined;
  const isDone = settlement?.is === "done";
  Object.assign(seen, isDone && settlement.change, {
    pendingChange: nextChange(pendingChange, seen, settlement),
  });
  if (!seen.decidedBy && seen.verdict !== before.verdict)
    Object.assign(seen, await deciderOnCard(ctx, seen, facts));
  const replies = notApplied(seen, pendingChange, settlement?.is === "dropped" ? settlement.why : undefined);
  const extras = { isUnsaved, replies, confirmed: isDone ? pendingChange : null };
  return { read: facts, proposal: await saveProposal(ctx, before, seen, extras) };
}

/** A decision's comment that the database knows nothing of is believed only if the card in Slack agrees. */
async function deciderOnCard(
  ctx: CompanyContext,
  seen: Proposal,
  { history }: ProposalFacts,
): Promise<Partial<Proposal>> {
  const named = history.comments.filter(({ kind, round }) => kind === seen.verdict && round === seen.round);
  const card = named.length > 0 ? await readCardInSlack(ctx, seen.issueId) : undefined;
  if (card?.round !== seen.round || (card.verdict ?? card.pending) !== seen.verdict) return {};
  const isNamed = named.some(({ userId }) => userId === card.decided_by);
  return isNamed ? { decidedBy: card.decided_by, reason: card.reason ?? null } : {};
}

/** When Kiki first looked for this company's proposals. After a lost database, its oldest card says. */
export async function watchingSince(ctx: CompanyContext): Promise<Date> {
  const stored = await readState(ctx, WATCHING_SINCE, z.coerce.date());
  if (stored) return stored;
  const since = (await strayCards(ctx)).map(({ createdAt }) => createdAt).reduce(earliest, ctx.now());
  await writeState(ctx, WATCHING_SINCE, since);
  return since;
}

/**
 * Whether an issue that Kiki does not know is, or was, a proposal. What left the backlog before
 * Kiki watched is left alone, except that a rejection is worth remembering.
 */
function isProposal({ issue, history }: ProposalFacts, fromAgentIds: string[], since: Date): boolean {
  if (!issue.createdByAgentId || !fromAgentIds.includes(issue.createdByAgentId)) return false;
  const { decision } = history;
  if (!decision) return true;
  const wasInBacklog = history.createdAsProposal || history.round > 0;
  return wasInBacklog && (decision.verdict === "rejected" || decision.at >= since);
}

/** An agent's move that was undone before Kiki watched is no news. */
function withoutOldSkip(facts: ProposalFacts, before: Proposal, since: Date): ProposalFacts {
  const { skip, round } = facts.history;
  const isOld = skip && skip.round < round && skip.at < since && !before.skip;
  return isOld ? { ...facts, history: { ...facts.history, skip: undefined } } : facts;
}
