import { recordAudit } from "../../db/audit.ts";
import { claimSlot, latestReview, openReviews, type ReviewRow, updateReview } from "../../db/maintenance.ts";
import { undecidedProposals } from "../../db/proposal-lists.ts";
import { oneLine, plural } from "../base/text.ts";
import { formatUtcSeconds } from "../base/time.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { listProjects } from "../paperclip/companies.ts";
import { findOwnTasks } from "../paperclip/issue-lists.ts";
import { type Issue, isClosed } from "../paperclip/issues.ts";
import { pollProposals } from "../proposals/poll.ts";
import { issueLink } from "../slack/issue-link.ts";
import { type Given, orderTask } from "../steering/tasks.ts";
import { currentPrompt } from "./prompt.ts";
import { raiseRefusal } from "./refusal.ts";
import { watchReview } from "./watch-review.ts";

/** `why` is a clause of mrkdwn. */
type Start = Given | { kind: "held"; why: string } | { kind: "handled" };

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
    else await createReviewIssue(ctx, entry, review, "by_notice");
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
  const latest = await latestReview(ctx, entry.project.id);
  if (!askedBy && latest && latest.slot >= slot) return { kind: "handled" };
  // The cards and the prompt's lists must be current.
  await pollProposals(ctx);
  const why = (await holdInDatabase(ctx, entry)) ?? (await holdOnProject(ctx, entry));
  if (why) return { kind: "held", why };
  const review = await claimSlot(ctx, { projectId: entry.project.id, slot, askedBy });
  return review
    ? createReviewIssue(ctx, entry, review, askedBy ? "as_answer" : "by_notice")
    : { kind: "handled" };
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

/** Creates the issue for a review that is saved, unless an earlier try turns out to have. */
async function createReviewIssue(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  review: ReviewRow,
  tellRefusal: "as_answer" | "by_notice",
): Promise<Given> {
  const { project, agent } = entry;
  const given = await orderTask(ctx, `kiki-review:${project.id}:${review.slot.toISOString()}`, async () => ({
    title: reviewTitle(project.name, review.slot),
    description: await currentPrompt(ctx, entry),
    projectId: project.id,
    assigneeAgentId: agent.id,
  }));
  if (given.kind === "pending") return given;
  await inTransaction(ctx, async (tx) => {
    if (given.kind === "refused") {
      await updateReview(tx, review, { endedAt: tx.now() });
      if (tellRefusal === "by_notice") await raiseRefusal(tx, entry, review, given.reason);
      return;
    }
    const { id: issueId, identifier } = given.issue;
    await updateReview(tx, review, { issueId, identifier });
    const detail = `${agent.name} was asked to review ${project.name}.`;
    await recordAudit(tx, {
      issue: identifier,
      actor: review.askedBy ?? "kiki",
      action: "review.started",
      detail,
    });
  });
  return given;
}

// A review's title carries its slot, so Paperclip itself remembers which slots have had theirs.

const OPENING = "Maintenance review of";
const TITLE = new RegExp(`^${OPENING} .*\\((\\d{4}-\\d\\d-\\d\\d) (\\d\\d:\\d\\d:\\d\\d) UTC\\)$`);

type ReviewIssue = Issue & { slot: Date };

function reviewTitle(projectName: string, slot: Date): string {
  return `${OPENING} ${oneLine(projectName, 100)} (${formatUtcSeconds(slot)})`;
}

/** The project's reviews in Paperclip, latest first. */
async function findReviewIssues(
  { paperclip, company }: CompanyContext,
  projectId: string,
): Promise<ReviewIssue[]> {
  const found: ReviewIssue[] = [];
  for (const issue of await findOwnTasks(paperclip, company.id, { projectId, words: OPENING })) {
    const [, day, time] = TITLE.exec(issue.title) ?? [];
    const slot = new Date(`${day}T${time}Z`);
    if (!Number.isNaN(slot.getTime())) found.push({ ...issue, slot });
  }
  return found.sort((a, b) => b.slot.getTime() - a.slot.getTime());
}
