import { findOrder } from "../../db/orders.ts";
import { type Proposal, updateProposal } from "../../db/proposals.ts";
import type { LostRace } from "../../db/schema/orders.ts";
import type { PendingChange } from "../../db/schema/proposals.ts";
import { failed, sending } from "../base/pending-write.ts";
import { readHistory } from "../board/history.ts";
import type { CompanyContext } from "../context.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { type UpdatedIssue, updateIssue } from "../paperclip/issue-writes.ts";
import type { Issue } from "../paperclip/issues.ts";
import { cancelRun, isLive, type Run } from "../paperclip/runs.ts";
import { inline } from "../slack/text.ts";
import { giveOrder, type NewOrder } from "../steering/carry-out.ts";
import { lostRace, replacedBy, undoLostRace } from "../steering/lost-race.ts";
import { reopening } from "../steering/order.ts";
import { versionOfText } from "../steering/route.ts";
import { passOnDiscussion } from "./by-people.ts";
import { textHashOf } from "./checks/read-text.ts";
import { assigneeOf, decisionComment, returnComment, takenBackComment } from "./history.ts";
import {
  isOrdered,
  movedFirst,
  orderKeyOf,
  type PendingChangeOf,
  restoring,
  STATUS_FOR,
  TEXT_CHANGED,
} from "./pending-changes.ts";
import { saveProposal } from "./save.ts";
import { notApplied } from "./thread.ts";

// The calls to Paperclip that a pending change stands for.

export interface JustRead {
  issue: Issue;
  runs: Run[];
}

type Sent =
  | { kind: "written" }
  /** A decision's reply shows all that its card needs. */
  | { kind: "decided"; decision: Partial<Proposal> }
  | { kind: "lost_race"; race: LostRace; why: string };

const WRITTEN: Sent = { kind: "written" };
const UNASSIGNED = { assigneeAgentId: null, assigneeUserId: null };
const ASSIGNED_FIRST = "Someone had just assigned the issue in Paperclip, and that stands.";

/** Saves the try unless it `isSaved`, and makes it. With `needsLook`, only a new reading shows what it did. */
export async function writeChange(
  ctx: CompanyContext,
  before: Proposal,
  read: JustRead,
  isSaved = false,
): Promise<{ proposal: Proposal; needsLook: boolean }> {
  const { issueId } = before;
  if (!before.pendingChange) return { proposal: before, needsLook: false };
  if (isOrdered(before.pendingChange)) {
    await giveOrder(ctx, await orderFor(ctx, before.pendingChange, read.issue));
    return { proposal: before, needsLook: true };
  }
  const write = isSaved
    ? before.pendingChange.write
    : sending(before.pendingChange.write, ctx.paperclip.timeout, ctx.now());
  const pendingChange = { ...before.pendingChange, write };
  const proposal = isSaved ? before : await updateProposal(ctx, issueId, { pendingChange });
  try {
    const sent = await send(ctx, proposal, pendingChange, read);
    if (sent.kind === "decided") {
      return {
        proposal: await saveProposal(ctx, proposal, { ...sent.decision, pendingChange: null }),
        needsLook: false,
      };
    }
    if (sent.kind === "lost_race") {
      const replies = notApplied(proposal, pendingChange, sent.why);
      const change = { pendingChange: restoring(pendingChange.round, sent.race) };
      return await writeChange(ctx, await saveProposal(ctx, proposal, change, { replies }), read);
    }
    const isRestored = pendingChange.kind === "restore";
    return {
      proposal: isRestored ? await updateProposal(ctx, issueId, { pendingChange: null }) : proposal,
      needsLook: true,
    };
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, issue: proposal.identifier }, "A write for a proposal failed");
    return { proposal: await saveFailure(ctx, proposal, pendingChange, err), needsLook: false };
  }
}

async function orderFor(
  ctx: CompanyContext,
  pendingChange: PendingChangeOf<"assign" | "reopen">,
  issue: Issue,
): Promise<NewOrder> {
  const order = {
    key: orderKeyOf(issue.id, pendingChange),
    kind: pendingChange.kind,
    issueId: issue.id,
    by: pendingChange.userId,
  };
  if (pendingChange.kind === "reopen")
    return { ...order, words: pendingChange.note, action: reopening(pendingChange.doneAt) };
  const { status, assigneeAgentId } = issue;
  const expect = { statuses: [status], assigneeAgentId, textHash: versionOfText(issue) };
  const discussion = (await findOrder(ctx, order.key)) ? {} : await passOnDiscussion(ctx, issue.id);
  return {
    ...order,
    action: { do: "wake", move: { assigneeAgentId: pendingChange.agentId }, expect, ...discussion },
  };
}

