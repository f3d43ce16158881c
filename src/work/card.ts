import type * as types from "@slack/types";
import type { Proposal } from "../../db/proposals.ts";
import type { Snapshot, Subtask, Waits } from "../../db/schema/work.ts";
import { andFew, andList, dollars, plural, sentences } from "../base/text.ts";
import { formatSpan } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { tokenWords } from "../paperclip/costs.ts";
import { isClosed, issueUrl, statusWords } from "../paperclip/issues.ts";
import { actions, type Block, context, linkButton, section } from "../slack/blocks.ts";
import type { Control } from "../slack/controls.ts";
import { issueLink } from "../slack/issue-link.ts";
import { ago, inline, listed, mention, quoted } from "../slack/text.ts";
import { doubtsAbout, openSubtasks } from "./check.ts";
import * as controls from "./controls.ts";
import { deliverableBlocks } from "./deliverables.ts";
import { allows, type Right } from "./rights.ts";

// The one drawing of an issue: in a thread, for `/kiki ISSUE`, and on a proposal that has been assigned.

const SUBTASKS_SHOWN = 6;

/** All that is known of an issue. */
export interface Work {
  snapshot: Snapshot;
  askedBy: string | null;
  answerOnly: boolean;
  waits: Waits | null;
  /** Who waits for the answer to a question on the side. */
  askerIds: string[];
  proposal?: Pick<Proposal, "verdict" | "decidedBy" | "reason">;
}

/** For whom it is drawn. A card that many see has the buttons of those who may steer. */
export interface Viewer {
  right: Right;
  /** Undefined where many see it. */
  follows?: boolean;
  /** The key of the card's message, if it is posted. */
  card?: string;
}

type Drawing = Pick<CompanyContext, "company" | "paperclip">;

/** `why` follows where it stands, and `words` take the place of the agent's latest. */
export function cardBody(
  ctx: CompanyContext,
  work: Work,
  { card, why = [], words }: { card?: string; why?: Block[]; words?: Block[] },
): Block[] {
  const { snapshot, waits, askerIds } = work;
  const { latestWords: latest, status } = snapshot;
  if (status === "gone") return [section(standingOf(work))];
  const asked =
    askerIds.length > 0 &&
    `:speech_balloon: ${andList(askerIds.map(mention))} asked about this. The answer will come in the thread.`;
  return [
    section([standingOf(work), ...(waits?.lines ?? []), asked || []].flat().join("\n")),
    ...why,
    ...(words ??
      (latest
        ? [section(`${inline(latest.by)}, ${ago(new Date(latest.at))}:\n${quoted(latest.text)}`)]
        : [])),
    ...subtaskBlocks(ctx, snapshot),
    ...deliverableBlocks(ctx, "Delivered", snapshot.deliverables, card),
    context(factsOf(work)),
  ];
}

/** One line of mrkdwn. */
export function standingOf({
  snapshot,
  answerOnly,
  proposal,
  waits,
}: Pick<Work, "snapshot" | "answerOnly" | "proposal"> & Partial<Pick<Work, "waits">>): string {
  const { status, holder, worker, liveRun, blockers, effort } = snapshot;
  const name = inline(holder?.name ?? "");
  const didIt = worker && `${inline(worker.name)} did the work.`;
  const others = worker?.agentId !== holder?.agentId && didIt;
  if (status === "gone")
    return ":wastebasket: *Hidden or deleted in Paperclip.* There is nothing to do here.";
  if (proposal?.verdict === "rejected" && status === "cancelled") {
    const by = proposal.decidedBy ? `by ${mention(proposal.decidedBy)}` : "in Paperclip";
    return `:x: *Rejected* ${by}.${proposal.reason ? `\n${quoted(proposal.reason)}` : ""}`;
  }
  if (status === "cancelled") return ":heavy_minus_sign: *Cancelled*.";
  if (status === "done") {
    if (!effort) return ":hourglass_flowing_sand: *Marked done.* Kiki is checking that.";
    const doubts = doubtsAbout(snapshot, answerOnly).map(({ words }) => words);
    const verdict =
      doubts.length > 0 ? `:warning: *Done, but ${andList(doubts)}.*` : ":checkered_flag: *Done*.";
    return sentences(verdict, didIt);
  }
  if (proposal && !proposal.verdict && status === "backlog")
    return ":ballot_box_with_ballot: *Proposed.* It waits for an approver.";
  if (status === "backlog") return ":white_circle: *In the backlog.* Nobody is working on it.";
  if (!holder) return sentences(":white_circle: *Nobody is assigned.*", didIt);
  // An agent that asks puts its issue in review, though there is nothing to review.
  if (waits?.isAsking && holder.agentId && !liveRun) return `:speech_balloon: *${name} needs an answer.*`;
  if (status === "in_review") return sentences(`:eyes: *In review*, with ${name}.`, others);
  if (liveRun?.since)
    return `:hammer_and_wrench: *Working:* ${inline(liveRun.agent)} began a run ${ago(new Date(liveRun.since))}.`;
  if (liveRun) return `:inbox_tray: *Assigned* to ${name}. Its run is waiting to start.`;
  if (status === "blocked") {
    const behind = blockers.length > 0 && `It waits for ${inline(andFew(blockers, 3, { noun: "issue" }))}.`;
    return sentences(`:no_entry: *Blocked*, with ${name}.`, behind);
  }
  if (!holder.agentId) return sentences(`:bust_in_silhouette: *With ${name}.*`, didIt);
  return worker?.agentId === holder.agentId
    ? `:pause_button: *With ${name}.* No run is going now.`
    : `:inbox_tray: *Assigned* to ${name}. No run has begun yet.`;
}

