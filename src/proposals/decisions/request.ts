import pLimit from "p-limit";
import { claimIntent, findProposal, type Proposal } from "../../../db/proposals.ts";
import type { Intent } from "../../../db/schema/proposals.ts";
import { UserError } from "../../base/errors.ts";
import type { CompanyContext } from "../../context.ts";
import { follow } from "../following/follow.ts";

/** Each write needs more than one of Paperclip's ten database connections, so a crowd of them locks it up for good. */
export const REQUESTS_AT_ONCE = 4;
const fewAtOnce = pLimit(REQUESTS_AT_ONCE);

interface Requested {
  /** False if the proposal was no longer as expected, or another request came first. */
  wasSaved: boolean;
  proposal: Proposal;
}

/** Saves what a person asked for, then tries it at once. If that fails, each poll tries again. */
export async function request(
  ctx: CompanyContext,
  issueId: string,
  intent: Intent,
  expected: Parameters<typeof claimIntent>[3],
): Promise<Requested> {
  const claimed = { ...intent, attemptedAt: ctx.now().getTime() };
  const saved = await claimIntent(ctx, issueId, claimed, expected);
  if (saved) {
    const followed = await fewAtOnce(() => follow(ctx, issueId, { claimed })).catch((err) => {
      ctx.log.warn({ err, issue: saved.identifier }, "A request is saved, and will be tried again");
    });
    return { wasSaved: true, proposal: followed ?? saved };
  }
  const proposal = await findProposal(ctx, issueId);
  if (proposal) return { wasSaved: false, proposal };
  // The database is new, and no poll has come to this card yet.
  if (await follow(ctx, issueId)) return request(ctx, issueId, intent, expected);
  throw new UserError("Kiki does not know that proposal, so nothing was changed.");
}
