import { recordAudit } from "../../db/audit.ts";
import { type ReviewRow, updateReview } from "../../db/maintenance.ts";
import { type ListedProposal, proposalsAmong } from "../../db/proposal-lists.ts";
import { plural, sentences } from "../base/text.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { type Interaction, listInteractions } from "../paperclip/interactions.ts";
import { listFiledFrom } from "../paperclip/issue-lists.ts";
import { getVisibleIssue, type Issue, isClosed } from "../paperclip/issues.ts";
import { isLive, listRuns } from "../paperclip/runs.ts";
import { nameOf } from "../proposals/card.ts";
import { countMissing } from "../proposals/checks/paths.ts";
import { pollProposals } from "../proposals/poll.ts";
import { reconcileProposal } from "../proposals/reconcile.ts";
import { byPriority, stageOf } from "../proposals/stage.ts";
import { type Content, section, sections } from "../slack/blocks.ts";
import { issueLink } from "../slack/issue-link.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";
import { type AgentComment, agentComments, closingComments, quoteComments } from "../work/agent-words.ts";

const PROPOSALS_NAMED = 10;

interface Ending {
  identifier: string;
  /** Undefined if it was hidden or deleted. */
  issue?: Issue;
  proposals: ListedProposal[];
  /** What the PO put to people through `suggest_tasks`, against the prompt. */
  suggestions: Interaction[];
  words: AgentComment[];
}

/** Hands what the review has filed to the proposals flow, and reports once the review has ended. */
export async function watchReview(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  review: ReviewRow,
  { issueId, identifier }: { issueId: string; identifier: string },
): Promise<void> {
  const issue = await getVisibleIssue(ctx.paperclip, ctx.company.id, issueId);
  const place = { about: { projectId: entry.project.id } };
  const runs = issue ? await listRuns(ctx.paperclip, issueId) : [];
  const filed = issue && runs.length > 0 ? await adoptFiled(ctx, entry, issue) : [];
  // A run can go on filing after it has closed its issue.
  if (runs.some(isLive)) return;

  const interactions = runs.length > 0 ? await listInteractions(ctx.paperclip, issueId) : [];
  const suggestions = interactions.filter(({ card }) => card.kind === "suggest_tasks");
  if (issue && !isClosed(issue.status)) {
    const unanswered = suggestions.filter(({ status }) => status === "pending");
    if (unanswered.length > 0) {
      const text = `${reviewName(ctx, entry, identifier)} waits for an answer. ${inline(entry.agent.name)} suggested ${plural(tasksIn(unanswered), "task")} in Paperclip's own way, which gives no cards. Kiki asks ${ctx.company.projects.length > 0 ? "for that" : "the approvers"} by DM.`;
      await postOnce(ctx, `review-suggested:${issueId}`, text, place);
    }
    // Accepted tasks become the review's children, which can keep its issue open for as long as they take.
    const isAnswered = suggestions.some(({ status }) => status === "accepted" || status === "rejected");
    if (!isAnswered || unanswered.length > 0) return;
  }

  await pollProposals(ctx);
  const words = isClosed(issue?.status) ? closingComments(await agentComments(ctx, issueId)) : [];
  const proposals = byPriority(await proposalsAmong(ctx, filed));
  await inTransaction(ctx, async (tx) => {
    await updateReview(tx, review, { endedAt: tx.now() });
    const summary = summaryOf(tx, entry, { identifier, issue, proposals, suggestions, words });
    if (!(await postOnce(tx, `review:${issueId}`, summary, place))) return;
    const detail = `The review ended, with ${proposals.length} filed.`;
    await recordAudit(tx, { issue: identifier, actor: "paperclip", action: "review.ended", detail });
  });
}

/** Returns the ids of what the review's runs have filed. */
async function adoptFiled(
  ctx: CompanyContext,
  { agent }: MaintenanceEntry,
  review: Issue,
): Promise<string[]> {
  const filed = (await listFiledFrom(ctx.paperclip, review, agent.id)).map(({ id }) => id);
  const known = new Set((await proposalsAmong(ctx, filed)).map(({ issueId }) => issueId));
  const failures: unknown[] = [];
  for (const id of filed.filter((id) => !known.has(id))) {
    await reconcileProposal(ctx, id, { fromReview: true }).catch((err) => failures.push(err));
  }
  if (failures.length > 0) throw failures[0];
  return filed;
}

function reviewName(ctx: CompanyContext, { project }: MaintenanceEntry, identifier: string): string {
  return `The review of *${inline(project.name)}* (${issueLink(ctx, identifier)})`;
}

function tasksIn(suggestions: Interaction[]): number {
  return suggestions.flatMap(({ card }) => (card.kind === "suggest_tasks" ? card.payload.tasks : [])).length;
}

/** What the channel hears when a review ends. */
function summaryOf(ctx: CompanyContext, entry: MaintenanceEntry, ending: Ending): Content {
  const { identifier, issue, proposals, suggestions, words } = ending;
  const agent = inline(entry.agent.name);
  const isCancelled = issue?.status === "cancelled";
  const how = !issue ? "was hidden or deleted" : isCancelled ? "was cancelled" : "is finished";
  const accepted = suggestions.flatMap(({ result }) => result?.createdTasks ?? []).length;
  const tooMany =
    proposals.length > entry.maxProposals ? `, though Kiki asked for ${entry.maxProposals} at most` : "";
  const nothing = isCancelled ? "No proposal came of it." : `${agent} had nothing to propose.`;
  const text = sentences(
    `${reviewName(ctx, entry, identifier)} ${how}.`,
    suggestions.length > 0 &&
      `${agent} suggested ${plural(tasksIn(suggestions), "task")}, and people accepted ${accepted || "none"}.`,
    proposals.length > 0
      ? `${agent} filed ${plural(proposals.length, "proposal")}${tooMany}:`
      : issue && suggestions.length === 0 && nothing,
  );
  const more = proposals.length - PROPOSALS_NAMED;
  const lines = [
    text,
    ...proposals
      .slice(0, PROPOSALS_NAMED)
      .map((proposal) => `• ${nameOf(ctx, proposal)}: ${fateOf(proposal)}`),
    ...(more > 0 ? [`…and ${more} more. \`/kiki proposals\` lists the open and the waiting.`] : []),
  ];
  const note =
    words.length > 0 ? [section(`${agent}'s closing note:`), ...quoteComments(ctx, words, identifier)] : [];
  return { text, blocks: [...sections(lines), ...note] };
}

function fateOf(proposal: ListedProposal): string {
  const { verdict, place, skip, priority, paths } = proposal;
  if (verdict) return verdict === "skipped" ? "went ahead without approval" : verdict;
  if (stageOf(proposal) === "gone") return "hidden or deleted";
  const missing = countMissing(proposal);
  return [
    `${inline(priority)} priority`,
    { card: "has a card", waiting: "waits for a card", repeat: "repeats an earlier one, so it gets no card" }[
      place
    ],
    missing > 0 && `names ${plural(missing, "missing path")}`,
    paths.length === 0 && "names no file",
    skip && "skipped approval and is back in the backlog",
  ]
    .filter(Boolean)
    .join(", ");
}
