import { oneLine } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { findIssues } from "../paperclip/issue-lists.ts";
import type { Issue } from "../paperclip/issues.ts";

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
