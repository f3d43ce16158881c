import { recordAudit } from "../../../db/audit.ts";
import { openAlerts } from "../../../db/reaper/alerts.ts";
import { makeDue } from "../../../db/reaper/due.ts";
import { saveSnooze } from "../../../db/reaper/snoozes.ts";
import { findWatch } from "../../../db/reaper/watches.ts";
import { UserError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { formatUtc, later } from "../../base/time.ts";
import { readDuration } from "../../config/fields.ts";
import { pickNamed } from "../../config/pick-named.ts";
import type { CompanyContext } from "../../context.ts";
import { input, option, section } from "../../slack/blocks.ts";
import { issuePrefixOf } from "../../slack/commands/typed-text.ts";
import type { Press, Reply } from "../../slack/controls.ts";
import { issueLink } from "../../slack/issue-link.ts";
import { dateTime, inline } from "../../slack/text.ts";
import { snoozeForm, type Target } from "../controls.ts";
import { publishIncidents } from "../incidents/publish.ts";
import { withReaperLock } from "../lock.ts";
import { act, creditLead, type IssueRef, issueOf, requireIssue } from "./act.ts";

const CHOICES = ["1 hour", "4 hours", "1 day", "3 days", "1 week"];
const USAGE = 'Name an issue or an agent, then how long, as in "/kiki snooze ACM-7 4h". "off" ends a snooze.';

/** Splits "Product Owner 1h 30m" at the longest ending that is a duration. "off" is a span of 0. */
export function readSnooze(args: string): { name: string; span: number } {
  const words = args.split(" ").filter(Boolean);
  for (let at = 1; at < words.length; at++) {
    const ending = words.slice(at).join(" ").replace(/^for /i, "");
    const span = /^(off|0)$/i.test(ending) ? 0 : readDuration(ending);
    if (span !== undefined) return { name: words.slice(0, at).join(" ").replace(/^@/, ""), span };
  }
  throw new UserError(USAGE);
}

export function snoozeByName(ctx: CompanyContext, userId: string, args: string): Promise<Reply> {
  const { name, span } = readSnooze(args);
  return act(ctx, async (board) => {
    const until = later(ctx.now(), span);
    const state = span > 0 ? `is snoozed until ${dateTime(until)}` : "is no longer snoozed";
    if (issuePrefixOf(name) === ctx.company.issuePrefix) {
      const { issue } = (await requireIssue(ctx, board, name)).facts;
      await snooze(ctx, userId, [issue.id], [issue], until);
      return `${issueLink(ctx, issue.identifier)} ${state}.`;
    }
    const agent = pickNamed("agent", name, board.agents);
    const alerts = (await openAlerts(ctx)).filter(({ agentId }) => agentId === agent.id);
    await snooze(ctx, userId, [agent.id], alerts.map(issueOf), until);
    await recordAudit(ctx, {
      actor: userId,
      action: "reaper.snoozed",
      detail: `Snoozed ${agent.name} until ${until.toISOString()}.`,
    });
    return `${inline(agent.name)} ${state}, with all its issues.`;
  });
}

export async function openSnoozeForm({ ctx, value, openForm }: Press<Target>): Promise<undefined> {
  const blocks = [
    section(
      "Until the snooze ends, Kiki sends no nudge, DM or warning about this. If it is still stalled then, you hear again.",
    ),
    input("span", "For how long?", {
      type: "radio_buttons",
      options: CHOICES.map((choice) => option(choice, choice)),
    }),
  ];
  await openForm(snoozeForm.form(ctx.company.id, value, { title: "Snooze", submit: "Snooze", blocks }));
}

/** Needs nothing of Paperclip, so it works while that is down. */
export async function snoozeTarget({ ctx, userId, value, answers }: Press<Target>): Promise<Reply> {
  const span = readDuration(answers.span ?? "");
  if (!span) throw new UserError("No length was chosen, so nothing was snoozed.");
  return withReaperLock(ctx, async () => {
    const issues = await issuesOf(ctx, value);
    const [first] = issues;
    if (!first) return "That is no longer stalled, so nothing was snoozed.";
    const until = later(ctx.now(), span);
    await snooze(
      ctx,
      userId,
      issues.map(({ id }) => id),
      issues,
      until,
    );
    await publishIncidents(ctx);
    return `${issues.length > 1 ? `${plural(issues.length, "issue")} are` : `${issueLink(ctx, first.identifier)} is`} snoozed until ${dateTime(until)}.`;
  });
}

async function issuesOf(ctx: CompanyContext, target: Target): Promise<IssueRef[]> {
  if ("incident" in target) {
    const alerts = (await openAlerts(ctx)).filter(({ incident }) => incident === target.incident);
    return alerts.map(issueOf);
  }
  const watch = await findWatch(ctx, target.issueId);
  return watch ? [{ id: watch.issueId, identifier: watch.identifier }] : [];
}

async function snooze(
  ctx: CompanyContext,
  userId: string,
  targetIds: string[],
  issues: IssueRef[],
  until: Date,
): Promise<void> {
  for (const targetId of targetIds) await saveSnooze(ctx, targetId, until);
  await makeDue(ctx, targetIds, ctx.now());
  if (until <= ctx.now()) return;
  for (const issue of issues) {
    await creditLead(
      ctx,
      userId,
      issue,
      `snoozed it until ${formatUtc(until)}`,
      `snoozed it until ${dateTime(until)}`,
    );
  }
}
