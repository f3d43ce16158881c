import type { Proposal } from "../../../db/proposals.ts";
import type { Intent, Placement } from "../../../db/schema/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { readIssueHistory } from "../../paperclip/issue-history.ts";
import type { Issue } from "../../paperclip/issues.ts";
import { cancelRun, isLive, type Run } from "../../paperclip/runs.ts";
import { type UpdatedIssue, updateIssue } from "../../paperclip/update-issue.ts";
import { textHashOf } from "../checks/read-text.ts";
import { decisionComment, returnComment } from "./comments.ts";
import { movedFirst, STATUS_FOR, TEXT_CHANGED } from "./settle-intent.ts";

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

export async function write(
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
