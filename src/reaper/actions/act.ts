import { type Alert, closeAlert } from "../../../db/reaper/alerts.ts";
import { updateOpenStall } from "../../../db/reaper/stalls.ts";
import { UserError } from "../../base/errors.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { inline, mention } from "../../slack/text.ts";
import type { Assessment } from "../assess.ts";
import { type Board, readBoard } from "../facts.ts";
import { publishIncidents } from "../incidents/publish.ts";
import type { AttemptResult } from "../ladder/settle.ts";
import { withReaperLock } from "../lock.ts";
import { readPause } from "../pause.ts";
import { assessIssue } from "../recall.ts";
import { addToTimeline } from "../timeline.ts";

/** Runs what a lead asked for between two sweeps, and then updates every lead's DM. */
export function act<T>(ctx: CompanyContext, work: (board: Board) => Promise<T>): Promise<T> {
  return withReaperLock(ctx, async () => {
    try {
      return await work(await readBoard(ctx.paperclip, ctx.company.id));
    } finally {
      await publishIncidents(ctx).catch((err) =>
        ctx.log.warn({ err }, "The leads' DMs will be updated at the next sweep"),
      );
    }
  });
}

export async function requireIssue(
  ctx: CompanyContext,
  board: Board,
  issue: string,
  retryAsked = false,
): Promise<Assessment> {
  const assessment = await assessIssue(ctx, board, issue, retryAsked);
  if (assessment) return assessment;
  const named = /^\w+-\d+$/.test(issue) ? `no issue ${issue}` : "no such issue";
  throw new UserError(`Paperclip has ${named} in ${ctx.company.name}. It may have been deleted.`);
}

export interface IssueRef {
  id: string;
  identifier: string;
}

export function issueOf({ issueId, view }: Alert): IssueRef {
  return { id: issueId, identifier: view.identifier };
}

/** For a reply that promises something of the next sweeps. */
export async function pauseCaveat(ctx: CompanyContext): Promise<string> {
  return (await readPause(ctx)) ? " The reaper is paused, so that waits for `/kiki resume`." : "";
}

/** Closes the issue's alert in the lead's name. `did` completes "The lead …", and `mrkdwn` is the same for Slack. */
export function creditLead(
  ctx: CompanyContext,
  userId: string,
  issue: IssueRef,
  did: string,
  mrkdwn = inline(did),
): Promise<void> {
  return inTransaction(ctx, async (tx) => {
    await closeAlert(tx, issue.id, `${mention(userId)} ${mrkdwn}.`, tx.now());
    await updateOpenStall(tx, issue.id, { withPerson: true });
    await addToTimeline(tx, issue.identifier, "lead_acted", `A lead ${did}.`, userId);
  });
}

/** What was seen, and no more. */
export function describeResult(result: AttemptResult, agentName: string): string {
  const agent = inline(agentName);
  switch (result.kind) {
    case "restarted":
      return `Restarted: Kiki asked ${agent}, and saw a new run.`;
    case "no_run":
      return `Kiki asked ${agent}, but has seen no run yet. It keeps watching.`;
    case "unconfirmed":
      return `Paperclip did not confirm the request to ${agent}. Kiki will see whether it arrived.`;
    case "undone":
      return "Someone changed the issue at that very moment, so Kiki put their change back.";
    case "changed":
      return "The issue changed while Kiki was reading it, so Kiki did not go on. Look at it again.";
    case "refused":
      return `Paperclip refused: “${inline(result.reason, 400)}”.`;
  }
}
