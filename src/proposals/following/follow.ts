import { findMessage } from "../../../db/messages.ts";
import { cardKey } from "../../../db/proposal-lists.ts";
import { findProposal, type Proposal, updateProposal } from "../../../db/proposals.ts";
import type { Intent } from "../../../db/schema/proposals.ts";
import { SECOND } from "../../clock.ts";
import type { CompanyContext } from "../../context.ts";
import type { Issue } from "../../paperclip/issues.ts";
import { getVisibleIssue } from "../../paperclip/visible-issue.ts";
import { memoryIn, recall } from "../cards/memory.ts";
import { notApplied } from "../cards/notices.ts";
import { checkPaths } from "../checks/check-paths.ts";
import { save, withProposalLock } from "../save.ts";
import { stageOf } from "../stage.ts";
import { carryOut } from "./carry-out.ts";
import { type Facts, readFacts } from "./facts.ts";
import { blankProposal, observe } from "./observe.ts";
import { GONE, settleIntent } from "./settle-intent.ts";
import { isProposal, watchingSince, withoutOldSkip } from "./watching.ts";

/** A write whose reply was lost may still be on its way for this long. */
const SETTLE = 5 * SECOND;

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
  occasion: Occasion = {},
): Promise<Proposal | undefined> {
  return withProposalLock(ctx, issueId, async () => {
    const read = (): Promise<Issue | undefined> => getVisibleIssue(ctx.paperclip, ctx.company.id, issueId);
    const stored = await findProposal(ctx, issueId);
    const attemptedAt = stored?.intent?.attemptedAt;
    const isClaimFresh = attemptedAt !== undefined && attemptedAt === occasion.claimed?.attemptedAt;
    if (attemptedAt && !isClaimFresh && ctx.now().getTime() - attemptedAt < SETTLE) return stored;

    let issue: Issue | undefined;
    let refreshed: Refreshed;
    try {
      issue = await read();
      refreshed =
        stored && issue && isCurrent(stored, issue, isClaimFresh)
          ? { proposal: isClaimFresh ? stored : await markRead(ctx, stored) }
          : await refresh(ctx, issueId, stored, issue, occasion);
    } catch (error) {
      // The card now shows the intent as pending.
      if (stored?.intent)
        await save(ctx, stored, {
          intent: { ...stored.intent, ...(isClaimFresh && { attemptedAt: undefined }) },
        });
      throw error;
    }
    const { proposal, facts } = refreshed;
    if (!proposal?.intent || !issue) return proposal;

    const { kind } = proposal.intent;
    const step = { issue: facts?.issue ?? issue, runs: facts?.runs ?? [] };
    let after = await carryOut(ctx, proposal, {
      ...step,
      isClaimFresh: isClaimFresh && proposal.intent.attemptedAt === attemptedAt,
    });
    if (after.intent?.kind === "undo" && kind !== "undo")
      after = await carryOut(ctx, after, { ...step, isClaimFresh: false });
    // A decision's reply says all there is to show.
    if (after.intent || (kind === "decide" && after.verdict)) return after;
    const moved = await read();
    return moved && isCurrent(after, moved, false)
      ? after
      : (await refresh(ctx, issueId, after, moved, occasion)).proposal;
  });
}

/** Whether the issue's history needs no new look. */
function isCurrent(stored: Proposal, issue: Issue, isClaimFresh: boolean): boolean {
  if (stored.gone || stored.seenUpdatedAt?.getTime() !== issue.updatedAt.getTime()) return false;
  const { intent } = stored;
  if (intent) {
    return (
      isClaimFresh &&
      intent.kind === "decide" &&
      !stored.verdict &&
      intent.round === stored.round &&
      intent.textHash === stored.textHash
    );
  }
  // The start of a run does not always move `updatedAt`.
  return !(stored.assigneeAgentId && !stored.startedAt) && !awaitsPathCheck(stored);
}

function awaitsPathCheck(proposal: Proposal): boolean {
  const isShown = proposal.place === "card" && stageOf(proposal) === "undecided";
  return isShown && proposal.paths.some(({ result }) => result === "unasked");
}

function markRead(ctx: CompanyContext, { issueId }: Proposal): Promise<Proposal> {
  return updateProposal(ctx, issueId, { readAt: ctx.now(), reactionsRead: null });
}

interface Refreshed {
  proposal?: Proposal;
  facts?: Facts;
}

async function refresh(
  ctx: CompanyContext,
  issueId: string,
  stored: Proposal | undefined,
  issue: Issue | undefined,
  { fromReview }: Occasion,
): Promise<Refreshed> {
  const memory = stored ? undefined : memoryIn((await findMessage(ctx, cardKey(issueId)))?.content.payload);
  const before = stored ?? {
    ...blankProposal(ctx.company.id, issueId, ctx.now()),
    ...(memory && recall(memory)),
  };
  const isKnown = stored !== undefined || memory !== undefined;
  const isNew = !stored;
  if (!issue) {
    if (!isKnown) return {};
    const notices = notApplied(before, before.intent, GONE);
    return {
      proposal: await save(ctx, before, { gone: true, intent: null, readAt: ctx.now() }, { isNew, notices }),
    };
  }
  const since = await watchingSince(ctx);
  const facts = withoutOldSkip(await readFacts(ctx, issue), since);
  if (!isKnown && !fromReview && !isProposal(facts, ctx.company.proposals.fromAgentIds, since)) return {};

  const seen = { ...observe(before, facts), readAt: ctx.now() };
  if (awaitsPathCheck(seen)) seen.paths = await checkPaths(ctx, seen);
  const { change, dropped } = settleIntent(before, seen, facts);
  const notices = notApplied(seen, before.intent, dropped);
  return { facts, proposal: await save(ctx, before, { ...seen, ...change }, { isNew, notices }) };
}
