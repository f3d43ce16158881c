import type { ListedProposal } from "../../db/proposal-lists.ts";
import { plural } from "../base/text.ts";
import type { MaintenanceEntry } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import { nameOf } from "../proposals/cards/card.ts";
import { countMissing } from "../proposals/checks/check-paths.ts";
import { stageOf } from "../proposals/stage.ts";
import { issueLink } from "../slack/issue-link.ts";
import { inline } from "../slack/text.ts";

const PROPOSALS_NAMED = 10;

export interface Outcome {
  identifier: string;
  ending: "done" | "cancelled" | "gone";
  proposals: ListedProposal[];
}

/** What the channel hears when a review ends. */
export function outcomeMessage(
  ctx: CompanyContext,
  entry: MaintenanceEntry,
  { identifier, ending, proposals }: Outcome,
): string {
  const review = `The review of *${inline(entry.project.name)}* (${issueLink(ctx, identifier)})`;
  const opening = { done: "is finished", cancelled: "was cancelled", gone: "was hidden or deleted" }[ending];
  const agent = inline(entry.agent.name);
  if (proposals.length === 0) {
    const result = {
      done: ` ${agent} had nothing to propose.`,
      cancelled: " No proposal came of it.",
      gone: "",
    }[ending];
    return `${review} ${opening}.${result}`;
  }
  const tooMany =
    proposals.length > entry.maxProposals ? `, though Kiki asked for ${entry.maxProposals} at most` : "";
  const more = proposals.length - PROPOSALS_NAMED;
  return [
    `${review} ${opening}. ${agent} filed ${plural(proposals.length, "proposal")}${tooMany}:`,
    ...proposals
      .slice(0, PROPOSALS_NAMED)
      .map((proposal) => `• ${nameOf(ctx, proposal)}: ${fateOf(proposal)}`),
    ...(more > 0 ? [`…and ${more} more. \`/kiki proposals\` lists the open and the waiting.`] : []),
  ].join("\n");
}

function fateOf(proposal: ListedProposal): string {
  const { verdict, place, skip } = proposal;
  if (verdict) return verdict === "skipped" ? "went ahead without approval" : verdict;
  if (stageOf(proposal) === "gone") return "hidden or deleted";
  const missing = countMissing(proposal);
  return [
    { card: "has a card", waiting: "waits for a card", repeat: "repeats an earlier one, so it gets no card" }[
      place
    ],
    missing > 0 && `names ${plural(missing, "missing path")}`,
    skip && "skipped approval and is back in the backlog",
  ]
    .filter(Boolean)
    .join(", ");
}
