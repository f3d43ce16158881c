import { z } from "zod";
import { readState, writeState } from "../../../db/company-state.ts";
import { strayCards } from "../../../db/proposal-lists.ts";
import type { CompanyContext } from "../../context.ts";
import type { Facts } from "./facts.ts";

const WATCHING_SINCE = "proposals.watchingSince";

/** When Kiki first looked for this company's proposals. After a lost database, its oldest card says. */
export async function watchingSince(ctx: CompanyContext): Promise<Date> {
  const stored = await readState(ctx, WATCHING_SINCE, z.coerce.date());
  if (stored) return stored;
  const cards = await strayCards(ctx);
  const since = new Date(
    cards.reduce((earliest, { createdAt }) => Math.min(earliest, createdAt.getTime()), ctx.now().getTime()),
  );
  await writeState(ctx, WATCHING_SINCE, since);
  return since;
}

/**
 * Whether an issue that Kiki does not know is, or was, a proposal. What left the backlog before
 * Kiki watched is none of its business, except that a rejection is worth remembering.
 */
export function isProposal({ issue, story }: Facts, fromAgentIds: string[], since: Date): boolean {
  if (!issue.createdByAgentId || !fromAgentIds.includes(issue.createdByAgentId)) return false;
  const { decision } = story;
  if (!decision) return true;
  const wasInBacklog = story.createdAsProposal || story.round > 0;
  return wasInBacklog && (decision.verdict === "rejected" || decision.at >= since);
}

/** An agent's move that was undone before Kiki watched is no news. */
export function withoutOldSkip(facts: Facts, since: Date): Facts {
  const { skip, round } = facts.story;
  const isOld = skip && skip.round < round && skip.at < since && !skip.returnedBy;
  return isOld ? { ...facts, story: { ...facts.story, skip: undefined } } : facts;
}
