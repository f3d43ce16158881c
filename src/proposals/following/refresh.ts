import { findMessage } from "../../../db/messages.ts";
import { cardKey } from "../../../db/proposal-lists.ts";
import type { Proposal } from "../../../db/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import type { Issue } from "../../paperclip/issues.ts";
import { memoryIn, recall } from "../cards/memory.ts";
import { notApplied } from "../cards/notices.ts";
import { checkPaths } from "../checks/check-paths.ts";
import { save } from "../save.ts";
import { stageOf } from "../stage.ts";
import { blankProposal } from "./blank-proposal.ts";
import { type Facts, readFacts } from "./facts.ts";
import { observe } from "./observe.ts";
import { GONE, settleIntent } from "./settle-intent.ts";
import { isProposal, watchingSince, withoutOldSkip } from "./watching.ts";

export interface Known {
  issueId: string;
  stored?: Proposal;
  /** The proposal as its card shows it, if the database does not know that it has one. */
  recalled?: Proposal;
  fromReview?: boolean;
}

export async function recallFromCard(ctx: CompanyContext, issueId: string): Promise<Proposal | undefined> {
  const memory = memoryIn((await findMessage(ctx, cardKey(issueId)))?.content.payload);
  return memory && { ...blankProposal(ctx.company.id, issueId, ctx.now()), ...recall(memory) };
}

export function awaitsPathCheck(proposal: Proposal): boolean {
  const isShown = proposal.place === "card" && stageOf(proposal) === "undecided";
  return isShown && proposal.paths.some(({ result }) => result === "unasked");
}

/** Reads the issue's history, and saves what it shows. `issue` is undefined if hidden or deleted. */
export async function refresh(
  ctx: CompanyContext,
  { issueId, stored, recalled, fromReview }: Known,
  issue: Issue | undefined,
): Promise<{ proposal?: Proposal; facts?: Facts }> {
  const known = recalled ?? stored;
  const before = known ?? blankProposal(ctx.company.id, issueId, ctx.now());
  const isUnsaved = before !== stored;
  if (!issue) {
    const notices = notApplied(before, before.intent, GONE);
    return {
      proposal: known && (await save(ctx, known, { gone: true, intent: null }, { isUnsaved, notices })),
    };
  }
  const since = await watchingSince(ctx);
  const facts = withoutOldSkip(await readFacts(ctx, issue), since);
  if (!known && !fromReview && !isProposal(facts, ctx.company.proposals.fromAgentIds, since)) return {};

  const seen = { ...observe(before, facts), readAt: ctx.now() };
  if (awaitsPathCheck(seen)) seen.paths = await checkPaths(ctx, seen);
  const { change, dropped } = settleIntent(before, seen, facts);
  const notices = notApplied(seen, before.intent, dropped);
  return { facts, proposal: await save(ctx, before, { ...seen, ...change }, { isUnsaved, notices }) };
}
