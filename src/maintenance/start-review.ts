import { recordAudit } from "../../db/audit.ts";
import { claimSlot, latestSlot, openReviews, type Review, updateReview } from "../../db/maintenance.ts";
import { undecidedProposals } from "../../db/proposal-lists.ts";
import { oneLine, plural } from "../base/text.ts";
import { elapsed } from "../base/time.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { listProjects } from "../paperclip/companies.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { findIssues } from "../paperclip/issue-lists.ts";
import { createTask } from "../paperclip/issue-writes.ts";
import { type Issue, isClosed } from "../paperclip/issues.ts";
import { asTimedOut, isSettling } from "../paperclip/settling.ts";
import { pollProposals } from "../proposals/poll.ts";
import { issueLink } from "../slack/issue-link.ts";
import { tellLeads } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";
import { currentPrompt } from "./prompt.ts";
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
export async function advanceReviews(ctx: CompanyContext, entry: MaintenanceEntry): Promise<void> {
  for (const review of await openReviews(ctx, entry.project.id)) {
    const { issueId, identifier } = review;
    if (issueId && identifier) await watchReview(ctx, entry, review, { issueId, identifier });
    else await createReviewIssue(ctx, entry, review);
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
  await advanceReviews(ctx, entry);
  const latest = await latestSlot(ctx, entry.project.id);
  if (!askedBy && latest && latest >= slot) return { kind: "handled" };
  // The cards and the prompt's lists must be current.
  await pollProposals(ctx);
  const why = (await holdInDatabase(ctx, entry)) ?? (await holdOnProject(ctx, entry));
  if (why) return { kind: "held", why };
  const review = await claimSlot(ctx, { projectId: entry.project.id, slot, askedBy });
  return review ? createReviewIssue(ctx, entry, review) : { kind: "handled" };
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

export type Call =
  { kind: "started"; identifier: string } | { kind: "pending" } | { kind: "refused"; reason: string };

/** Creates the issue for a review that is saved, unless an earlier attempt turns out to have. */
export async function createReviewIssue(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  review: Review,
): Promise<Call> {
  const { project, agent } = entry;
  if (review.attemptedAt) {
    const earlier = (await findReviewIssues(ctx, project.id)).find(
      ({ slot }) => elapsed(slot, review.slot) === 0,
    );
    if (earlier) return started(ctx, entry, review, earlier);
    if (isSettling(review.attemptedAt, ctx.now())) return { kind: "pending" };
  }
  const description = await currentPrompt(ctx, entry);
  await updateReview(ctx, review, { attemptedAt: ctx.now() });
  try {
    const issue = await createTask(ctx.paperclip, ctx.company.id, {
      title: reviewTitle(project.name, review.slot),
      description,
      projectId: project.id,
      assigneeAgentId: agent.id,
      intentKey: `kiki-review:${project.id}:${review.slot.toISOString()}`,
    });
    return await started(ctx, entry, review, issue);
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, project: project.name }, "A review could not be started");
    if (err.outcome === "refused") return refused(ctx, entry, review, err.reason);
    await updateReview(ctx, review, {
      attemptedAt: err.outcome === "unknown" ? asTimedOut(ctx.now()) : review.attemptedAt,
    });
    return { kind: "pending" };
  }
}

async function started(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  review: Review,
  { id, identifier }: Issue,
): Promise<Call> {
  await inTransaction(ctx, async (tx) => {
    await updateReview(tx, review, { issueId: id, identifier });
    const detail = `${entry.agent.name} was asked to review ${entry.project.name}.`;
    await recordAudit(tx, {
      issue: identifier,
      actor: review.askedBy ?? "kiki",
      action: "review.started",
      detail,
    });
  });
  return { kind: "started", identifier };
}

async function refused(
  ctx: CompanyContext,
  { project, agent }: MaintenanceEntry,
  review: Review,
  reason: string,
): Promise<Call> {
  await updateReview(ctx, review, { endedAt: ctx.now() });
  if (!review.askedBy) {
    // Once a day at most, however often the schedule falls due.
    const key = `review-refused:${project.id}:${review.slot.toISOString().slice(0, 10)}`;
    await tellLeads(
      ctx,
      key,
      `Paperclip refused to give ${inline(agent.name)} the review of *${inline(project.name)}*: ${inline(reason, 300)}\nKiki tries again at the next slot. Once it is fixed, \`/kiki maintain ${inline(project.name)}\` starts one sooner.`,
    );
  }
  return { kind: "refused", reason };
}

// A review's title carries its slot, so Paperclip itself remembers which slots have had theirs.

const OPENING = "Maintenance review of";
const TITLE = new RegExp(`^${OPENING} .*\\((\\d{4}-\\d\\d-\\d\\d) (\\d\\d:\\d\\d:\\d\\d) UTC\\)$`);

export type ReviewIssue = Issue & { slot: Date };

export function reviewTitle(projectName: string, slot: Date): string {
  return `${OPENING} ${oneLine(projectName, 100)} (${slot.toISOString().slice(0, 19).replace("T", " ")} UTC)`;
}

/** The project's reviews in Paperclip, latest first. */
export async function findReviewIssues(
  { paperclip, company }: CompanyContext,
  projectId: string,
): Promise<ReviewIssue[]> {
  const found: ReviewIssue[] = [];
  for await (const issue of findIssues(paperclip, company.id, { projectId, words: OPENING })) {
    const [, day, time] = TITLE.exec(issue.title) ?? [];
    const slot = new Date(`${day}T${time}Z`);
    if (!issue.createdByAgentId && !Number.isNaN(slot.getTime())) found.push({ ...issue, slot });
  }
  return found.sort((a, b) => b.slot.getTime() - a.slot.getTime());
}
