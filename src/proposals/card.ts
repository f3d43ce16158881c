import type * as types from "@slack/types";
import { questionsOn } from "../../db/awaited-words.ts";
import type { ListedProposal } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import type { NamedPath } from "../../db/schema/proposals.ts";
import type { Frame } from "../../db/schema/work.ts";
import type { CompanyContext } from "../context.ts";
import { issueUrl } from "../paperclip/issues.ts";
import { actions, type Block, type Content, context, header, linkButton, section } from "../slack/blocks.ts";
import { messageUrl } from "../slack/client.ts";
import { renderMarkdown } from "../slack/markdown.ts";
import { inline, link, quoted } from "../slack/text.ts";
import { packQuestions } from "../work/card-state.ts";
import { askersIn } from "../work/cards.ts";
import { readAgentMenu } from "./agent-menu.ts";
import { cardStateOf } from "./card-state.ts";
import { PATH_SHOWN } from "./checks/paths.ts";
import * as controls from "./controls.ts";
import { canBeAssigned, canBeUndone, isOver, stageOf, takesReactions } from "./stage.ts";
import { standingOf } from "./standing.ts";

const TEXT_BYTES = 3000;
/** It has been decided, and the work needs the room. */
const TEXT_BYTES_IN_FRAME = 1000;
const HEADER_LIMIT = 150;
const PATHS_SHOWN = 12;

/** In the order shown: what a reader must not miss comes first. */
const PATH_MARKS: Record<NamedPath["result"] | "new" | "taken", [emoji: string, words: string]> = {
  missing: [":red_circle:", "missing"],
  taken: [":large_yellow_circle:", "called new, but exists"],
  not_checkable: [":white_circle:", "not checkable"],
  unasked: [":white_circle:", "not checkable just now"],
  new: [":new:", "new"],
  found: [":large_green_circle:", "found"],
};

export async function cardOf(ctx: CompanyContext, proposal: Proposal): Promise<Content> {
  const { identifier, title, refiles } = proposal;
  const stage = stageOf(proposal);
  const questions = await questionsOn(ctx, proposal.issueId);
  const standing = standingOf(proposal, askersIn(questions));
  const isUndecided = stage === "undecided";
  const blocks = [
    header(`${identifier} ${title}`),
    context(factsOf(proposal)),
    refiles &&
      isUndecided &&
      section(
        `:repeat: *A new version of ${inline(refiles.identifier)}*, which was rejected with:\n${quoted(refiles.reason)}`,
      ),
    ...(stage === "gone" ? [] : textBlocks(ctx, proposal)),
    isUndecided && section(pathLines(proposal.paths)),
    proposal.migration &&
      section(
        ":warning: *Involves a migration.* Once this is assigned, Kiki cannot stop an agent from running it.",
      ),
    standing.length > 0 && section(standing.join("\n")),
    stage !== "gone" && (await controlRow(ctx, proposal)),
    takesReactions(proposal) && context("Approvers can also react with :white_check_mark: or :x:."),
  ];
  return {
    text: textOf(proposal),
    blocks: blocks.filter((block): block is Block => Boolean(block)),
    payload: cardStateOf(proposal, packQuestions(questions)),
  };
}

/** What the proposal keeps of its own once its message is the issue's card. */
export function frameOf(ctx: CompanyContext, proposal: Proposal): Frame {
  const { identifier, title, migration, decidedBy, assignedBy } = proposal;
  const { blocks } = renderMarkdown(proposal.summary, TEXT_BYTES_IN_FRAME);
  const standing = [...standingOf(proposal), ...(migration ? [":warning: *Involves a migration.*"] : [])];
  return {
    text: textOf(proposal),
    blocks: [
      header(`${identifier} ${title}`),
      context(factsOf(proposal)),
      ...blocks,
      section(standing.join("\n"), readButton(ctx, proposal)),
    ],
    buttons: buttonsFor(ctx, proposal).filter(({ url }) => !url),
    payload: cardStateOf(proposal),
    involvedIds: [decidedBy, assignedBy].flatMap((id) => id ?? []),
  };
}

function textOf({ identifier, title }: Proposal): string {
  return `Proposal ${inline(identifier)}: ${inline(title)}`;
}

function textBlocks(ctx: CompanyContext, proposal: Proposal): Block[] {
  const { identifier, title, summary, paths, verdict } = proposal;
  const { blocks, isCut } = renderMarkdown(summary, TEXT_BYTES);
  const isWhole =
    !isCut &&
    !summary.endsWith("…") &&
    `${identifier} ${title}`.length <= HEADER_LIMIT &&
    paths.length <= PATHS_SHOWN;
  if (isWhole) return blocks;
  const note = `:scissors: *This card shows only part of the text.*${verdict ? "" : " Read all of it before you decide."}`;
  return [...blocks, section(note, readButton(ctx, proposal))];
}

