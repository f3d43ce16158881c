import { findProposal, type Proposal } from "../../../db/proposals.ts";
import type { Intent } from "../../../db/schema/proposals.ts";
import { SECOND } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import type { Issue } from "../../paperclip/issues.ts";
import { isSettling } from "../../paperclip/settling.ts";
import { getVisibleIssue } from "../../paperclip/visible-issue.ts";
import { save, withProposalLock } from "../save.ts";
import { carryOut } from "./carry-out.ts";
import type { Facts } from "./facts.ts";
import { awaitsPathCheck, type Known, recallFromCard, refresh } from "./refresh.ts";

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
export function follow(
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
    const { proposal, issue, facts } = await look(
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
    return (await look(ctx, { issueId, stored: written.proposal }, false)).proposal;
  });
}

async function look(
  ctx: CompanyContext,
  known: Known,
  isClaimFresh: boolean,
): Promise<{ proposal?: Proposal; issue?: Issue; facts?: Facts }> {
  const { stored, recalled } = known;
  try {
    const issue = await getVisibleIssue(ctx.paperclip, ctx.company.id, known.issueId);
    if (stored && !recalled && issue && isCurrent(stored, issue, isClaimFresh))
      return { proposal: stored, issue };
    const { proposal, facts } = await refresh(ctx, known, issue);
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
