import { type Proposal, updateProposal } from "../../../db/proposals.ts";
import type { Intent } from "../../../db/schema/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { asTimedOut } from "../../paperclip/settling.ts";
import { inline } from "../../slack/text.ts";
import { notApplied } from "../cards/notices.ts";
import { save } from "../save.ts";
import { type JustRead, write } from "./writes.ts";

interface Written {
  proposal: Proposal;
  /** The write went through, and its intent stays until a look at Paperclip confirms it. */
  needsLook: boolean;
}

/** Makes the write that the proposal's intent stands for, after saving the attempt unless it `isSaved`. */
export async function carryOut(
  ctx: CompanyContext,
  before: Proposal,
  read: JustRead,
  isSaved: boolean,
): Promise<Written> {
  if (!before.intent) return { proposal: before, needsLook: false };
  const intent = isSaved ? before.intent : { ...before.intent, attemptedAt: ctx.now().getTime() };
  const proposal = isSaved ? before : await updateProposal(ctx, before.issueId, { intent });
  try {
    const result = await write(ctx, proposal, intent, read);
    if (result.kind === "written") return { proposal, needsLook: true };
    if (result.kind === "decided") {
      return { proposal: await save(ctx, proposal, { ...result.decision, intent: null }), needsLook: false };
    }
    // Paperclip has no compare-and-swap, so a write that lost a race is taken back.
    const undo: Intent = { kind: "undo", round: intent.round, wrote: result.wrote, restore: result.theirs };
    const audit = {
      actor: "kiki",
      action: "proposal.restored",
      detail: "Kiki's write crossed someone else's, so Kiki puts theirs back.",
    };
    const notices = notApplied(proposal, intent, result.why);
    return await carryOut(ctx, await save(ctx, proposal, { intent: undo }, { notices, audit }), read, false);
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, issue: proposal.identifier }, "A write for a proposal failed");
    return { proposal: await afterFailure(ctx, proposal, intent, err), needsLook: false };
  }
}

function afterFailure(
  ctx: CompanyContext,
  proposal: Proposal,
  intent: Intent,
  error: PaperclipError,
): Promise<Proposal> {
  if (error.outcome !== "refused") {
    const attemptedAt = error.outcome === "unknown" ? asTimedOut(ctx.now()).getTime() : undefined;
    return save(ctx, proposal, { intent: { ...intent, attemptedAt } });
  }
  // The reaction is still on the card, and would ask for the same refusal at every poll.
  const buttonsOnly = intent.kind === "decide" ? "not_applied" : proposal.buttonsOnly;
  const notices = notApplied(proposal, intent, `Paperclip refused it: ${inline(error.reason, 300)}`);
  return save(ctx, proposal, { intent: null, buttonsOnly }, { notices });
}