export function readButton({ company }: CompanyContext, proposal: Proposal): types.Button {
  return controls.readProposalButton.button(company.id, "Read all", controls.targetOf(proposal));
}

/** An approved card has the agents themselves in place of the button that lists them. */
async function controlRow(ctx: CompanyContext, proposal: Proposal): Promise<Block> {
  const buttons = buttonsFor(ctx, proposal);
  const menu =
    canBeAssigned(proposal) && !proposal.pendingChange
      ? await readAgentMenu(ctx, proposal.projectId)
      : undefined;
  if (!menu?.options.length) return actions(...buttons);
  const { id } = ctx.company;
  const target = controls.targetOf(proposal);
  return controls.assignMenu.selectRow(
    id,
    "Assign to…",
    target,
    menu.options,
    ...(menu.hasMore ? [controls.assignButton.button(id, "All agents…", target)] : []),
    ...buttons.filter(({ action_id }) => action_id !== controls.assignButton.id),
  );
}

/** The next steps, wherever the proposal is shown. */
export function buttonsFor(ctx: CompanyContext, proposal: Proposal): types.Button[] {
  const { id } = ctx.company;
  const { verdict, place } = proposal;
  const target = controls.targetOf(proposal);
  const open = linkButton("Open in Paperclip", issueUrl(ctx.paperclip, proposal.identifier));
  if (proposal.pendingChange || proposal.gone || place === "waiting") return [open];
  if (place === "repeat") {
    return isOver(proposal)
      ? [open]
      : [controls.cardAnywayButton.button(id, "Post a card anyway", target), open];
  }
  if (!verdict) {
    return [
      controls.approveButton.button(id, "Approve", target, "primary"),
      controls.rejectButton.button(id, "Reject…", target, "danger"),
      controls.questionButton.button(id, "Ask the PO…", target),
      open,
    ];
  }
  const isRunningUnapproved = verdict === "skipped" && !isOver(proposal) && !proposal.skipAllowedBy;
  const buttons = [
    isRunningUnapproved && controls.stopSkippedButton.button(id, "Stop it", target, "danger"),
    isRunningUnapproved && controls.allowSkippedButton.button(id, "Let it go on", target),
    canBeAssigned(proposal) && controls.assignButton.button(id, "Assign…", target, "primary"),
    canBeUndone(proposal) && controls.undoButton.button(id, "Undo", { ...target, verdict }),
    open,
  ];
  return buttons.filter((button): button is types.Button => Boolean(button));
}

/** The identifier and title, linked to the card if there is one, and else to Paperclip. */
export function nameOf(ctx: CompanyContext, proposal: Proposal | ListedProposal): string {
  const url =
    "ts" in proposal && proposal.ts && proposal.channelId
      ? messageUrl(ctx.slack, proposal.channelId, proposal.ts)
      : issueUrl(ctx.paperclip, proposal.identifier);
  return `${link(url, proposal.identifier)} ${inline(proposal.title, 120)}`;
}

function factsOf({ projectName, priority, authorName, risk, size }: Proposal): string {
  const facts = {
    "Proposed by": authorName,
    Project: projectName ?? "none",
    Priority: priority,
    Risk: risk,
    Size: size,
  };
  return Object.entries(facts)
    .flatMap(([label, value]) => (value ? [`*${label}:* ${inline(value, 400)}`] : []))
    .join("  ·  ");
}

function pathLines(paths: NamedPath[]): string {
  if (paths.length === 0) return ":grey_question: *It names no file or folder*, so Kiki could check nothing.";
  const lines: string[] = [];
  for (const [mark, [emoji, words]] of Object.entries(PATH_MARKS)) {
    const group = paths.filter((path) => markOf(path) === mark);
    const shown = group.slice(0, Math.max(0, PATHS_SHOWN - lines.length));
    lines.push(...shown.map(({ path }) => `${emoji} \`${inline(path, PATH_SHOWN)}\` ${words}`));
    if (shown.length < group.length) lines.push(`${emoji} ${group.length - shown.length} more ${words}`);
  }
  return ["*Paths, checked in the project's workspace*", ...lines].join("\n");
}

function markOf({ result, isNew }: NamedPath): keyof typeof PATH_MARKS {
  if (!isNew) return result;
  return result === "found" ? "taken" : "new";
}
