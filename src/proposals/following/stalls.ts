import { proposalsWithAgents } from "../../../db/proposal-lists.ts";
import { findProposal } from "../../../db/proposals.ts";
import { stalledAmong } from "../../../db/reaper/watches.ts";
import type { CompanyContext } from "../../context.ts";
import { save, withProposalLock } from "../save.ts";

/** Puts the reaper's findings on the cards. */
export async function followStalls(ctx: CompanyContext): Promise<void> {
  const assigned = await proposalsWithAgents(ctx);
  if (assigned.length === 0) return;
  const stalls = await stalledAmong(
    ctx,
    assigned.map(({ issueId }) => issueId),
  );
  for (const { issueId, stalled } of assigned) {
    if (stalls.has(issueId) === stalled) continue;
    await withProposalLock(ctx, issueId, async () => {
      const proposal = await findProposal(ctx, issueId);
      if (proposal) await save(ctx, proposal, { stalled: !stalled });
    });
  }
}
