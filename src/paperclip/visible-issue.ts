import type { Paperclip } from "./client.ts";
import { getCompany } from "./companies.ts";
import { hasStatus } from "./error.ts";
import { getIssue, type Issue, issueSchema } from "./issues.ts";

/** Undefined if the issue is hidden or deleted. */
export async function getVisibleIssue(
  paperclip: Paperclip,
  companyId: string,
  issueId: string,
): Promise<Issue | undefined> {
  try {
    const issue = await getIssue(paperclip, issueId, issueSchema);
    return issue.hiddenAt ? undefined : issue;
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    // A key that has lost its rights gets a 404 too, but then cannot read the company either.
    await getCompany(paperclip, companyId);
    return undefined;
  }
}
