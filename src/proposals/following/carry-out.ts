import { type Proposal, updateProposal } from "../../../db/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import type { Issue } from "../../paperclip/issues.ts";
import type { Run } from "../../paperclip/runs.ts";
import { inline } from "../../slack/text.ts";
import { notApplied } from "../cards/notices.ts";
import { save } from "../save.ts";
import { assign, decide, restore, returnToBacklog } from "./writes.ts";

/** Makes the write that was saved. `isClaimFresh` says that its attempt is saved already. */
export async function carryOut(
  ctx: CompanyContext,
  proposal: Proposal,
  { issue, runs, isClaimFresh }: { issue: Issue; runs: Run[]; isClaimFresh: boolean },
): Promise<Proposal> {
  if (!proposal.intent) return proposal;
  const intent = isClaimFresh ? proposal.intent : { ...proposal.intent, attemptedAt: ctx.now().getTime() };
  const saved = isClaimFresh ? proposal : await updateProposal(ctx, proposal.issueId, { intent });
  const step = { ctx, proposal: saved, issue };
  try {
    if (intent.kind === "decide") return await decide({ ...step, intent });
    if (intent.kind === "assign") return await assign({ ...step, intent });
    if (intent.kind === "return") return await returnToBacklog({ ...step, intent }, runs);
    return await restore({ ...step, intent });
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, issue: proposal.identifier }, "A write for a proposal failed");
    if (err.outcome === "refused") {
      const buttonsOnly = intent.kind === "decide" ? "not_applied" : saved.buttonsOnly;
      const notices = notApplied(proposal, intent, `Paperclip refused it: ${inline(err.reason, 300)}`);
      return save(ctx, saved, { intent: null, buttonsOnly }, { notices });
    }
    const attemptedAt = err.outcome === "unknown" ? ctx.now().getTime() : undefined;
    return save(ctx, saved, { intent: { ...intent, attemptedAt } });
  }
}
