import { stallTimeline } from "../../db/reaper/history.ts";
import { countSnoozes } from "../../db/reaper/snoozes.ts";
import { agentLoads, countUnread } from "../../db/reaper/watches.ts";
import { UserError } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { issuePrefixOf } from "../slack/commands/typed-text.ts";
import type { Reply } from "../slack/controls.ts";
import { dateTime, inline } from "../slack/text.ts";
import { requireIssue } from "./actions/act.ts";
import { readBoard } from "./facts.ts";
import { issueStatus } from "./messages/issue-status.ts";
import { readOutage } from "./outage.ts";
import { stalledLine, stalledNow, waitingLine, waitingOnYou } from "./overview.ts";
import { describePause, readPause } from "./pause.ts";
import { hasSynced } from "./sync.ts";
import { unreadableLines } from "./unreadable.ts";

const TIMELINE_ENTRIES = 30;

/** The issue that a command names: "ACM-7", a bare "7", or the id in a pasted link. */
export function issueNamed({ company }: CompanyContext, typed: string, command: string): string {
  if (/^#?\d{1,9}$/.test(typed)) return `${company.issuePrefix}-${typed.replace("#", "")}`;
  if (issuePrefixOf(typed) || /^[\da-f-]{36}$/i.test(typed)) return typed;
  throw new UserError(`Name one issue, as in "/kiki ${command} ${company.issuePrefix}-7".`);
}

export async function statusOfIssue(ctx: CompanyContext, typed: string): Promise<Reply> {
  const issue = issueNamed(ctx, typed, "status");
  const assessment = await requireIssue(ctx, await readBoard(ctx.paperclip, ctx.company.id), issue);
  return issueStatus(
    ctx,
    assessment,
    await stallTimeline(ctx, assessment.finding.identifier, TIMELINE_ENTRIES),
  );
}

export async function statusOfCompany(ctx: CompanyContext): Promise<Reply> {
  const company = inline(ctx.company.name);
  if (!(await hasSynced(ctx)))
    return `Kiki has not been able to read ${company}'s issues yet. Try again in a moment.`;
  const [stalled, waiting, loads, pause, outage, snoozes, unread] = await Promise.all([
    stalledNow(ctx),
    waitingOnYou(ctx),
    agentLoads(ctx),
    readPause(ctx),
    readOutage(ctx),
    countSnoozes(ctx, ctx.now()),
    countUnread(ctx, ctx.now()),
  ]);
  const watched = [...loads.values()].reduce((sum, { open }) => sum + open, 0);
  return [
    `*${company}*: ${plural(watched, "issue")} watched, ${stalled.length || "none"} stalled, ${waiting.length || "none"} waiting on you.`,
    outage &&
      !outage.to &&
      `Paperclip has not answered since ${dateTime(outage.from)}, so this may be out of date.`,
    pause && describePause(pause),
    unread > 0 && `${plural(unread, "issue is", "issues are")} due and not read yet, so there may be more.`,
    snoozes > 0 && `${plural(snoozes, "snooze is", "snoozes are")} running.`,
    ...(await unreadableLines(ctx)),
    stalled.length > 0 && "*Stalled*",
    ...stalled.map((stall) => `${stalledLine(ctx, stall)}. Kiki will ${inline(stall.next)}.`),
    waiting.length > 0 && "*Waiting on you*",
    ...waiting.map((wait) => waitingLine(ctx, wait)),
  ]
    .filter(Boolean)
    .join("\n");
}
