import { type Proposal, updateProposal } from "../../db/proposals.ts";
import type { Choice, Intent, Placement } from "../../db/schema/proposals.ts";
import type { CompanyContext } from "../context.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { readIssueHistory } from "../paperclip/issue-history.ts";
import { type UpdatedIssue, updateIssue } from "../paperclip/issue-writes.ts";
import type { Issue } from "../paperclip/issues.ts";
import { cancelRun, isLive, type Run } from "../paperclip/runs.ts";
import { asTimedOut } from "../paperclip/settling.ts";
import { inline } from "../slack/text.ts";
import { textHashOf } from "./checks/read-text.ts";
import { decisionComment, returnComment } from "./history.ts";
import type { Facts } from "./observe.ts";
import { mustBeReturned } from "./observe.ts";
import { save } from "./save.ts";
import { canBeAssigned, isOver } from "./stage.ts";
import { notApplied } from "./thread.ts";

export const STATUS_FOR: Record<Choice, string> = { approved: "todo", rejected: "cancelled" };

export const GONE = "The issue has been hidden or deleted.";
export const TEXT_CHANGED = "The text changed after you saw it. Read the card again, then use a button.";

/** What to save, and in `dropped` why the intent came to nothing, as a sentence of mrkdwn. */
interface Settled {
  change: Partial<Proposal>;
  dropped?: string;
}

/** Holds the saved intent against what Paperclip shows now: is it done, overtaken, or still to do? */
export function settleIntent(before: Proposal, seen: Proposal, facts: Facts): Settled {
  const { intent } = before;
  const otherwise = {
    intent: mustBeReturned(seen) ? ({ kind: "return", round: seen.round } as const) : null,
  };
  const kept = { change: {} };
  const isSameRound = seen.round === intent?.round;
  switch (intent?.kind) {
    case "decide": {
      if (seen.decidedBy === intent.userId && seen.verdict === intent.choice) {
        return { change: { intent: null, reason: intent.reason ?? null } };
      }
      const { overwritten } = facts.history;
      if (overwritten && seen.status === STATUS_FOR[intent.choice]) {
        const undo: Intent = {
          kind: "undo",
          round: seen.round,
          wrote: { status: seen.status },
          restore: { status: overwritten },
        };
        return { change: { intent: undo }, dropped: movedFirst(overwritten) };
      }
      if (seen.verdict || !isSameRound) return { change: otherwise, dropped: whereItIs(seen) };
      return seen.textHash === intent.textHash ? kept : { change: otherwise, dropped: TEXT_CHANGED };
    }
    case "assign":
      if (seen.assigneeAgentId === intent.agentId)
        return { change: { ...otherwise, assignedBy: intent.userId } };
      if (!isSameRound || !canBeAssigned(seen)) return { change: otherwise, dropped: whereItIs(seen) };
      return seen.textHash === intent.textHash ? kept : { change: otherwise, dropped: TEXT_CHANGED };
    case "return": {
      if (!intent.userId) return { change: otherwise };
      if (!seen.verdict) return facts.runs.some(isLive) ? kept : { change: otherwise };
      const isToDo = seen.verdict === "skipped" && !isOver(seen);
      return isToDo ? kept : { change: otherwise, dropped: whereItIs(seen) };
    }
    case "undo":
      return stillShows(facts.issue, intent.wrote) ? kept : { change: otherwise };
    default:
      return { change: otherwise };
  }
}

function stillShows(issue: Placement, wrote: Partial<Placement>): boolean {
  return Object.entries(wrote).every(([field, value]) => issue[field as keyof Placement] === value);
}

export function movedFirst(status: string): string {
  return `Someone had just moved the issue to \`${inline(status)}\` in Paperclip, and that stands.`;
}

export function whereItIs({ verdict, status, assigneeName, gone }: Proposal): string {
  if (gone) return GONE;
  if (!verdict) return "The issue has been moved, and is back in the backlog. It needs a new decision.";
  const assigned = assigneeName ? `, assigned to ${inline(assigneeName)}` : "";
  return `The issue is already in \`${inline(status)}\`${assigned}.`;
}

interface Written {
  proposal: Proposal;
  /** The write went through, and its intent stays until a look at Paperclip confirms it. */
  needsLook: boolean;
}

/** Makes the write that the proposal's intent stands for, after saving the attempt unless it `isSaved`. */
export async function carryOut(
  ctx: CompanyContext,
  before: Proposal,
  read: JustRead,
  isSaved: boolean,
): Promise<Written> {
  if (!before.intent) return { proposal: before, needsLook: false };
  const intent = isSaved ? before.intent : { ...before.intent, attemptedAt: ctx.now().getTime() };
  const proposal = isSaved ? before : await updateProposal(ctx, before.issueId, { intent });
  try {
    const result = await send(ctx, proposal, intent, read);
    if (result.kind === "written") return { proposal, needsLook: true };
    if (result.kind === "decided") {
      return { proposal: await save(ctx, proposal, { ...result.decision, intent: null }), needsLook: false };
    }
    // Paperclip has no compare-and-swap, so a write that lost a race is taken back.
    const undo: Intent = { kind: "undo", round: intent.round, wrote: result.wrote, restore: result.theirs };
    const audit = {
      actor: "kiki",
      action: "proposal.restored",
      detail: "Kiki's write crossed someone else's, so Kiki puts theirs back.",
    };
    const replies = notApplied(proposal, intent, result.why);
    return await carryOut(ctx, await save(ctx, proposal, { intent: undo }, { replies, audit }), read, false);
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, issue: proposal.identifier }, "A write for a proposal failed");
    return { proposal: await afterFailure(ctx, proposal, intent, err), needsLook: false };
  }
}

