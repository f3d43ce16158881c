import { recordAudit } from "../../db/audit.ts";
import { type Review, updateReview } from "../../db/maintenance.ts";
import { type ListedProposal, proposalsAmong } from "../../db/proposal-lists.ts";
import { plural } from "../base/text.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { findIssues } from "../paperclip/issue-lists.ts";
import { getVisibleIssue, isClosed } from "../paperclip/issues.ts";
import { isLive, listRuns } from "../paperclip/runs.ts";
import { nameOf } from "../proposals/card.ts";
import { countMissing } from "../proposals/checks/paths.ts";
import { pollProposals } from "../proposals/poll.ts";
import { reconcileProposal } from "../proposals/reconcile.ts";
import { stageOf } from "../proposals/stage.ts";
import { issueLink } from "../slack/issue-link.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";

/** Hands what the review has filed to the proposals flow, and reports once the review has ended. */
export async function watchReview(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  review: Review,
  { issueId, identifier }: { issueId: string; identifier: string },
): Promise<void> {
  const issue = await getVisibleIssue(ctx.paperclip, ctx.company.id, issueId);
  const runs = issue ? await listRuns(ctx.paperclip, issueId) : [];
  // A run can go on filing after it has closed its issue.
  const hasEnded = !issue || (isClosed(issue.status) && !runs.some(isLive));

  const filed: string[] = [];
  if (runs.length > 0) {
    for await (const made of findIssues(ctx.paperclip, ctx.company.id, { createdFromIssueId: issueId })) {
      // Older releases ignore the filter, and do not say which run made an issue.
      const isOurs =
        made.originRunId ??
        (made.createdByAgentId === entry.agent.id && issue && made.createdAt > issue.createdAt);
      if (made.createdByAgentId && isOurs) filed.push(made.id);
    }
  }
  const known = new Set((await proposalsAmong(ctx, filed)).map((proposal) => proposal.issueId));
  const failures: unknown[] = [];
  for (const id of filed.filter((id) => !known.has(id))) {
    await reconcileProposal(ctx, id, { fromReview: true }).catch((err) => failures.push(err));
  }
  if (failures.length > 0) throw failures[0];
  if (!hasEnded) return;

  await pollProposals(ctx);
  const ending = !issue ? "gone" : issue.status === "done" ? "done" : "cancelled";
  const proposals = await proposalsAmong(ctx, filed);
  await inTransaction(ctx, async (tx) => {
    await updateReview(tx, review, { endedAt: tx.now() });
    await postOnce(tx, `review:${issueId}`, outcomeMessage(tx, entry, { identifier, ending, proposals }));
    const detail = `The review ended, with ${proposals.length} filed.`;
    await recordAudit(tx, { issue: identifier, actor: "paperclip", action: "review.ended", detail });
  });
}

const PROPOSALS_NAMED = 10;

export interface Outcome {
  identifier: string;
  ending: "done" | "cancelled" | "gone";
  proposals: ListedProposal[];
}

/** What the channel hears when a review ends. */
export function outcomeMessage(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  { identifier, ending, proposals }: Outcome,
): string {
  const review = `The review of *${inline(entry.project.name)}* (${issueLink(ctx, identifier)})`;
  const opening = { done: "is finished", cancelled: "was cancelled", gone: "was hidden or deleted" }[ending];
  const agent = inline(entry.agent.name);
  if (proposals.length === 0) {
    const result = {
      done: ` ${agent} had nothing to propose.`,
      cancelled: " No proposal came of it.",
      gone: "",
    }[ending];
    return `${review} ${opening}.${result}`;
  }
  const tooMany =
    proposals.length > entry.maxProposals ? `, though Kiki asked for ${entry.maxProposals} at most` : "";
  const more = proposals.length - PROPOSALS_NAMED;
  return [
    `${review} ${opening}. ${agent} filed ${plural(proposals.length, "proposal")}${tooMany}:`,
    ...proposals
      .slice(0, PROPOSALS_NAMED)
      .map((proposal) => `• ${nameOf(ctx, proposal)}: ${fateOf(proposal)}`),
    ...(more > 0 ? [`…and ${more} more. \`/kiki proposals\` lists the open and the waiting.`] : []),
  ].join("\n");
}

function fateOf(proposal: ListedProposal): string {
  const { verdict, place, skip } = proposal;
  if (verdict) return verdict === "skipped" ? "went ahead without approval" : verdict;
  if (stageOf(proposal) === "gone") return "hidden or deleted";
  const missing = countMissing(proposal);
  return [
    { card: "has a card", waiting: "waits for a card", repeat: "repeats an earlier one, so it gets no card" }[
      place
    ],
    missing > 0 && `names ${plural(missing, "missing path")}`,
    skip && "skipped approval and is back in the backlog",
  ]
    .filter(Boolean)
    .join(", ");
}
