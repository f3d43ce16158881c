import { type ListedProposal, unassignedProposals, undecidedProposals } from "../../db/proposal-lists.ts";
import { plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { actions, type Block, type Content, section, sections } from "../slack/blocks.ts";
import { inline } from "../slack/text.ts";
import { buttonsFor, nameOf } from "./card.ts";
import { countMissing } from "./checks/paths.ts";
import { byPriority } from "./post-cards.ts";

export interface ProposalOverview {
  /** Undecided, with a card. */
  open: ListedProposal[];
  /** Approved, and nobody is assigned. */
  unassigned: ListedProposal[];
  /** In the order in which they will get cards. */
  waiting: ListedProposal[];
  repeats: ListedProposal[];
}

/** From the database alone, highest priority first. */
export async function proposalOverview(ctx: CompanyContext): Promise<ProposalOverview> {
  const undecided = byPriority(await undecidedProposals(ctx));
  const placed = (where: ListedProposal["place"]): ListedProposal[] =>
    undecided.filter(({ place }) => place === where);
  const unassigned = byPriority(await unassignedProposals(ctx));
  return { open: placed("card"), unassigned, waiting: placed("waiting"), repeats: placed("repeat") };
}

/** One line of mrkdwn, with whatever on the card should give an approver pause. */
export function proposalLine(ctx: CompanyContext, proposal: ListedProposal): string {
  const missing = countMissing(proposal);
  const facts = [
    proposal.projectName && inline(proposal.projectName, 60),
    inline(proposal.priority),
    missing > 0 && `:red_circle: ${plural(missing, "missing path")}`,
    proposal.migration && ":warning: migration",
    proposal.textChanged && ":warning: text changed",
    proposal.intent && "pending",
  ];
  return [nameOf(ctx, proposal), ...facts.filter(Boolean)].join(" · ");
}

/** Two blocks: the line, and the buttons for its next step. */
export function proposalBlocks(ctx: CompanyContext, proposal: ListedProposal): Block[] {
  return [section(proposalLine(ctx, proposal)), actions(...buttonsFor(ctx, proposal))];
}

export async function listProposals(ctx: CompanyContext): Promise<Content | string> {
  const { open, unassigned, waiting, repeats } = await proposalOverview(ctx);
  const { maxOpen, fromAgentIds } = ctx.company.proposals;
  const heading = (title: string, proposals: ListedProposal[], note: string): Block[] =>
    proposals.length > 0 ? [section(`*${title} (${proposals.length})*\n${note}`)] : [];
  const lines = (proposals: ListedProposal[]): Block[] =>
    sections(proposals.map((proposal) => `• ${proposalLine(ctx, proposal)}`));
  const blocks = [
    ...heading("Open", open, "Each links to its card, where an approver decides."),
    ...lines(open),
    ...heading("Approved, not assigned", unassigned, "No work begins until someone assigns these."),
    ...lines(unassigned),
    ...heading(
      "Waiting for a card",
      waiting,
      `A project has ${plural(maxOpen, "open card")} at most. These come next, in this order.`,
    ),
    ...lines(waiting),
    ...heading(
      "Repeats",
      repeats,
      "These repeat an earlier proposal, and get no card unless an approver asks.",
    ),
    ...repeats.flatMap((proposal) => proposalBlocks(ctx, proposal)),
  ];
  if (blocks.length > 0)
    return { text: `${open.length} open and ${waiting.length} waiting proposals`, blocks };
  return fromAgentIds.length > 0
    ? "No proposal is open or waiting."
    : "No agent's issues count as proposals yet. Set `proposals.from` or `maintenance` in kiki.yaml.";
}
