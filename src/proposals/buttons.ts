import type { Choice } from "../../db/schema/proposals.ts";
import { oneLine } from "../base/text.ts";
import { context, input } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { inline, mention } from "../slack/text.ts";
import { decisionOf, NOUN } from "./card.ts";
import { rejectForm, type Target } from "./controls.ts";
import { REASON_LIMIT } from "./history.ts";
import { TEXT_CHANGED, whereItIs } from "./intents.ts";
import { submitIntent } from "./reconcile.ts";

export function approve(press: Press<Target>): Promise<Reply | undefined> {
  return decide(press, "approved");
}

export async function askForReason({ ctx, value, openForm }: Press<Target>): Promise<undefined> {
  const reason = { type: "plain_text_input", multiline: true, max_length: REASON_LIMIT } as const;
  const blocks = [
    input("reason", "Reason", reason, { optional: true }),
    context(
      "The reason goes on the card and the issue. Later reviews are told it, so that this is not proposed again.",
    ),
  ];
  await openForm(
    rejectForm.form(ctx.company.id, value, { title: `Reject ${value.identifier}`, submit: "Reject", blocks }),
  );
}

export function reject(press: Press<Target>): Promise<Reply | undefined> {
  return decide(press, "rejected", oneLine(press.answers.reason ?? "", REASON_LIMIT) || undefined);
}

async function decide(
  { ctx, userId, value }: Press<Target>,
  choice: Choice,
  reason?: string,
): Promise<Reply | undefined> {
  const { issueId, round, textHash } = value;
  const intent = { kind: "decide", round, textHash, choice, userId, reason } as const;
  const { wasSaved, proposal } = await submitIntent(ctx, issueId, intent, { verdict: null, textHash });
  if (proposal.decidedBy === userId && proposal.verdict === choice) return undefined;

  const pending = proposal.intent?.kind === "decide" ? proposal.intent : undefined;
  if (pending?.userId === userId && pending.choice === choice) {
    return `Your ${NOUN[choice]} of ${inline(value.identifier)} is saved. Kiki applies it as soon as Paperclip answers.`;
  }
  const nothing = `Your ${NOUN[choice]} of ${inline(value.identifier)} changed nothing.`;
  if (pending)
    return `${nothing} ${mention(pending.userId)}'s ${NOUN[pending.choice]} came first, and is pending.`;
  if (proposal.verdict) return `${nothing} ${decisionOf(proposal)}`;
  if (proposal.textHash !== textHash) return `${nothing} ${TEXT_CHANGED}`;
  const wasRefused = wasSaved && !proposal.gone && proposal.round === round;
  return `${nothing} ${wasRefused ? "The card's thread says why." : whereItIs(proposal)}`;
}

/** Ends the run of an issue that skipped approval, and returns the issue to the backlog. */
export async function stopSkipped({ ctx, userId, value }: Press<Target>): Promise<Reply | undefined> {
  const { issueId, round } = value;
  const { proposal } = await submitIntent(
    ctx,
    issueId,
    { kind: "return", round, userId },
    { verdict: "skipped" },
  );
  const issue = inline(value.identifier);
  if (proposal.intent)
    return `The stop of ${issue} is saved. Kiki carries it out as soon as Paperclip answers.`;
  if (proposal.verdict || proposal.gone) return `${issue} was not stopped. ${whereItIs(proposal)}`;
  return proposal.skip?.returnedBy === userId ? undefined : `${issue} is back in the backlog already.`;
}
