import { findProposal } from "../../../db/proposals.ts";
import { UserError } from "../../base/errors.ts";
import { readBoard } from "../../board/mirror.ts";
import type { CompanyContext } from "../../context.ts";
import type { Blocker } from "../../paperclip/board-rows.ts";
import { findIssueDetail, type IssueDetail } from "../../paperclip/issue-detail.ts";
import { OPEN_STATUSES, statusWords } from "../../paperclip/issues.ts";
import { mayDecide } from "../../slack/access.ts";
import { section } from "../../slack/blocks.ts";
import type { Press, Reply } from "../../slack/controls.ts";
import { issueHeading } from "../../slack/issue-link.ts";
import { inline } from "../../slack/text.ts";
import type { IssueValue } from "../../steering/controls.ts";
import { assignmentOf, noteField, openAgentForm, orderByPress, type Wanted } from "../../steering/forms.ts";
import { recordRemedy } from "../../steering/timeline.ts";
import { cancellationOf } from "../../work/steer.ts";
import { type BlockedValue, startBlockerForm } from "../controls.ts";
import { isWatched, readCompanyFacts } from "../facts.ts";
import { requireIssue } from "../reconcile.ts";
import { openBlockers } from "../symptoms.ts";
import { restartOf } from "./retry.ts";

// The ways out of a dead end, a circle or a block by mistake. Each reads the issue again, and is safe to repeat.

/** `ordersFor` may say why it has none, as mrkdwn. */
async function forEachBlocked(
  press: Press<BlockedValue>,
  ordersFor: (issue: IssueDetail, blocker: Blocker) => Promise<Wanted[] | string>,
): Promise<Reply | undefined> {
  const { ctx, value } = press;
  const wanted: Wanted[] = [];
  const lines: string[] = [];
  for (const issueId of value.issueIds) {
    const issue = await findIssueDetail(ctx.paperclip, issueId);
    if (!issue) continue;
    const blocker = openBlockers({ issue }).find(({ id }) => id === value.blockerId);
    const orders =
      blocker && isWatched(issue)
        ? await ordersFor(issue, blocker)
        : "It no longer waits for that issue, so nothing was changed.";
    if (typeof orders === "string") lines.push(issueHeading(ctx, issue), orders);
    else wanted.push(...orders);
  }
  if (wanted.length === 0) return lines.join("\n") || "Paperclip no longer has that issue.";
  return [(await orderByPress(press, wanted)) ?? [], ...lines].flat().join("\n") || undefined;
}

/** Paperclip leaves the issue `blocked` and starts no run, so Kiki restarts it. */
export function removeBlocker(press: Press<BlockedValue>): Promise<Reply | undefined> {
  return forEachBlocked(press, async (issue, { id, identifier }) => [
    {
      ...{
        issue,
        kind: "move",
        did: `removed the blocker ${identifier}`,
        done: `It no longer waits for ${identifier}.`,
      },
      action: { do: "move", move: { withoutBlockerId: id } },
    },
    ...(issue.assigneeAgentId ? [restartOf(issue)] : []),
  ]);
}

export function cancelBlocked(press: Press<BlockedValue>): Promise<Reply | undefined> {
  return forEachBlocked(press, async (issue, blocker) => {
    const isLive =
      OPEN_STATUSES.includes(blocker.status) &&
      !(await findIssueDetail(press.ctx.paperclip, blocker.id))?.hiddenAt;
    if (isLive) return `${inline(blocker.identifier)} has been started meanwhile, so nothing was cancelled.`;
    return [cancellationOf(issue, [issue.status])];
  });
}

/** Gives back the status that Paperclip wrote over. */
export async function putBack(press: Press<IssueValue>): Promise<Reply | undefined> {
  const { ctx, value } = press;
  const company = await readCompanyFacts(ctx.paperclip, ctx.company.id);
  const { facts, reading } = await requireIssue(ctx, company, value.issueId);
  const { issue } = facts;
  const { move } = reading;
  const status = move.whose === "nobody" && move.stall.cause === "overwritten" && move.stall.kind;
  if (!status) return `${issueHeading(ctx, issue)}\nIt has changed since, so nothing was done.`;
  const action = { do: "move" as const, move: { status }, expect: { statuses: ["blocked"] } };
  const done = `It is ${statusWords(status)} again.`;
  return orderByPress(press, [{ issue, kind: "move", did: "undid Paperclip's block", done, action }]);
}

/** To start a proposal is to approve it. */
async function refuseUnapproved(ctx: CompanyContext, userId: string, blockerId: string): Promise<void> {
  if ((await findProposal(ctx, blockerId)) && !(await mayDecide(ctx, userId, { issueId: blockerId })))
    throw new UserError("That blocker is a proposal, which only an approver may start. Nothing was changed.");
}

async function blockerOf({ ctx, value }: Press<BlockedValue>): Promise<Blocker | undefined> {
  return (await readBoard(ctx)).blockersOf(value.issueIds[0] ?? "").find(({ id }) => id === value.blockerId);
}

export async function openStartForm(press: Press<BlockedValue>): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  await refuseUnapproved(ctx, userId, value.blockerId);
  const blocker = await blockerOf(press);
  if (!blocker) return "Nothing waits for that issue any more.";
  const about = section(`${issueHeading(ctx, blocker)}\nIt moves to todo, and the agent begins at once.`);
  await openAgentForm(press, { issues: [blocker] }, (agentField) => {
    const blocks = [about, agentField, noteField("A note for the agent", true)];
    return startBlockerForm.form(ctx.company.id, value, { title: "Start blocker", submit: "Start", blocks });
  });
  return undefined;
}

export async function startBlocker(press: Press<BlockedValue>): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  await refuseUnapproved(ctx, userId, value.blockerId);
  const waiting = (await readBoard(ctx)).dependentsOf(value.blockerId);
  const blocker = await blockerOf(press);
  const start = { move: { status: "todo" }, expect: { statuses: ["backlog", "cancelled"] } };
  const reply = await orderByPress(press, [
    await assignmentOf(press, blocker ?? { id: value.blockerId }, start),
  ]);
  for (const issue of reply ? waiting : [])
    await recordRemedy(ctx, userId, issue, `started ${blocker?.identifier ?? "its blocker"}`);
  return reply;
}
