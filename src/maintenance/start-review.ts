import { claimSlot, latestSlot, openReviews, updateReview } from "../../db/maintenance.ts";
import { undecidedProposals } from "../../db/proposal-lists.ts";
import { plural } from "../base/text.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import { isClosed } from "../paperclip/issues.ts";
import { listProjects } from "../paperclip/projects.ts";
import { pollProposals } from "../proposals/poll.ts";
import { issueLink } from "../slack/issue-link.ts";
import { type Call, callAgent } from "./call-agent.ts";
import { findReviewIssues } from "./review-issues.ts";
import { watchReview } from "./watch-review.ts";

/** `why` is a clause of mrkdwn. */
type Start = Call | { kind: "held"; why: string } | { kind: "handled" };

export function withProjectLock<T>(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  work: () => Promise<T>,
): Promise<T> {
  return ctx.locks.exclusive(`reviews:${entry.project.id}`, work);
}

/** Takes each review that has not ended a step further. */
export async function tendReviews(ctx: CompanyContext, entry: MaintenanceEntry): Promise<void> {
  for (const review of await openReviews(ctx, entry.project.id)) {
    const { issueId, identifier } = review;
    if (issueId && identifier) await watchReview(ctx, entry, review, { issueId, identifier });
    else await callAgent(ctx, entry, review);
  }
}

/** Learns from Paperclip of reviews that the database lacks, and of one that a person has reopened. */
export async function adoptReviews(ctx: CompanyContext, { project }: MaintenanceEntry): Promise<void> {
  for (const [index, issue] of (await findReviewIssues(ctx, project.id)).entries()) {
    if (index > 0 && isClosed(issue.status)) continue;
    const review = {
      projectId: project.id,
      slot: issue.slot,
      issueId: issue.id,
      identifier: issue.identifier,
    };
    if (!(await claimSlot(ctx, review)) && !isClosed(issue.status))
      await updateReview(ctx, review, { ...review, endedAt: null });
  }
}

/** The caller holds the project's lock. */
export async function startReview(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  slot: Date,
  askedBy?: string,
): Promise<Start> {
  await adoptReviews(ctx, entry);
  await tendReviews(ctx, entry);
  const latest = await latestSlot(ctx, entry.project.id);
  if (!askedBy && latest && latest >= slot) return { kind: "handled" };
  // The cards and the prompt's lists must be current.
  await pollProposals(ctx);
  const why = (await holdInDatabase(ctx, entry)) ?? (await holdOnProject(ctx, entry));
  if (why) return { kind: "held", why };
  const review = await claimSlot(ctx, { projectId: entry.project.id, slot, askedBy });
  return review ? callAgent(ctx, entry, review) : { kind: "handled" };
}

export async function holdInDatabase(
  ctx: CompanyContext,
  { project }: MaintenanceEntry,
): Promise<string | undefined> {
  const [open] = await openReviews(ctx, project.id);
  if (open?.identifier) return `the last one, ${issueLink(ctx, open.identifier)}, is still open`;
  if (open) return "Kiki is still trying to start the last one";
  const undecided = (await undecidedProposals(ctx)).filter(
    ({ projectId, place }) => projectId === project.id && place !== "repeat",
  );
  if (undecided.length < ctx.company.proposals.maxOpen) return undefined;
  return `its cards are full: ${plural(undecided.length, "proposal waits", "proposals wait")} for a decision`;
}

async function holdOnProject(ctx: CompanyContext, entry: MaintenanceEntry): Promise<string | undefined> {
  const project = (await listProjects(ctx.paperclip, ctx.company.id)).find(
    ({ id }) => id === entry.project.id,
  );
  if (!project || project.archivedAt) return "the project is archived or deleted";
  return project.pausedAt ? "the project is paused" : undefined;
}
