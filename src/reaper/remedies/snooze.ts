import { recordAudit } from "../../../db/audit.ts";
import { runningSnoozes } from "../../../db/reaper/snoozes.ts";
import { UserError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { formatUtc, later } from "../../base/time.ts";
import { readDuration } from "../../config/fields.ts";
import { pickNamed } from "../../config/pick-named.ts";
import type { CompanyContext } from "../../context.ts";
import { listAgents } from "../../paperclip/agents.ts";
import type { Subject } from "../../projects/belonging.ts";
import { input, option, section } from "../../slack/blocks.ts";
import type { Press, Reply } from "../../slack/controls.ts";
import { issueLink } from "../../slack/issue-link.ts";
import { dateTime, inline } from "../../slack/text.ts";
import type { Target } from "../../steering/controls.ts";
import { issuesOf } from "../../steering/forms.ts";
import { recordRemedy } from "../../steering/timeline.ts";
import { snoozeForm } from "../controls.ts";
import { readCompanyFacts } from "../facts.ts";
import { requireIssue } from "../reconcile.ts";
import { type SnoozeTarget, setSnoozes } from "../snoozes.ts";
import { issueTyped } from "../status.ts";
import { agentName } from "../symptoms.ts";
import { betweenSweeps, issuesOfAgent } from "./between-sweeps.ts";

type NamedIssue = { id: string; identifier: string };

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

/** What `/kiki snooze` would act on. */
export async function snoozeSubject(ctx: CompanyContext, args: string): Promise<Subject> {
  const { name } = readSnooze(args);
  const issueId = issueTyped(ctx, name);
  return issueId
    ? { issueId }
    : { agentId: pickNamed("agent", name, await listAgents(ctx.paperclip, ctx.company.id)).id };
}

export function snoozeByName(ctx: CompanyContext, userId: string, args: string): Promise<string> {
  const { name, span } = readSnooze(args);
  return betweenSweeps(ctx, async () => {
    const company = await readCompanyFacts(ctx.paperclip, ctx.company.id);
    const until = later(ctx.now(), span);
    const state = span > 0 ? `is snoozed until ${dateTime(until)}` : "is no longer snoozed";
    const named = issueTyped(ctx, name);
    if (named) {
      const { facts } = await requireIssue(ctx, company, named);
      const { issue } = facts;
      await snooze(ctx, userId, [targetOf(ctx, issue)], [issue], until);
      const ofAgent = (await runningSnoozes(ctx, until)).get(issue.assigneeAgentId ?? "");
      const link = issueLink(ctx, issue.identifier);
      const agent = inline(agentName(facts));
      return ofAgent
        ? `${link} stays snoozed until ${dateTime(ofAgent)}, as all of ${agent}'s issues are. \`/kiki snooze ${agent} off\` ends that.`
        : `${link} ${state}.`;
    }
    const agent = pickNamed("agent", name, company.agents);
    const { all, stalled } = await issuesOfAgent(ctx, agent.id);
    await snooze(
      ctx,
      userId,
      [{ id: agent.id, name: `all of ${inline(agent.name)}'s issues` }],
      stalled,
      until,
    );
    const detail =
      span > 0 ? `Snoozed ${agent.name} until ${formatUtc(until)}.` : `Ended the snooze of ${agent.name}.`;
    await recordAudit(ctx, { actor: userId, action: "reaper.snoozed", detail });
    const longer = await runningSnoozes(ctx, until);
    const own = all.filter(({ id }) => longer.has(id)).length;
    return own > 0
      ? `${inline(agent.name)} ${state}. ${plural(own, "issue of its has a snooze", "issues of its have snoozes")} that will last longer.`
      : `${inline(agent.name)} ${state}, with all its issues.`;
  });
}

export async function openSnoozeForm({ ctx, value, openForm }: Press<Target>): Promise<undefined> {
  const options = CHOICES.map((choice) => option(choice, choice));
  const blocks = [
    section(
      "Until the snooze ends, Kiki sends no nudge, DM or warning about this. If it is still stalled then, you hear again.",
    ),
    input("span", "For how long?", { type: "radio_buttons", options }),
  ];
  await openForm(snoozeForm.form(ctx.company.id, value, { title: "Snooze", submit: "Snooze", blocks }));
}

/** Needs nothing of Paperclip, so it works while that is down. */
export async function snoozeTarget({ ctx, userId, value, answers }: Press<Target>): Promise<Reply> {
  const span = readDuration(answers.span ?? "");
  if (!span) throw new UserError("No length was chosen, so nothing was snoozed.");
  return betweenSweeps(ctx, async () => {
    const issues = await issuesOf(ctx, value);
    const [first, another] = issues;
    if (!first) return "That is no longer stalled, so nothing was snoozed.";
    const until = later(ctx.now(), span);
    await snooze(
      ctx,
      userId,
      issues.map((issue) => targetOf(ctx, issue)),
      issues,
      until,
    );
    const what = another ? `${plural(issues.length, "issue")} are` : `${issueLink(ctx, first.identifier)} is`;
    return `${what} snoozed until ${dateTime(until)}.`;
  });
}

function targetOf(ctx: CompanyContext, { id, identifier }: NamedIssue): SnoozeTarget {
  return { id, name: issueLink(ctx, identifier) };
}

/** A person who retries an issue no longer wants it left alone. */
export function endSnooze(ctx: CompanyContext, userId: string, issue: NamedIssue): Promise<void> {
  return setSnoozes(ctx, userId, [targetOf(ctx, issue)], ctx.now());
}

async function snooze(
  ctx: CompanyContext,
  userId: string,
  targets: SnoozeTarget[],
  issues: NamedIssue[],
  until: Date,
): Promise<void> {
  await setSnoozes(ctx, userId, targets, until);
  if (until > ctx.now()) for (const issue of issues) await recordRemedy(ctx, userId, issue, "snoozed it");
}
