import { isDeepStrictEqual } from "node:util";
import { type AuditEntry, recordAudit } from "../../db/audit.ts";
import { cardKey } from "../../db/proposal-lists.ts";
import { findProposal, type Proposal, putProposal, updateProposal } from "../../db/proposals.ts";
import type { PendingChange } from "../../db/schema/proposals.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { show } from "../slack/outbox.ts";
import { handOverQuestions, showCard } from "./hand-over.ts";
import { updateSkipNotice } from "./skip-notice.ts";
import { type Replies, repeatMessage, repliesTo, sayInThread } from "./thread.ts";

type Audit = Pick<AuditEntry, "actor" | "action" | "detail">;

/** Everything that writes to a proposal holds this, except the claim of a pending change. */
export function withProposalLock<T>(
  ctx: CompanyContext,
  issueId: string,
  work: () => Promise<T>,
): Promise<T> {
  return ctx.locks.exclusive(`proposal:${issueId}`, work);
}

/** Runs `work` on the row as it is once the lock is held. */
export function withProposal<T>(
  ctx: CompanyContext,
  issueId: string,
  work: (proposal: Proposal) => Promise<T>,
): Promise<T | undefined> {
  return withProposalLock(ctx, issueId, async () => {
    const proposal = await findProposal(ctx, issueId);
    return proposal && work(proposal);
  });
}

interface Extras {
  /** `before` is not what the database holds. */
  isUnsaved?: boolean;
  /** The pending change that this shows to have been carried out. */
  confirmed?: PendingChange | null;
  replies?: Replies;
  audit?: Audit;
}

/** Commits a change together with the card, replies, notice and audit entries that tell of it. */
export function saveProposal(
  ctx: CompanyContext,
  before: Proposal,
  change: Partial<Proposal>,
  { isUnsaved, confirmed, replies, audit }: Extras = {},
): Promise<Proposal> {
  const { issueId } = before;
  const differing = Object.entries(change).filter(
    ([name, value]) => !isDeepStrictEqual(value, before[name as keyof Proposal]),
  );
  return inTransaction(ctx, async (tx) => {
    if (isUnsaved) await putProposal(tx, before);
    let after = await updateProposal(tx, issueId, { issueId, ...Object.fromEntries(differing) });
    await handOverQuestions(tx, after);
    if (after.place === "card") {
      await showCard(tx, after, after.verdict !== before.verdict);
      const said = { ...(before.place === "card" && repliesTo(before, after, confirmed)), ...replies };
      for (const [name, message] of Object.entries(said)) await sayInThread(tx, after, name, message);
    }
    if (after.resultDue || after.questions.length > 0)
      after = await updateProposal(tx, issueId, { resultDue: false, questions: [] });
    await updateSkipNotice(tx, before, after);
    await noteRepeat(tx, after);
    for (const entry of [...auditOf(before, after, confirmed), ...(audit ? [audit] : [])]) {
      await recordAudit(tx, { ...entry, issue: after.identifier });
    }
    return after;
  });
}

async function noteRepeat(ctx: CompanyContext, repeat: Proposal): Promise<void> {
  const first = repeat.repeatOf && (await findProposal(ctx, repeat.repeatOf));
  if (!first) return;
  const about = { issueId: repeat.issueId };
  const place = first.place === "card" ? { threadOf: cardKey(first.issueId), about } : { about };
  await show(ctx, `repeat:${repeat.issueId}:${first.issueId}`, repeatMessage(ctx, repeat, first), place);
}

function auditOf(before: Proposal, after: Proposal, confirmed?: PendingChange | null): Audit[] {
  const entries: Audit[] = [];
  const add = (actor: string, action: string, detail: string): number =>
    entries.push({ actor, action: `proposal.${action}`, detail });
  if (confirmed?.kind === "undo") {
    const actor = confirmed.forReaction ? "kiki" : confirmed.userId;
    add(actor, "undone", `It was ${confirmed.verdict}, and is back in the backlog.`);
  }
  if (after.verdict !== before.verdict && (after.verdict || confirmed?.kind !== "undo")) {
    entries.push(verdictEntry(before, after));
  }
  if (after.assignedBy && after.assignedBy !== before.assignedBy) {
    add(after.assignedBy, "assigned", `It was assigned to ${after.assigneeName}.`);
  }
  if (after.selfAssigned && !before.selfAssigned && before.seenUpdatedAt) {
    add("paperclip", "assigned", `It went to ${after.assigneeName}, and no person had assigned it.`);
  }
  if (after.pendingChange?.kind === "restore" && before.pendingChange?.kind !== "restore") {
    add("kiki", "restored", "Kiki's write crossed someone else's, so Kiki puts theirs back.");
  }
  return entries;
}

function verdictEntry(before: Proposal, { verdict, decidedBy, reason, skip }: Proposal): Audit {
  if (!verdict) {
    const returnedBy = before.verdict === "skipped" ? skip?.returnedBy : undefined;
    const action = returnedBy ? "proposal.returned" : "proposal.reopened";
    return {
      actor: returnedBy ?? "paperclip",
      action,
      detail: "It is back in the backlog, and needs a decision.",
    };
  }
  const detail = {
    approved: "The proposal was approved.",
    rejected: `The proposal was rejected.${reason ? ` Reason: ${reason}` : ""}`,
    withdrawn: "An agent cancelled the proposal.",
    skipped: `${skip?.agentName} moved the proposal on without approval.`,
  }[verdict];
  return { actor: decidedBy ?? "paperclip", action: `proposal.${verdict}`, detail };
}
