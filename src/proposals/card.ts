import type * as types from "@slack/types";
import type { ListedProposal } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import type { ButtonsOnly, Choice, NamedPath, Skip } from "../../db/schema/proposals.ts";
import type { CompanyContext } from "../context.ts";
import { issueUrl } from "../paperclip/issues.ts";
import {
  actions,
  type Block,
  type Content,
  context,
  header,
  linkButton,
  plainSection,
  section,
} from "../slack/blocks.ts";
import { messageUrl } from "../slack/client.ts";
import { inline, link, mention, quoted } from "../slack/text.ts";
import { cardStateOf } from "./card-state.ts";
import {
  approveButton,
  assignButton,
  cardAnywayButton,
  rejectButton,
  stopButton,
  targetOf,
} from "./controls.ts";
import { canBeAssigned, isOver, stageOf, takesReactions } from "./stage.ts";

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
    payload: cardStateOf(proposal),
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

export const NOUN: Record<Choice, string> = { approved: "approval", rejected: "rejection" };

export const WHY_BUTTONS_ONLY: Record<ButtonsOnly, string> = {
  text_changed:
    "The text has changed since this card was posted. Read it again, and decide with a button: reactions no longer count.",
  reopened: "This is back in the backlog and needs a new decision. Use a button: reactions no longer count.",
  conflict:
    "Approvers reacted both for and against, so nothing was decided. Settle it with a button: reactions no longer count.",
  not_applied: "The last decision could not be applied. Decide with a button: reactions no longer count.",
};

/** Where the proposal stands, in lines of mrkdwn. Each says only what Paperclip has shown. */
export function standingOf(proposal: Proposal): string[] {
  const { intent, skip, buttonsOnly } = proposal;
  if (stageOf(proposal) === "gone")
    return [":wastebasket: *Hidden or deleted in Paperclip.* There is nothing to do here."];
  if (intent?.kind === "decide") {
    return [
      `:hourglass_flowing_sand: *Pending:* ${mention(intent.userId)}'s ${NOUN[intent.choice]} is saved, but Paperclip has not confirmed it. Kiki keeps trying.`,
    ];
  }
  if (!proposal.verdict) {
    const justReturned = skip?.round === proposal.round - 1;
    return [
      ...(justReturned ? [`:leftwards_arrow_with_hook: ${skipped(skip)} ${returned(skip)}`] : []),
      ...(buttonsOnly ? [`:warning: ${WHY_BUTTONS_ONLY[buttonsOnly]}`] : []),
    ];
  }
  const edited = proposal.editedSinceDecision && proposal.verdict === "approved";
  return [
    decisionOf(proposal),
    progressOf(proposal),
    edited ? ":warning: The text has changed since the approval." : undefined,
  ].filter((line) => line !== undefined);
}

export function skipped(skip: Skip): string {
  return `*Approval was skipped:* ${inline(skip.agentName)} moved this on by itself.`;
}

export function returned({ returnedBy }: Skip): string {
  if (!returnedBy) return "It is back in the backlog, unassigned.";
  if (returnedBy === "kiki") return "No run had begun, so Kiki returned it to the backlog, unassigned.";
  return `${mention(returnedBy)} stopped it, and it is back in the backlog, unassigned.`;
}

export function decisionOf({ verdict, decidedBy, reason, skip, status }: Proposal): string {
  const by = decidedBy ? `by ${mention(decidedBy)}` : "in Paperclip";
  if (verdict === "skipped" && skip) return `:rotating_light: ${skipped(skip)}`;
  if (verdict === "withdrawn")
    return ":heavy_minus_sign: *Withdrawn:* an agent cancelled it before anyone decided.";
  if (verdict === "rejected") return `:x: *Rejected* ${by}.${reason ? `\n${quoted(reason)}` : ""}`;
  if (status === "backlog" && !decidedBy)
    return ":bust_in_silhouette: *Given an assignee in Paperclip*, so there is nothing to decide here.";
  return `:white_check_mark: *Approved* ${by}.`;
}

export function progressOf(proposal: Proposal): string | undefined {
  const { status, intent } = proposal;
  const assignee = inline(proposal.assigneeName ?? "");
  const by = proposal.assignedBy ? ` by ${mention(proposal.assignedBy)}` : "";
  const inStatus = `It is in \`${inline(status)}\``;
  switch (stageOf(proposal)) {
    case "approved":
      return intent?.kind === "assign"
        ? `:hourglass_flowing_sand: ${mention(intent.userId)} chose an agent, but Paperclip has not confirmed it. Kiki keeps trying.`
        : `${inStatus}, and nobody is assigned yet.`;
    case "assigned":
      return `:inbox_tray: *Assigned* to ${assignee}${by}. ${inStatus}${proposal.assigneeAgentId && !proposal.startedAt ? ", and no run has begun yet" : ""}.`;
    case "working":
      if (status === "blocked") return `:no_entry: *Blocked*, with ${assignee}.`;
      return `:hammer_and_wrench: *Working:* ${assignee} has started${by && `, assigned${by}`}. ${inStatus}.`;
    case "stalled":
      return `:warning: *Stalled* with ${assignee}. \`/kiki status ${inline(proposal.identifier)}\` says why.`;
    case "done":
      return `:checkered_flag: *Done*.${assignee && ` Its assignee was ${assignee}.`}`;
    case "cancelled":
      return ":heavy_minus_sign: *Cancelled* in Paperclip since then.";
    default:
      return undefined;
  }
}
