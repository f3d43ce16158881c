import { proposalsAmong } from "../../../db/proposal-lists.ts";
import type { CompanyContext } from "../../context.ts";
import { findIssues, type IssueFilter } from "../../paperclip/issue-lists.ts";

const IDS_PER_QUERY = 1000;

/** The listed issues that are or may be proposals, and that Kiki has not seen as they are now. */
export async function findChanges(
  ctx: CompanyContext,
  filter: IssueFilter,
): Promise<{ issueIds: string[]; newest: Date | undefined }> {
  const listed: { id: string; updatedAt: number; mayPropose: boolean }[] = [];
  let newest: Date | undefined;
  for await (const { id, createdByAgentId, ...issue } of findIssues(ctx.paperclip, ctx.company.id, filter)) {
    const updatedAt = issue.updatedAt.getTime();
    if (!newest || issue.updatedAt > newest) newest = issue.updatedAt;
    if (!createdByAgentId) continue;
    listed.push({ id, updatedAt, mayPropose: ctx.company.proposals.fromAgentIds.includes(createdByAgentId) });
  }
  const issueIds: string[] = [];
  for (let first = 0; first < listed.length; first += IDS_PER_QUERY) {
    const batch = listed.slice(first, first + IDS_PER_QUERY);
    const rows = await proposalsAmong(
      ctx,
      batch.map(({ id }) => id),
    );
    const known = new Map(rows.map((row) => [row.issueId, row]));
    for (const { id, updatedAt, mayPropose } of batch) {
      const row = known.get(id);
      if (row ? row.gone || row.seenUpdatedAt?.getTime() !== updatedAt : mayPropose) issueIds.push(id);
    }
  }
  return { issueIds, newest };
}
