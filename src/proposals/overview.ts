import {
  findProposalNamed,
  type ListedProposal,
  unassignedProposals,
  undecidedProposals,
} from "../../db/proposal-lists.ts";
import { plural } from "../base/text.ts";
import { readCoverage } from "../board/coverage.ts";
import type { CompanyContext } from "../context.ts";
import { standingNotices } from "../notices/notices.ts";
import { CHANNEL_TROUBLE } from "../operations/watch-delivery.ts";
import { inSight } from "../projects/sight.ts";
import { actions, type Block, type Content, context, section, sections, toContent } from "../slack/blocks.ts";
import type { Reply } from "../slack/controls.ts";
import { inline } from "../slack/text.ts";
import { buttonsFor, cardOf, nameOf, readButton } from "./card.ts";
import { countMissing } from "./checks/paths.ts";
import { byPriority, isWork, takesReactions } from "./stage.ts";
import { standingOf } from "./standing.ts";

export interface ProposalOverview {
  /** Undecided, with a card. Its `ts` is null until Slack has taken it. */
  open: ListedProposal[];
  /** Approved, and nobody is assigned. */
  unassigned: ListedProposal[];
  /** In the order in which they will get cards. */
  waiting: ListedProposal[];
  repeats: ListedProposal[];
}

/** Those in sight, from the database alone, highest priority first. */
export async function proposalOverview(ctx: CompanyContext): Promise<ProposalOverview> {
  const listed = (all: ListedProposal[]): ListedProposal[] =>
    byPriority(all.filter(({ projectId }) => inSight(ctx, projectId)));
  const undecided = listed(await undecidedProposals(ctx));
  const placed = (where: ListedProposal["place"]): ListedProposal[] =>
    undecided.filter(({ place }) => place === where);
  const unassigned = listed(await unassignedProposals(ctx));
  return { open: placed("card"), unassigned, waiting: placed("waiting"), repeats: placed("repeat") };
}

/** One line of mrkdwn, with whatever on the card should give an approver pause. */
export function proposalLine(ctx: CompanyContext, proposal: ListedProposal): string {
  const missing = countMissing(proposal);
  const facts = [
    proposal.projectName && inline(proposal.projectName, 60),
    inline(proposal.priority),
    missing > 0 && `:red_circle: ${plural(missing, "missing path")}`,
    proposal.paths.length === 0 && !proposal.verdict && "names no file",
    proposal.migration && ":warning: migration",
    proposal.textChanged && ":warning: text changed",
    proposal.pendingChange && "pending",
  ];
  return [nameOf(ctx, proposal), ...facts.filter(Boolean)].join(" · ");
}

/** Two blocks: the line, and the buttons for its next step. */
export function proposalBlocks(ctx: CompanyContext, proposal: ListedProposal): Block[] {
  return [
    section(proposalLine(ctx, proposal), readButton(ctx, proposal)),
    actions(...buttonsFor(ctx, proposal)),
  ];
}

export async function listProposals(ctx: CompanyContext): Promise<Content | string> {
  const { open: carded, unassigned, waiting, repeats } = await proposalOverview(ctx);
  const open = carded.filter(({ ts }) => ts);
  const undelivered = carded.filter(({ ts }) => !ts);
  const { caveat } = await readCoverage(ctx);
  const [channelTrouble] = await standingNotices(ctx, { key: CHANNEL_TROUBLE });
  const warnings = [channelTrouble?.headline, caveat].flatMap((text) =>
    text ? section(`:warning: ${text}`) : [],
  );
  const { maxOpen, fromAgentIds } = ctx.company.proposals;
  const heading = (title: string, proposals: ListedProposal[], note: string): Block[] =>
    proposals.length > 0 ? [section(`*${title} (${proposals.length})*\n${note}`)] : [];
  const lines = (proposals: ListedProposal[]): Block[] =>
    sections(proposals.map((proposal) => `• ${proposalLine(ctx, proposal)}`));
  const blocks = [
    ...heading("Open", open, "Each links to its card, where an approver decides."),
    ...lines(open),
    ...heading(
      "Card not delivered",
      undelivered,
      "These cards have not reached the channel yet. An approver can decide here.",
    ),
    ...undelivered.flatMap((proposal) => proposalBlocks(ctx, proposal)),
    ...heading("Approved, not assigned", unassigned, "No work begins until someone assigns these."),
    ...lines(unassigned),
    ...heading(
      "Waiting for a card",
      waiting,
      `These come in this order, once their review has finished and their project has fewer than ${plural(maxOpen, "open card")}.`,
    ),
    ...lines(waiting),
    ...heading(
      "Repeats",
      repeats,
      "These repeat an earlier proposal, and get no card unless an approver asks.",
    ),
    ...repeats.flatMap((proposal) => proposalBlocks(ctx, proposal)),
  ];
  if (blocks.length > 0) {
    const text = `${open.length} open and ${waiting.length} waiting proposals`;
    return { text, blocks: [...warnings, ...blocks] };
  }
  if (fromAgentIds.length === 0) {
    return "No agent's issues count as proposals yet. Set `proposals.from` or `maintenance` in kiki.yaml.";
  }
  return caveat ? `Kiki knows of no open proposal. ${caveat}` : "No proposal is open or waiting.";
}

/** `/kiki status ISSUE`: a proposal's own card until it is assigned, and then the issue's. */
export async function statusWithCard(
  ctx: CompanyContext,
  issue: string,
  status: () => Promise<Reply>,
): Promise<Reply> {
  const proposal = await findProposalNamed(ctx, issue);
  if (!proposal) return status();
  const where = {
    card: proposal.ts
      ? `Its card and thread: ${nameOf(ctx, proposal)}`
      : "Its card has not reached the channel yet.",
    waiting: proposal.verdict ? "It never had a card." : "It waits its turn for a card.",
    repeat: "It repeats an earlier proposal, so it has no card.",
  }[proposal.place];
  if (isWork(proposal)) {
    const { text, blocks = [] } = toContent(await status());
    return { text, blocks: [...blocks, context([...standingOf(proposal), where].join("\n"))] };
  }
  const card = await cardOf(ctx, proposal);
  // The last block offers reactions, which count only on the card itself.
  const blocks = (card.blocks ?? []).slice(0, takesReactions(proposal) ? -1 : undefined);
  return { text: card.text, blocks: [...blocks, context(where)] };
}