export function subtaskBlocks(ctx: CompanyContext, snapshot: Snapshot): Block[] {
  const named = ({ identifier, title }: Subtask): string =>
    `${issueLink(ctx, identifier)} ${inline(title, 80)}`;
  const cancelled = snapshot.subtasks.filter(
    ({ status }) => status === "cancelled" && snapshot.status === "done",
  );
  return [
    listed(
      "Open subtasks",
      openSubtasks(snapshot),
      (one) => `${named(one)} · ${statusWords(one.status)}`,
      SUBTASKS_SHOWN,
    ),
    listed("Cancelled subtasks", cancelled, named, SUBTASKS_SHOWN),
  ].flatMap((lines) => (lines.length > 0 ? section(lines.join("\n")) : []));
}

function factsOf({ snapshot, askedBy, answerOnly }: Work): string {
  const facts = [
    askedBy && `For ${mention(askedBy)}`,
    answerOnly && "only an answer was asked for",
    `${inline(snapshot.priority)} priority`,
    effortOf(snapshot),
  ];
  return facts.filter(Boolean).join(" · ");
}

export function effortOf({ effort, closedAt, subtasks }: Snapshot): string | undefined {
  if (!effort || (effort.runs === 0 && effort.costUsd === 0)) return undefined;
  const { runs, costUsd, tokens, beganAt } = effort;
  const counting =
    subtasks.length > 0 && costUsd > 0 ? `, counting ${plural(subtasks.length, "subtask")}` : "";
  const parts = [
    beganAt && closedAt && `took ${formatSpan(closedAt - beganAt)}`,
    plural(runs, "run"),
    costUsd === 0 && tokens && tokenWords(tokens),
    `${costUsd > 0 ? dollars(costUsd) : "nothing billed"}${counting}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** The agent that a question or a reopened issue goes to. */
export function agentOf({ holder, worker, hasPendingReview }: Snapshot): Snapshot["worker"] {
  const holding = holder?.agentId ? { ...holder, agentId: holder.agentId } : undefined;
  return (hasPendingReview ? [worker, holding] : [holding, worker]).find((one) => one && !one.isTerminated);
}

/** To start or cancel such a proposal would decide it, which is for an approver, on its own card. */
export function lacksApproval(proposal: Work["proposal"]): boolean {
  return proposal !== undefined && proposal.verdict !== "approved" && proposal.verdict !== "skipped";
}

/** Only those that the issue's state and the viewer's right let through. */
export function steeringButtons(ctx: Drawing, work: Work, { right, card }: Viewer): types.Button[] {
  const { snapshot, waits, proposal } = work;
  const { id: issueId, status, holder, closedAt } = snapshot;
  if (status === "gone" || snapshot.isChat || lacksApproval(proposal)) return [];
  const isOver = isClosed(status);
  const isUnstarted = !isOver && (status === "backlog" || !holder);
  const isOpen = !isOver && !isUnstarted;
  const offers: [unknown, Right, Control<controls.CardTarget>, string][] = [
    [isUnstarted, "steer", controls.startButton, "Start…"],
    [
      isOpen && holder?.agentId && !holder.isTerminated && !waits?.isAsking,
      "reply",
      controls.replyButton,
      "Reply…",
    ],
    [!isUnstarted && agentOf(snapshot), "reply", controls.askButton, "Ask…"],
    [isOpen && !snapshot.hasPendingReview, "steer", controls.reassignButton, "Reassign…"],
    [isOpen, "steer", controls.priorityButton, "Priority…"],
    [!isOver, "steer", controls.cancelButton, "Cancel…"],
    [closedAt !== undefined, "steer", controls.reopenButton, "Reopen…"],
  ];
  return offers
    .filter(([fits, needed]) => fits && allows(right, needed))
    .map(([, , control, label]) => control.button(ctx.company.id, label, { issueId, card, closedAt }));
}

/** `first` are a flow's own, and replace the card's of the same label. */
function withOwnButtons(first: types.Button[], buttons: types.Button[]): types.Button[] {
  return [...first, ...buttons.filter(({ text }) => !first.some((one) => one.text.text === text.text))];
}

export function buttonRows(ctx: Drawing, work: Work, viewer: Viewer, first: types.Button[] = []): Block[] {
  const { id: issueId, identifier, status } = work.snapshot;
  if (status === "gone") return [];
  const { follows, card } = viewer;
  const steering = withOwnButtons(first, steeringButtons(ctx, work, viewer));
  const following = [
    follows !== true && controls.followButton.button(ctx.company.id, "Follow", { issueId, card }),
    follows !== false && controls.unfollowButton.button(ctx.company.id, "Unfollow", { issueId, card }),
    linkButton("Open in Paperclip", issueUrl(ctx.paperclip, identifier)),
  ].flatMap((button) => button || []);
  return [...(steering.length > 0 ? [actions(...steering)] : []), actions(...following)];
}
