import { isDeepStrictEqual } from "node:util";
import { type AuditEntry, recordAudit } from "../../db/audit.ts";
import { cardKey } from "../../db/proposal-lists.ts";
import { findProposal, type Proposal, putProposal, updateProposal } from "../../db/proposals.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { postOnce, show, tellLeads } from "../slack/outbox.ts";
import { cardOf } from "./card.ts";
import { repeatMessage, skipNotice, threadReplies } from "./thread.ts";

/** Everything that writes to a proposal holds this, except the claim of an intent. */
export function withProposalLock<T>(
  ctx: CompanyContext,
  issueId: string,
  work: () => Promise<T>,
): Promise<T> {
  return ctx.locks.exclusive(`proposal:${issueId}`, work);
}

interface Extras {
  /** `before` is not what the database holds. */
  isUnsaved?: boolean;
  /** More for the card's thread, by name. */
  replies?: Record<string, string>;
  audit?: Audit;
}

/** Commits a change together with the card, replies and audit entries that tell of it. */
export async function save(
  ctx: CompanyContext,
  before: Proposal,
  change: Partial<Proposal>,
  { isUnsaved, replies, audit }: Extras = {},
): Promise<Proposal> {
  // Fills the roster's cache, so that the transaction does not wait for Slack.
  if (change.skip ?? before.skip) await ctx.roster.leads();
  const differing = Object.entries(change).filter(
    ([name, value]) => !isDeepStrictEqual(value, before[name as keyof Proposal]),
  );
  return inTransaction(ctx, async (tx) => {
    if (isUnsaved) await putProposal(tx, before);
    const after = await updateProposal(tx, before.issueId, {
      issueId: before.issueId,
      ...Object.fromEntries(differing),
    });
    if (after.place === "card") {
      await show(tx, cardKey(after.issueId), cardOf(tx, after));
      const said = { ...(before.place === "card" && threadReplies(before, after)), ...replies };
      for (const [name, text] of Object.entries(said)) await sayInThread(tx, after, name, text);
    }
    await tellOfSkip(tx, before, after);
    await noteRepeat(tx, after);
    for (const entry of [...auditOf(before, after), ...(audit ? [audit] : [])]) {
      await recordAudit(tx, { ...entry, issue: after.identifier });
    }
    return after;
  });
}

/** Once per name and round. */
export function sayInThread(
  ctx: CompanyContext,
  { issueId, round }: Proposal,
  name: string,
  message: Parameters<typeof postOnce>[2],
): Promise<boolean> {
  return postOnce(ctx, `proposal:${issueId}:${round}:${name}`, message, { threadOf: cardKey(issueId) });
}

async function tellOfSkip(ctx: CompanyContext, before: Proposal, after: Proposal): Promise<void> {
  const notice = skipNotice(ctx, after);
  if (!notice || isDeepStrictEqual(notice, skipNotice(ctx, before))) return;
  await tellLeads(ctx, `skipped:${after.issueId}:${after.skip?.round}`, notice);
}

async function noteRepeat(ctx: CompanyContext, repeat: Proposal): Promise<void> {
  const first = repeat.repeatOf && (await findProposal(ctx, repeat.repeatOf));
  if (!first) return;
  const place = first.place === "card" ? { threadOf: cardKey(first.issueId) } : "channel";
  await show(ctx, `repeat:${repeat.issueId}:${first.issueId}`, repeatMessage(ctx, repeat, first), place);
}

export type Audit = Pick<AuditEntry, "actor" | "action" | "detail">;

/** The entries that a change of a proposal is worth. */
export function auditOf(before: Proposal, after: Proposal): Audit[] {
  const entries = after.verdict === before.verdict ? [] : [verdictEntry(before, after)];
  if (after.assignedBy && after.assignedBy !== before.assignedBy) {
    entries.push({
      actor: after.assignedBy,
      action: "proposal.assigned",
      detail: `It was assigned to ${after.assigneeName}.`,
    });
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
