import type { Proposal } from "../../../db/proposals.ts";
import type { Intent, Placement } from "../../../db/schema/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { readIssueHistory } from "../../paperclip/issue-history.ts";
import type { Issue } from "../../paperclip/issues.ts";
import { cancelRun, isLive, type Run } from "../../paperclip/runs.ts";
import { type UpdatedIssue, updateIssue } from "../../paperclip/update-issue.ts";
import { notApplied } from "../cards/notices.ts";
import { textHashOf } from "../checks/read-text.ts";
import { save } from "../save.ts";
import { decisionComment, returnComment } from "./comments.ts";
import { movedFirst, STATUS_FOR, TEXT_CHANGED } from "./settle-intent.ts";

type IntentOf<Kind> = Extract<Intent, { kind: Kind }>;

interface Step<Saved = Intent> {
  ctx: CompanyContext;
  proposal: Proposal;
  intent: Saved;
  /** As read just now. */
  issue: Issue;
}

export async function decide(step: Step<IntentOf<"decide">>): Promise<Proposal> {
  const { ctx, proposal, intent } = step;
  const { choice, userId, reason } = intent;
  const status = STATUS_FOR[choice];
  const body = decisionComment(choice, await ctx.slack.people.get(userId), reason);
  const intentKey = `decision:${proposal.issueId}:${intent.round}:${choice}:${userId}`;
  const reply = await updateIssue(ctx.paperclip, proposal.issueId, { status, comment: { body, intentKey } });
  if (reply.status !== status)
    throw new PaperclipError("change of status", `the issue stayed in ${reply.status}`, "refused");

  const from = replaced(step, reply, "status");
  if (from) return undo(step, { status }, { status: from }, movedFirst(from));
  if (textHashOf(reply) !== proposal.textHash)
    return undo(step, { status }, { status: "backlog" }, TEXT_CHANGED);
  if (reply.assigneeAgentId ?? reply.assigneeUserId) {
    return undo(step, { status }, { status: "backlog" }, "Someone had just assigned the issue in Paperclip.");
  }
  const decision = { verdict: choice, decidedBy: userId, decidedAt: reply.updatedAt, reason: reason ?? null };
  return save(ctx, proposal, { ...decision, status, intent: null });
}

export async function assign(step: Step<IntentOf<"assign">>): Promise<Proposal> {
  const { ctx, proposal, intent } = step;
  const wrote = { assigneeAgentId: intent.agentId };
  const reply = await updateIssue(ctx.paperclip, proposal.issueId, wrote);
  const from = replaced(step, reply, "assigneeAgentId");
  if (from)
    return undo(
      step,
      wrote,
      { assigneeAgentId: from },
      "Someone had just assigned it in Paperclip, and that stands.",
    );
  const audit = {
    actor: intent.userId,
    action: "proposal.assigned",
    detail: "The issue was assigned from Slack.",
  };
  return save(ctx, proposal, { ...wrote, assignedBy: intent.userId, intent: null }, { audit });
}

export async function returnToBacklog(step: Step<IntentOf<"return">>, runs: Run[]): Promise<Proposal> {
  const { ctx, proposal, intent } = step;
  if (proposal.verdict === "skipped") {
    const wrote = { status: "backlog", assigneeAgentId: null, assigneeUserId: null };
    const body = returnComment(intent.userId ? await ctx.slack.people.get(intent.userId) : undefined);
    const intentKey = `return:${proposal.issueId}:${intent.round}`;
    const reply = await updateIssue(ctx.paperclip, proposal.issueId, {
      ...wrote,
      comment: { body, intentKey },
    });
    const theirs = await personsMoveUnder(step, reply);
    if (theirs)
      return undo(step, wrote, theirs, "Someone had just moved the issue in Paperclip, and that stands.");
  }
  // Kiki ends a run only at a person's word.
  for (const { runId } of intent.userId ? runs.filter(isLive) : []) {
    const status = await cancelRun(ctx.paperclip, runId);
    if (isLive({ status })) throw new PaperclipError("cancelling of a run", "the run goes on", "unknown");
  }
  const detail = "The issue had skipped approval, and was returned to the backlog.";
  const audit = { actor: intent.userId ?? "kiki", action: "proposal.returned", detail };
  return save(ctx, proposal, { intent: null }, { audit });
}

/** Where a person put the issue between Kiki's read and its write, if one did. */
async function personsMoveUnder(
  step: Step<IntentOf<"return">>,
  reply: UpdatedIssue,
): Promise<Placement | undefined> {
  const { ctx, issue } = step;
  const fields = ["status", "assigneeAgentId", "assigneeUserId"] as const;
  if (!fields.some((field) => replaced(step, reply, field))) return undefined;
  const moves = (await readIssueHistory(ctx.paperclip, reply)).moves.filter(
    ({ to }) => Object.keys(to).length > 0,
  );
  const crossed = moves.at(-2);
  const { status, assigneeAgentId, assigneeUserId } = issue;
  return crossed?.by === "person" ? { status, assigneeAgentId, assigneeUserId, ...crossed.to } : undefined;
}

/** The value that the write replaced, if that is not the one that Kiki had just read. */
function replaced({ issue }: Step, reply: UpdatedIssue, field: keyof Placement): string | undefined {
  const from = reply.changes?.[field]?.from;
  return typeof from === "string" && from !== issue[field] ? from : undefined;
}

/** Paperclip has no compare-and-swap, so a write that lost a race is taken back. */
function undo(
  { ctx, proposal, intent }: Step,
  wrote: Partial<Placement>,
  theirs: Partial<Placement>,
  why: string,
): Promise<Proposal> {
  const next: Intent = { kind: "undo", round: intent.round, wrote, restore: theirs };
  return save(ctx, proposal, { intent: next }, { notices: notApplied(proposal, intent, why) });
}

export async function restore({ ctx, proposal, intent }: Step<IntentOf<"undo">>): Promise<Proposal> {
  await updateIssue(ctx.paperclip, proposal.issueId, intent.restore);
  const detail = "Kiki's write crossed someone else's, so Kiki put theirs back.";
  return save(
    ctx,
    proposal,
    { intent: null },
    { audit: { actor: "kiki", action: "proposal.restored", detail } },
  );
}