function afterFailure(
  ctx: CompanyContext,
  proposal: Proposal,
  intent: Intent,
  error: PaperclipError,
): Promise<Proposal> {
  if (error.outcome !== "refused") {
    const attemptedAt = error.outcome === "unknown" ? asTimedOut(ctx.now()).getTime() : undefined;
    return save(ctx, proposal, { intent: { ...intent, attemptedAt } });
  }
  // The reaction is still on the card, and would ask for the same refusal at every poll.
  const buttonsOnly = intent.kind === "decide" ? "not_applied" : proposal.buttonsOnly;
  const replies = notApplied(proposal, intent, `Paperclip refused it: ${inline(error.reason, 300)}`);
  return save(ctx, proposal, { intent: null, buttonsOnly }, { replies });
}

export interface JustRead {
  issue: Issue;
  runs: Run[];
}

type Result =
  | { kind: "written" }
  /** A decision's reply shows all that its card needs. */
  | { kind: "decided"; decision: Partial<Proposal> }
  | { kind: "lost_race"; wrote: Partial<Placement>; theirs: Partial<Placement>; why: string };

type IntentOf<Kind> = Extract<Intent, { kind: Kind }>;

const ASSIGNED_FIRST = "Someone had just assigned the issue in Paperclip, and that stands.";

export async function send(
  ctx: CompanyContext,
  proposal: Proposal,
  intent: Intent,
  read: JustRead,
): Promise<Result> {
  if (intent.kind === "decide") return decide(ctx, intent, read.issue);
  if (intent.kind === "assign") return assign(ctx, intent, read.issue);
  if (intent.kind === "undo") {
    await updateIssue(ctx.paperclip, proposal.issueId, intent.restore);
    return { kind: "written" };
  }
  const result = proposal.verdict === "skipped" ? await returnToBacklog(ctx, intent, read.issue) : undefined;
  if (result?.kind === "lost_race") return result;
  // Kiki ends a run only at a person's word.
  for (const { runId } of intent.userId ? read.runs.filter(isLive) : [])
    await cancelRun(ctx.paperclip, runId);
  return { kind: "written" };
}

async function decide(ctx: CompanyContext, intent: IntentOf<"decide">, issue: Issue): Promise<Result> {
  const { choice, userId, reason } = intent;
  const status = STATUS_FOR[choice];
  const body = decisionComment(choice, await ctx.slack.people.get(userId), reason);
  const intentKey = `decision:${issue.id}:${intent.round}:${choice}:${userId}`;
  const reply = await updateIssue(ctx.paperclip, issue.id, { status, comment: { body, intentKey } });
  if (reply.status !== status) {
    throw new PaperclipError("change of status", `the issue stayed in ${reply.status}`, "refused");
  }
  const lost = (theirs: string, why: string): Result => ({
    kind: "lost_race",
    wrote: { status },
    theirs: { status: theirs },
    why,
  });
  const from = replaced(issue, reply, "status");
  if (from) return lost(from, movedFirst(from));
  if (textHashOf(reply) !== intent.textHash) return lost("backlog", TEXT_CHANGED);
  if (reply.assigneeAgentId ?? reply.assigneeUserId) return lost("backlog", ASSIGNED_FIRST);
  const decision = {
    status,
    verdict: choice,
    decidedBy: userId,
    decidedAt: reply.updatedAt,
    reason: reason ?? null,
  };
  return { kind: "decided", decision };
}

async function assign(ctx: CompanyContext, { agentId }: IntentOf<"assign">, issue: Issue): Promise<Result> {
  const wrote = { assigneeAgentId: agentId };
  const from = replaced(issue, await updateIssue(ctx.paperclip, issue.id, wrote), "assigneeAgentId");
  return from
    ? { kind: "lost_race", wrote, theirs: { assigneeAgentId: from }, why: ASSIGNED_FIRST }
    : { kind: "written" };
}

async function returnToBacklog(
  ctx: CompanyContext,
  { userId, round }: IntentOf<"return">,
  issue: Issue,
): Promise<Result> {
  const wrote = { status: "backlog", assigneeAgentId: null, assigneeUserId: null };
  const body = returnComment(userId ? await ctx.slack.people.get(userId) : undefined);
  const reply = await updateIssue(ctx.paperclip, issue.id, {
    ...wrote,
    comment: { body, intentKey: `return:${issue.id}:${round}` },
  });
  const fields = Object.keys(wrote) as (keyof Placement)[];
  if (!fields.some((field) => replaced(issue, reply, field))) return { kind: "written" };

  // The move before Kiki's own is the one that it crossed. Only a person's is put back.
  const { moves } = await readIssueHistory(ctx.paperclip, reply);
  const crossed = moves.filter(({ to }) => Object.keys(to).length > 0).at(-2);
  if (crossed?.by !== "person") return { kind: "written" };
  const { status, assigneeAgentId, assigneeUserId } = issue;
  const theirs = { status, assigneeAgentId, assigneeUserId, ...crossed.to };
  return { kind: "lost_race", wrote, theirs, why: movedFirst(theirs.status) };
}

/** The value that the write replaced, if that is not the one that Kiki had just read. */
function replaced(read: Issue, reply: UpdatedIssue, field: keyof Placement): string | undefined {
  const from = reply.changes?.[field]?.from;
  return typeof from === "string" && from !== read[field] ? from : undefined;
}
