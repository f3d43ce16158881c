import type { Proposal } from "../../db/proposals.ts";
import type { Deliverable } from "../base/deliverable.ts";
import { UserError } from "../base/errors.ts";
import { withoutSecrets } from "../base/secrets.ts";
import { capitalised, dollars, plural, withoutControls } from "../base/text.ts";
import { elapsed, formatSpan, MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { listDeliverables, readTreeCost } from "../paperclip/deliverables.ts";
import { getVisibleIssue } from "../paperclip/issues.ts";
import { isLive, type Run } from "../paperclip/runs.ts";
import { actions, type Content, context, input, section, textArea } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { withTyped } from "../slack/give-back.ts";
import { inline, link, mention } from "../slack/text.ts";
import { openWordsForm } from "../steering/forms.ts";
import { type AgentComment, agentComments, closingComments, quoteComments } from "../work/agent-words.ts";
import { whilePending } from "./buttons.ts";
import { buttonsFor } from "./card.ts";
import { type ResultTarget, reopenForm } from "./controls.ts";
import { reopenedSince } from "./intents.ts";
import { isStillDone, readProposalFacts } from "./observe.ts";
import { submitIntent } from "./reconcile.ts";
import { saveProposal, withProposal } from "./save.ts";

// What came of a proposal, in its card's thread, and the way to send it back.

/** A run goes on writing after it has closed its issue, and its cost is known only at its end. */
const WAIT_FOR_RUN = 10 * MINUTE;
const DELIVERABLES_SHOWN = 8;
const LONGEST_URL = 200;
const NOTE_LIMIT = 2000;

interface Result {
  words: AgentComment[];
  deliverables: Deliverable[];
  runs: Run[];
  cost: Awaited<ReturnType<typeof readTreeCost>>;
}

export async function postResult(ctx: CompanyContext, { issueId, seenUpdatedAt }: Proposal): Promise<void> {
  const { paperclip } = ctx;
  const issue = await getVisibleIssue(paperclip, ctx.company.id, issueId);
  const facts = issue && (await readProposalFacts(ctx, issue, null));
  if (facts?.runs.some(isLive) && elapsed(seenUpdatedAt ?? ctx.now(), ctx.now()) < WAIT_FOR_RUN) return;
  const result = facts && {
    words: closingComments(
      await agentComments(ctx, issueId, facts.history.reopenedAt ?? facts.history.decision?.at),
    ),
    deliverables: await listDeliverables(paperclip, issueId),
    runs: facts.runs.filter(({ startedAt }) => startedAt),
    cost: await readTreeCost(paperclip, issueId),
  };
  await withProposal(ctx, issueId, async (proposal) => {
    if (!result) return saveProposal(ctx, proposal, { resultDue: false });
    // It has moved on since the last poll. The next one sees that.
    const hasMoved = proposal.doneAt
      ? !isStillDone(proposal, facts.history)
      : proposal.status !== issue.status;
    if (!proposal.resultDue || hasMoved) return;
    const replies = {
      [`result:${proposal.doneAt?.getTime() ?? "cancelled"}`]: resultMessage(ctx, proposal, result),
    };
    const detail = `It is ${proposal.status}, after ${plural(result.runs.length, "run")}, with ${plural(result.deliverables.length, "work product")}.`;
    const audit = { actor: "paperclip", action: `proposal.${proposal.status}`, detail };
    return saveProposal(ctx, proposal, { resultDue: false }, { replies, audit });
  });
}

function resultMessage(ctx: CompanyContext, proposal: Proposal, result: Result): Content {
  const { identifier, title, decidedBy, assignedBy, status } = proposal;
  const people = [...new Set([decidedBy, assignedBy])]
    .flatMap((id) => (id ? `${mention(id)} ` : []))
    .join("");
  const ending = status === "done" ? "was marked done" : "was cancelled";
  const words = result.words.length > 0 ? "The agent's closing words:" : "No agent left any closing words.";
  const text = `${people}*${inline(identifier)} ${inline(title, 120)}* ${ending}.`;
  const blocks = [
    section(`${text} ${words}`),
    ...quoteComments(ctx, result.words, `Result of ${identifier}`),
    section(deliverableLines(result.deliverables)),
    context(effortOf(proposal, result)),
    actions(...buttonsFor(ctx, proposal)),
  ];
  return { text, blocks };
}

function deliverableLines(deliverables: Deliverable[]): string {
  if (deliverables.length === 0) {
    return ":warning: *Nothing was delivered to the issue:* it has no pull request, commit, document or file.";
  }
  const lines = deliverables.slice(0, DELIVERABLES_SHOWN).map(({ type, title, status, url }) => {
    const state = status && status !== "active" ? ` (${inline(status.replaceAll("_", " "), 30)})` : "";
    const address = webAddress(url);
    const what = capitalised(inline(type.replaceAll("_", " "), 30));
    return `• ${what}: ${inline(title, 100)}${state}${address ? ` ${link(address, address)}` : ""}`;
  });
  const more = deliverables.length - lines.length;
  return ["*Delivered*", ...lines, ...(more > 0 ? [`…and ${more} more, in Paperclip.`] : [])].join("\n");
}

/** Only an address that can be shown whole is a link. */
function webAddress(url: Deliverable["url"]): string | undefined {
  if (!url || !URL.canParse(url)) return undefined;
  const { href, protocol, username } = new URL(url);
  const isPlain = /^https?:$/.test(protocol) && !username && withoutSecrets(href) === href;
  return isPlain && href.length <= LONGEST_URL ? href : undefined;
}

function effortOf({ assignedAt, doneAt, assigneeName }: Proposal, { runs, cost }: Result): string {
  const subtasks = (cost?.issueCount ?? 1) - 1;
  const billed = Math.max(
    (cost?.costCents ?? 0) / 100,
    runs.reduce((sum, { costUsd }) => sum + costUsd, 0),
  );
  const parts = [
    assigneeName && inline(assigneeName),
    assignedAt && doneAt && `${formatSpan(elapsed(assignedAt, doneAt))} from assignment to done`,
    plural(runs.length, "run"),
    `${billed > 0 ? dollars(billed) : "no cost reported"}${subtasks > 0 ? `, counting ${plural(subtasks, "subtask")}` : ""}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function openReopenForm(press: Press<ResultTarget>): Promise<undefined> {
  const { ctx, value } = press;
  const blocks = [
    input("note", "What is still to do?", textArea(NOTE_LIMIT)),
    context(
      "The issue goes back to its agent with this note, which starts a run. The new result comes in the card's thread.",
    ),
  ];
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
