import { z } from "zod";
import { latestReview, type ReviewRow } from "../../db/maintenance.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import { raiseNotice, resolveNotice, standingNotices } from "../notices/notices.ts";
import { section } from "../slack/blocks.ts";
import { Control } from "../slack/controls.ts";
import { issueLink } from "../slack/issue-link.ts";
import { inline } from "../slack/text.ts";

// One notice for each project whose review Paperclip will not take, however many slots pass.

/** The project's id follows it. */
const PREFIX = "review-refused:";

export const retryReviewButton = new Control("review_retry", "change", z.object({ projectId: z.string() }));

export async function raiseRefusal(
  ctx: CompanyContext,
  { project, agent }: MaintenanceEntry,
  { slot }: ReviewRow,
  reason: string,
): Promise<void> {
  const key = `${PREFIX}${project.id}`;
  const [standing] = await standingNotices(ctx, { key });
  const text = `${inline(agent.name)} was not given the review. ${inline(reason, 400)}\nNo proposals come until that is fixed. Kiki tries again when the next review is due.`;
  await raiseNotice(ctx, {
    key,
    kind: "trouble",
    audience: "leads",
    about: { projectId: project.id },
    priority: "medium",
    since: standing?.since ?? slot,
    headline: `The review of ${inline(project.name)} could not start`,
    blocks: [section(text)],
    buttons: [retryReviewButton.button(ctx.company.id, "Try again", { projectId: project.id })],
  });
}

export async function resolveRefusals(ctx: CompanyContext): Promise<void> {
  for (const { key, since } of await standingNotices(ctx, { prefix: PREFIX })) {
    const projectId = key.split(":")[1] ?? "";
    const review = await latestReview(ctx, projectId);
    if (!ctx.company.maintenance.some(({ project }) => project.id === projectId)) {
      await resolveNotice(ctx, key, "The project is no longer under maintenance.");
    } else if (review?.identifier && review.slot >= since) {
      await resolveNotice(ctx, key, `A review has started since, as ${issueLink(ctx, review.identifier)}.`);
    }
  }
}
