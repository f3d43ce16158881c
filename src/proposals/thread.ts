import { cardKey } from "../../db/proposal-lists.ts";
import type { Proposal } from "../../db/proposals.ts";
import type { PendingChange } from "../../db/schema/proposals.ts";
import { fingerprint } from "../base/fingerprint.ts";
import type { CompanyContext } from "../context.ts";
import { actions, type Content, section } from "../slack/blocks.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline, mention, quoted } from "../slack/text.ts";
import { buttonsFor, nameOf } from "./card.ts";
import { isOver } from "./stage.ts";
import { askerOf, decisionOf, NOUN, selfAssignment } from "./standing.ts";

// An edit of the card notifies nobody, so what people should hear is also a reply in its thread.

/** By the name under which each is said once in a round. */
export type Replies = Record<string, string | Content>;

function replyKey({ issueId, round }: Proposal, name: string): string {
  return `proposal:${issueId}:${round}:${name}`;
}

export function sayInThread(
  ctx: CompanyContext,
  proposal: Proposal,
  name: string,
  message: string | Content,
): Promise<boolean> {
  return postOnce(ctx, replyKey(proposal, name), message, { threadOf: cardKey(proposal.issueId) });
}

export function withButtons(ctx: CompanyContext, proposal: Proposal, text: string): Content {
  return { text, blocks: [section(text), actions(...buttonsFor(ctx, proposal))] };
}

/** The replies that a change calls for. `confirmed` is the pending change that it shows to have been carried out. */
export function repliesTo(before: Proposal, after: Proposal, confirmed?: PendingChange | null): Replies {
  const replies: Replies = {};
  const issue = inline(after.identifier);
  const assignee = inline(after.assigneeName ?? "");
  const isNewVerdict = after.verdict !== before.verdict || after.round !== before.round;
  if (isNewVerdict && (after.verdict === "approved" || after.verdict === "rejected")) {
    // After a restore, a round is decided twice.
    replies[
      after.buttonsOnly === "restored" ? `${after.verdict}:${Number(after.decidedAt)}` : after.verdict
    ] = `${decisionOf({ ...after, reason: null })} ${issue} is now in \`${inline(after.status)}\`.`;
  }
  if (before.verdict && before.verdict !== "skipped" && !after.verdict) {
    const whose =
      before.decidedBy && before.decidedBy !== after.undoneBy ? `${mention(before.decidedBy)}'s` : "the";
    const undone = after.undoneBy ? `${mention(after.undoneBy)} undid ${whose} decision. ` : "";
    const why =
      confirmed?.kind === "undo" && confirmed.forReaction
        ? `${dissentOf(before, confirmed.userId)} So Kiki took it back. `
        : undone;
    replies.reopened = `${why}${issue} is back in the backlog, and needs a new decision. Use the buttons on the card.`;
  }
  // After a lost database, the first reading is no news.
  if (!before.seenUpdatedAt) return replies;
  if (after.assignedBy && after.startedAt && !before.startedAt) {
    replies[`started:${after.assigneeAgentId}`] =
      `${mention(after.assignedBy)} assigned ${issue} to ${assignee}, and its run has begun.`;
  }
  if (after.selfAssigned && !before.selfAssigned && !isOver(before)) {
    const approver = after.decidedBy ? `${mention(after.decidedBy)} ` : "";
    replies["self-assigned"] = `${approver}${issue} is now with ${assignee}.\n${selfAssignment(after)}`;
  }
  return replies;
}

function dissentOf({ verdict, decidedBy }: Proposal, userId: string): string {
  const decision = `${decidedBy ? `${mention(decidedBy)}'s` : "the"} ${verdict === "rejected" ? NOUN.rejected : NOUN.approved}`;
  return `:warning: ${mention(userId)} reacted against ${decision}, and Kiki cannot tell which came first.`;
}

/** For an opposite reaction that was found too late to take the decision back. */
export function dissentTooLate(proposal: Proposal, userId: string, why: string): Replies {
  const next = isOver(proposal) ? "" : " To stop it, open it in Paperclip.";
  return {
    [`dissent:${userId}`]: `${dissentOf(proposal, userId)} Kiki could not take it back. ${why}${next}`,
  };
}

/** For the person whose saved change came to nothing. `why` is a sentence of mrkdwn. */
export function notApplied(proposal: Proposal, pendingChange: PendingChange | null, why?: string): Replies {
  if (why && pendingChange?.kind === "undo" && pendingChange.forReaction)
    return dissentTooLate(proposal, pendingChange.userId, why);
  const asker = pendingChange && askerOf(pendingChange);
  if (!asker || !why) return {};
  // A person whose assignment failed tries another agent, which may fail for another reason.
  const cause = pendingChange.kind === "assign" ? `:${fingerprint(why, 8)}` : "";
  const name = `no-${asker.noun}:${asker.userId}:${proposal.textHash.slice(0, 8)}${cause}`;
  const typed =
    pendingChange.kind === "decide"
      ? pendingChange.reason
      : pendingChange.kind === "reopen"
        ? pendingChange.note
        : undefined;
  const words = typed ? `\nWhat you wrote:\n${quoted(typed)}` : "";
  return { [name]: `${mention(asker.userId)}, your ${asker.noun} was not applied. ${why}${words}` };
}

/** For the thread of the proposal that is repeated. */
export function repeatMessage(ctx: CompanyContext, repeat: Proposal, first: Proposal): Content {
  const author = inline(repeat.authorName);
  const what = repeat.refiles
    ? `${author} filed a new version of ${inline(first.identifier)}: ${nameOf(ctx, repeat)}.`
    : `${author} proposed ${nameOf(ctx, repeat)}, which repeats ${inline(first.identifier)}${first.verdict === "rejected" ? ", a rejected proposal" : ""}.`;
  const outcome =
    repeat.place === "card"
      ? "It has a card of its own now."
      : repeat.place === "repeat" && !isOver(repeat)
        ? "It gets no card, and stays in the backlog."
        : "It has changed in Paperclip since.";
  const shown = repeat.place === "repeat" ? repeat : { ...repeat, place: "waiting" as const };
  return withButtons(ctx, shown, `:repeat: ${what} ${outcome}`);
}
