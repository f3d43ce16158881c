import type * as types from "@slack/types";
import type { ListedProposal } from "../../../db/proposal-lists.ts";
import type { Proposal } from "../../../db/proposals.ts";
import type { NamedPath } from "../../../db/schema/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import { issueUrl } from "../../paperclip/issues.ts";
import {
  actions,
  type Block,
  type Content,
  context,
  header,
  linkButton,
  plainSection,
  section,
} from "../../slack/blocks.ts";
import { messageUrl } from "../../slack/client.ts";
import { inline, link } from "../../slack/text.ts";
import {
  approveButton,
  assignButton,
  cardAnywayButton,
  rejectButton,
  stopButton,
  targetOf,
} from "../controls.ts";
import { canBeAssigned, isOver, stageOf, takesReactions } from "../stage.ts";
import { payloadOf } from "./memory.ts";
import { standingOf } from "./standing.ts";

const PATHS_SHOWN = 12;
/** In the order shown: what a reader must not miss comes first. */
const PATH_MARKS: Record<NamedPath["result"], [emoji: string, words: string]> = {
  missing: [":red_circle:", "missing"],
  not_checkable: [":white_circle:", "not checkable"],
  unasked: [":white_circle:", "not checkable just now"],
  found: [":large_green_circle:", "found"],
};

export function cardOf(ctx: CompanyContext, proposal: Proposal): Content {
  const stage = stageOf(proposal);
  const standing = standingOf(proposal);
  const blocks: (Block | false)[] = [
    header(`${proposal.identifier} ${proposal.title}`),
    context(factsOf(proposal)),
    proposal.summary !== "" && stage !== "gone" && plainSection(proposal.summary),
    stage === "undecided" && proposal.paths.length > 0 && section(pathLines(proposal.paths)),
    proposal.migration &&
      section(
        ":warning: *Involves a migration.* Once this is assigned, Kiki cannot stop an agent from running it.",
      ),
    standing.length > 0 && section(standing.join("\n")),
    stage !== "gone" && actions(...buttonsFor(ctx, proposal)),
    takesReactions(proposal) && context("Approvers can also react with :white_check_mark: or :x:."),
  ];
  return {
    text: `Proposal ${inline(proposal.identifier)}: ${inline(proposal.title)}`,
    blocks: blocks.filter((block) => block !== false),
    payload: payloadOf(proposal),
  };
}

/** The next step, wherever the proposal is shown. */
export function buttonsFor({ company, paperclip }: CompanyContext, proposal: Proposal): types.Button[] {
  const target = targetOf(proposal);
  const open = linkButton("Open in Paperclip", issueUrl(paperclip, proposal.identifier));
  if (proposal.intent || isOver(proposal)) return [open];
  if (proposal.verdict === "skipped")
    return [stopButton.button(company.id, "Stop it", target, "danger"), open];
  if (canBeAssigned(proposal)) return [assignButton.button(company.id, "Assign…", target, "primary"), open];
  if (proposal.verdict || proposal.place === "waiting") return [open];
  if (proposal.place === "repeat")
    return [cardAnywayButton.button(company.id, "Post a card anyway", target), open];
  return [
    approveButton.button(company.id, "Approve", target, "primary"),
    rejectButton.button(company.id, "Reject…", target, "danger"),
    open,
  ];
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
    .flatMap(([label, value]) => (value ? [`*${label}:* ${inline(value, 160)}`] : []))
    .join("  ·  ");
}

function pathLines(paths: NamedPath[]): string {
  const lines: string[] = [];
  for (const [result, [emoji, words]] of Object.entries(PATH_MARKS)) {
    const group = paths.filter((path) => path.result === result);
    const shown = group.slice(0, Math.max(0, PATHS_SHOWN - lines.length));
    lines.push(...shown.map(({ path }) => `${emoji} \`${inline(path, 150)}\` ${words}`));
    if (shown.length < group.length) lines.push(`${emoji} ${group.length - shown.length} more ${words}`);
  }
  return ["*Paths, checked in the project's workspace*", ...lines].join("\n");
}
