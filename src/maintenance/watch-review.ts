import { recordAudit } from "../../db/audit.ts";
import { type Review, updateReview } from "../../db/maintenance.ts";
import { proposalsAmong } from "../../db/proposal-lists.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { findIssues } from "../paperclip/issue-lists.ts";
import { isClosed } from "../paperclip/issues.ts";
import { isLive, listRuns } from "../paperclip/runs.ts";
import { getVisibleIssue } from "../paperclip/visible-issue.ts";
import { follow } from "../proposals/following/follow.ts";
import { pollProposals } from "../proposals/poll.ts";
import { postOnce } from "../slack/outbox.ts";
import { outcomeMessage } from "./outcome.ts";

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
    await follow(ctx, id, { fromReview: true }).catch((err) => failures.push(err));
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
