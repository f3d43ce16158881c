import { findProposal } from "../../../db/proposals.ts";
import { UserError } from "../../base/errors.ts";
import { lostRace, replacedBy, undoLostRace } from "../../board/lost-race.ts";
import { readBoard } from "../../board/mirror.ts";
import type { CompanyContext } from "../../context.ts";
import type { Blocker } from "../../paperclip/board-rows.ts";
import { findIssueDetail, type IssueDetail } from "../../paperclip/issue-detail.ts";
import { updateIssue } from "../../paperclip/issue-writes.ts";
import { OPEN_STATUSES } from "../../paperclip/issues.ts";
import { mayDecide } from "../../slack/access.ts";
import { section } from "../../slack/blocks.ts";
import type { Press, Reply } from "../../slack/controls.ts";
import { inline } from "../../slack/text.ts";
import { type BlockedValue, startBlockerForm } from "../controls.ts";
import { isWatched } from "../facts.ts";
import { issueHeading } from "../messages.ts";
import { recordRemedy } from "../timeline.ts";
import { chosenAgentId, openAgentForm } from "./forms.ts";
import { placeOrder, withRemedy } from "./restart.ts";

// The ways out of a dead end or a circle. Each reads the issue again, and is safe to repeat.

function forEachBlocked(
  { ctx, value }: Press<BlockedValue>,
  work: (issue: IssueDetail, blocker: Blocker) => Promise<string>,
): Promise<Reply> {
  return withRemedy(ctx, async () => {
    const lines: string[] = [];
    for (const issueId of value.issueIds) {
      const issue = await findIssueDetail(ctx.paperclip, issueId);
      if (!issue) continue;
      const blocker = issue.blockedBy.find(({ id, status }) => id === value.blockerId && status !== "done");
      const left = "It no longer waits for that issue, so nothing was changed.";
      lines.push(issueHeading(ctx, issue), blocker && isWatched(issue) ? await work(issue, blocker) : left);
    }
    return lines.join("\n") || "Paperclip no longer has that issue.";
  });
}

/** Paperclip leaves the issue `blocked` and starts no run, so Kiki restarts it. */
export function removeBlocker(press: Press<BlockedValue>): Promise<Reply> {
  const { id, ctx, userId } = press;
  return forEachBlocked(press, async (issue, blocker) => {
    const blockedByIssueIds = issue.blockedBy.map((one) => one.id).filter((one) => one !== blocker.id);
    await updateIssue(ctx.paperclip, issue.id, { blockedByIssueIds });
    await recordRemedy(ctx, userId, issue, `removed the blocker ${blocker.identifier}`);
    const { words, obstacle } = await placeOrder(ctx, {
      key: `${id}:${issue.id}`,
      issueId: issue.id,
      kind: "restart",
      by: userId,
    });
    return `It no longer waits for ${inline(blocker.identifier)}. ${obstacle ?? words}`;
  });
}

export function cancelBlocked(press: Press<BlockedValue>): Promise<Reply> {
  const { ctx, userId } = press;
  return forEachBlocked(press, async (issue, blocker) => {
    const isLive =
      OPEN_STATUSES.includes(blocker.status) && !(await findIssueDetail(ctx.paperclip, blocker.id))?.hiddenAt;
    if (isLive) return `${inline(blocker.identifier)} has been started meanwhile, so nothing was cancelled.`;
    const reply = await updateIssue(ctx.paperclip, issue.id, { status: "cancelled" });
    const race = lostRace({ status: issue.status }, replacedBy(reply));
    if (race) {
      await undoLostRace(ctx, issue.id, race);
      return "Someone changed it at that very moment, so Kiki put their change back.";
    }
    await recordRemedy(ctx, userId, issue, "cancelled it");
    return "It is cancelled.";
  });
}

/** To start a proposal is to approve it. */
async function refuseUnapproved(ctx: CompanyContext, userId: string, blockerId: string): Promise<void> {
  if ((await findProposal(ctx, blockerId)) && !(await mayDecide(ctx, userId)))
    throw new UserError("That blocker is a proposal, which only an approver may start. Nothing was changed.");
}

export async function openStartForm(press: Press<BlockedValue>): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  await refuseUnapproved(ctx, userId, value.blockerId);
  const blocker = (await readBoard(ctx))
    .blockersOf(value.issueIds[0] ?? "")
    .find(({ id }) => id === value.blockerId);
  if (!blocker) return "Nothing waits for that issue any more.";
  const about = section(`${issueHeading(ctx, blocker)}\nIt moves to todo, and the agent begins at once.`);
  await openAgentForm(press, [about], "", (blocks) =>
    startBlockerForm.form(ctx.company.id, value, { title: "Start blocker", submit: "Start", blocks }),
  );
  return undefined;
}

export async function startBlocker(press: Press<BlockedValue>): Promise<Reply> {
  const { id, ctx, userId, value, answers } = press;
  await refuseUnapproved(ctx, userId, value.blockerId);
  const order = {
    key: id,
    issueId: value.blockerId,
    by: userId,
    note: answers.note,
    toAgentId: chosenAgentId(press),
  };
  return withRemedy(ctx, async () => {
    const waiting = (await readBoard(ctx)).dependentsOf(value.blockerId);
    const blocker = waiting[0]?.blockedBy.find((one) => one.id === value.blockerId);
    const { words, runBegan } = await placeOrder(ctx, { ...order, kind: "start" });
    for (const issue of runBegan ? waiting : [])
      await recordRemedy(ctx, userId, issue, `started ${blocker?.identifier}`);
    return blocker ? `${issueHeading(ctx, blocker)}\n${words}` : words;
  });
}