function saveFailure(
  ctx: CompanyContext,
  proposal: Proposal,
  pendingChange: PendingChange,
  error: PaperclipError,
): Promise<Proposal> {
  if (error.outcome !== "refused") {
    const write = failed(pendingChange.write, error.outcome, ctx.now());
    return saveProposal(ctx, proposal, { pendingChange: { ...pendingChange, write } });
  }
  // The reaction is still on the card, and would ask for the same refusal at every poll.
  const buttonsOnly = pendingChange.kind === "decide" ? "not_applied" : proposal.buttonsOnly;
  const replies = notApplied(proposal, pendingChange, `Paperclip refused it: ${inline(error.reason, 300)}`);
  return saveProposal(ctx, proposal, { pendingChange: null, buttonsOnly }, { replies });
}

async function send(
  ctx: CompanyContext,
  proposal: Proposal,
  pendingChange: Exclude<PendingChange, PendingChangeOf<"assign" | "reopen">>,
  read: JustRead,
): Promise<Sent> {
  const { issue } = read;
  switch (pendingChange.kind) {
    case "decide":
      return sendDecision(ctx, pendingChange, issue);
    case "undo":
      return sendUndo(ctx, pendingChange, read);
    case "return": {
      const sent = proposal.verdict === "skipped" ? await sendReturn(ctx, pendingChange, issue) : WRITTEN;
      // Kiki ends a run only at a person's word.
      const runs = sent === WRITTEN && pendingChange.userId ? read.runs.filter(isLive) : [];
      for (const { runId } of runs) await cancelRun(ctx.paperclip, runId);
      return sent;
    }
    case "restore":
      await undoLostRace(ctx, issue.id, pendingChange);
      return WRITTEN;
  }
}

async function sendDecision(
  ctx: CompanyContext,
  pendingChange: PendingChangeOf<"decide">,
  issue: Issue,
): Promise<Sent> {
  const { choice, userId, reason } = pendingChange;
  const status = STATUS_FOR[choice];
  const body = decisionComment(choice, await ctx.slack.people.get(userId), reason);
  const writeKey = `decision:${issue.id}:${pendingChange.round}:${choice}:${userId}`;
  const reply = await updateIssue(ctx.paperclip, issue.id, { status, comment: { body, writeKey } });
  if (reply.status !== status) {
    throw new PaperclipError("change of status", `the issue stayed in ${reply.status}`, "refused");
  }
  const lost = statusRace(issue, reply);
  if (lost) return lost;
  const why =
    textHashOf(reply) !== pendingChange.textHash ? TEXT_CHANGED : assigneeOf(reply) && ASSIGNED_FIRST;
  if (why) return { kind: "lost_race", race: { wrote: { status }, restore: { status: "backlog" } }, why };
  const decision = {
    status,
    verdict: choice,
    decidedBy: userId,
    decidedAt: reply.updatedAt,
    reason: reason ?? null,
  };
  return { kind: "decided", decision };
}

/** A change of assignee would end a run that has just begun. So that waits for a look after the change of status. */
async function sendUndo(
  ctx: CompanyContext,
  { userId, round, forReaction }: PendingChangeOf<"undo">,
  { issue, runs }: JustRead,
): Promise<Sent> {
  const user = await ctx.slack.people.get(userId);
  const body = forReaction ? takenBackComment(user) : decisionComment("undo", user);
  const comment = { body, writeKey: `undo:${issue.id}:${round}` };
  // A run that waits for its turn outlives the assignment.
  const waiting = issue.status === "todo" ? [] : runs.filter(({ status }) => status === "queued");
  for (const { runId } of waiting) await cancelRun(ctx.paperclip, runId);
  const rest = !assigneeOf(issue) ? { comment } : issue.status !== "todo" && { ...UNASSIGNED, comment };
  await updateIssue(ctx.paperclip, issue.id, { status: "backlog", ...rest });
  return WRITTEN;
}

async function sendReturn(
  ctx: CompanyContext,
  { userId, round }: PendingChangeOf<"return">,
  issue: Issue,
): Promise<Sent> {
  const body = returnComment(userId ? await ctx.slack.people.get(userId) : undefined);
  const comment = { body, writeKey: `return:${issue.id}:${round}` };
  const reply = await updateIssue(ctx.paperclip, issue.id, { status: "backlog", ...UNASSIGNED, comment });
  const race = lostRace(issue, replacedBy(reply));
  if (!race) return WRITTEN;
  // The move before Kiki's own is the one that it crossed. Only a person's is put back.
  const moves = (await readHistory(ctx.paperclip, issue.id)).filter(({ to }) => Object.keys(to).length > 0);
  if (moves.at(-2)?.by !== "person") return WRITTEN;
  return { kind: "lost_race", race, why: movedFirst(race.restore.status ?? issue.status) };
}

function statusRace({ status }: Issue, reply: UpdatedIssue): Sent | undefined {
  const race = lostRace({ status }, replacedBy(reply));
  return race && { kind: "lost_race", race, why: movedFirst(race.restore.status ?? status) };
}
