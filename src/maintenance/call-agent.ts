import { recordAudit } from "../../db/audit.ts";
import { type Review, updateReview } from "../../db/maintenance.ts";
import { elapsed } from "../base/time.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { createTask } from "../paperclip/create-issue.ts";
import { PaperclipError } from "../paperclip/error.ts";
import type { Issue } from "../paperclip/issues.ts";
import { asTimedOut, isSettling } from "../paperclip/settling.ts";
import { tellLeads } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";
import { currentPrompt } from "./current-prompt.ts";
import { findReviewIssues, reviewTitle } from "./review-issues.ts";

export type Call =
  { kind: "started"; identifier: string } | { kind: "pending" } | { kind: "refused"; reason: string };

/** Creates the issue for a review that is saved, unless an earlier attempt turns out to have. */
export async function callAgent(ctx: CompanyContext, entry: MaintenanceEntry, review: Review): Promise<Call> {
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
