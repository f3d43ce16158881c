import { UserError } from "../base/errors.ts";
import { withoutControls } from "../base/text.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { withTyped } from "../slack/give-back.ts";
import { openWordsForm } from "../steering/forms.ts";
import { REOPEN_FIELDS as blocks } from "../work/steer.ts";
import { whilePending } from "./buttons.ts";
import { type ResultTarget, reopenForm } from "./controls.ts";
import { reopenedSince } from "./intents.ts";
import { submitIntent } from "./reconcile.ts";

// Reopen… on a proposal's card names the result that it sends back, and its thread is told.

export function openReopenForm(press: Press<ResultTarget>): Promise<undefined> {
  const { ctx, value } = press;
  return openWordsForm(
    press,
    [value.issueId],
    reopenForm.form(ctx.company.id, value, { title: `Reopen ${value.identifier}`, submit: "Reopen", blocks }),
  );
}

export async function reopenProposal({
  id: pressId,
  ctx,
  userId,
  value,
  answers,
}: Press<ResultTarget>): Promise<Reply | undefined> {
  const { issueId, round, doneAt } = value;
  const note = withoutControls(answers.note ?? "").trim();
  if (!note) throw new UserError("The note is empty, so nothing was reopened.");
  const intent = { kind: "reopen", round, doneAt, note, userId, pressId } as const;
  const { wasSaved, proposal } = await submitIntent(ctx, issueId, intent, { doneAt: new Date(doneAt) });
  const pending = whilePending(proposal, userId, "reopening");
  // Once it was saved, the thread says what came of it.
  if (wasSaved) return pending;
  return withTyped(pending ?? `Nothing was changed. ${reopenedSince(proposal)}`, note);
}
