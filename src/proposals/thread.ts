import type { Proposal } from "../../db/proposals.ts";
import type { Intent } from "../../db/schema/proposals.ts";
import type { CompanyContext } from "../context.ts";
import { actions, type Content, section } from "../slack/blocks.ts";
import { inline, mention } from "../slack/text.ts";
import { buttonsFor, decisionOf, NOUN, nameOf, progressOf, returned, skipped } from "./card.ts";
import { isOver, stageOf } from "./stage.ts";

function withButtons(ctx: CompanyContext, proposal: Proposal, text: string): Content {
  return { text, blocks: [section(text), actions(...buttonsFor(ctx, proposal))] };
}

/** What a change is worth in the card's thread, by the name under which each is said once. */
export function threadReplies(before: Proposal, after: Proposal): Record<string, string> {
  const replies: Record<string, string> = {};
  const issue = inline(after.identifier);
  const isNewVerdict = after.verdict !== before.verdict || after.round !== before.round;
  if (isNewVerdict && (after.verdict === "approved" || after.verdict === "rejected")) {
    replies[after.verdict] =
      `${decisionOf({ ...after, reason: null })} ${issue} is now in \`${inline(after.status)}\`.`;
  }
  if (before.verdict && before.verdict !== "skipped" && !after.verdict) {
    replies.reopened = `${issue} is back in the backlog, and needs a new decision. Use the buttons on the card.`;
  }
  if (after.assignedBy && after.startedAt && !before.startedAt && before.seenUpdatedAt) {
    replies[`started:${after.assigneeAgentId}`] =
      `${mention(after.assignedBy)} assigned ${issue} to ${inline(after.assigneeName ?? "")}, and its run has begun.`;
  }
  return replies;
}

/** For the person whose saved request came to nothing. `why` is a sentence of mrkdwn. */
export function notApplied(
  { textHash }: Proposal,
  intent: Intent | null,
  why?: string,
): Record<string, string> {
  if (!intent || !why || intent.kind === "undo" || !intent.userId) return {};
  const noun =
    intent.kind === "decide" ? NOUN[intent.choice] : intent.kind === "assign" ? "assignment" : "stop";
  const name = `no-${noun}:${intent.userId}:${textHash.slice(0, 8)}`;
  return { [name]: `${mention(intent.userId)}, your ${noun} was not applied. ${why}` };
}

/** For the leads. Undefined while Kiki is about to return the issue by itself. */
export function skipNotice(ctx: CompanyContext, proposal: Proposal): Content | undefined {
  const { skip, intent } = proposal;
  if (!skip || (intent?.kind === "return" && !intent.userId)) return undefined;
  const opening = `*${nameOf(ctx, proposal)}*\n${skipped(skip)}`;
  const plain = (ending: string): Content => ({
    text: `${opening} ${ending}`,
    blocks: [section(`${opening} ${ending}`)],
  });
  if (intent?.kind === "return" && intent.userId)
    return plain(`${mention(intent.userId)} asked to stop it, and Kiki is doing so.`);
  if (proposal.round > skip.round) return plain(returned(skip));
  if (stageOf(proposal) === "gone") return plain("It has since been hidden or deleted.");
  if (isOver(proposal))
    return plain(`It is in \`${inline(proposal.status)}\` by now, so there is nothing to stop.`);
  const why = skip.workBegan
    ? "A run has begun"
    : skip.personMoved
      ? "A person has moved it since"
      : "Paperclip would not take it back";
  const offer =
    "*Stop it* ends its run and returns it to the backlog. What the run has changed stays changed.";
  return withButtons(
    ctx,
    proposal,
    `${opening} ${why}, so Kiki has left it alone.\n${progressOf(proposal)}\n${offer}`,
  );
}

export function repeatMessage(ctx: CompanyContext, repeat: Proposal, first: Proposal): Content {
  const what = `${inline(repeat.authorName)} proposed ${nameOf(ctx, repeat)}, which repeats ${inline(first.identifier)}${first.verdict === "rejected" ? ", a rejected proposal" : ""}.`;
  const outcome =
    repeat.place === "card"
      ? "It has a card of its own now."
      : repeat.place === "repeat" && !isOver(repeat)
        ? "It gets no card, and stays in the backlog."
        : "It has changed in Paperclip since.";
  return withButtons(
    ctx,
    repeat.place === "repeat" ? repeat : { ...repeat, place: "waiting" },
    `:repeat: ${what} ${outcome}`,
  );
}
