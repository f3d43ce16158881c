import { randomUUID } from "node:crypto";
import { plural } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import { unlessUnavailable } from "../../paperclip/error.ts";
import type { Press, Reply } from "../../slack/controls.ts";
import { withTyped } from "../../slack/give-back.ts";
import { issueHeading } from "../../slack/issue-link.ts";
import { dateTime } from "../../slack/text.ts";
import type { IssueValue, Target } from "../../steering/controls.ts";
import {
  issueField,
  issuesOf,
  NO_LONGER_OPEN,
  noteField,
  openWordsForm,
  orderByPress,
  orderKeyOfPress,
  type Pressed,
  type Subject,
  type Wanted,
} from "../../steering/forms.ts";
import type { Assessment } from "../assess.ts";
import { retryForm } from "../controls.ts";
import { readCompanyFacts } from "../facts.ts";
import { canRetry, cappedUntil } from "../ladder.ts";
import { inSlack } from "../messages.ts";
import { TAKE_IT_UP } from "../nudge.ts";
import { wordsOf } from "../reading.ts";
import { requireIssue } from "../reconcile.ts";
import { endSnooze } from "./snooze.ts";

// Retry nudges now, and starts the count afresh.

/** Each starts a run. */
const MOST_AFRESH = 10;

export async function openRetryForm(press: Press<IssueValue>): Promise<Reply | undefined> {
  const { ctx, value } = press;
  const issues = await issuesOf(ctx, value);
  if (issues.length === 0) return NO_LONGER_OPEN;
  const blocks = [issueField(ctx, issues), noteField("A note for the agent", true)];
  return openWordsForm(
    press,
    [value.issueId],
    retryForm.form(ctx.company.id, value, { title: "Retry", submit: "Retry", blocks }),
  );
}

export async function retryIssue(press: Press<IssueValue>): Promise<Reply | undefined> {
  const [issue] = await issuesOf(press.ctx, press.value);
  const { note } = press.answers;
  if (!issue) return withTyped(NO_LONGER_OPEN, note);
  const { obstacle, reply } = await retry(press, issue, note);
  return obstacle ? withTyped(obstacle, note) : reply;
}

/** A retry in a new conversation, for one issue or the first few of a notice. */
export async function retryAfresh(press: Press<Target>): Promise<Reply | undefined> {
  const { ctx } = press;
  const issues = await issuesOf(ctx, press.value);
  if (issues.length === 0) return NO_LONGER_OPEN;
  const wanted: Wanted[] = [];
  const obstacles: string[] = [];
  for (const issue of issues.slice(0, MOST_AFRESH)) {
    const assessment = await unlessUnavailable(assessForRetry(ctx, issue.id));
    const why = assessment && obstacleToRetry(press, assessment);
    const action = { do: "wake", say: TAKE_IT_UP, afresh: true } as const;
    if (why) obstacles.push(notRetried(ctx, issue, why));
    else wanted.push({ issue, kind: "retry", did: "started a fresh conversation", action });
  }
  const reply = wanted.length > 0 ? await orderByPress(press, wanted) : undefined;
  const left = issues.length - MOST_AFRESH;
  const rest =
    left > 0 && `One press covers ${MOST_AFRESH} issues. Press again in a minute for the other ${left}.`;
  return [reply, ...obstacles, rest].filter(Boolean).join("\n") || undefined;
}

export async function retryByName(ctx: CompanyContext, userId: string, identifier: string): Promise<Reply> {
  const assessment = await assessForRetry(ctx, identifier);
  const { obstacle, reply } = await retry(
    { id: randomUUID(), ctx, userId },
    assessment.facts.issue,
    undefined,
    assessment,
  );
  return obstacle ?? reply ?? "That has not gone through. Kiki's DM says why.";
}

/** `obstacle` says why no order was given. While Paperclip cannot be read, the order's own checks have to do. */
export async function retry(
  press: Pressed,
  issue: Subject,
  words?: string,
  known?: Assessment,
): Promise<{ obstacle?: string; reply?: string }> {
  const { ctx, userId } = press;
  const assessment = known ?? (await unlessUnavailable(assessForRetry(ctx, issue.id)));
  const why = assessment && obstacleToRetry(press, assessment);
  if (why) return { obstacle: notRetried(ctx, issue, why) };
  await endSnooze(ctx, userId, issue);
  const action = { do: "wake", say: TAKE_IT_UP } as const;
  return {
    reply: await orderByPress(press, [{ issue, kind: "retry", did: "asked for a retry", words, action }]),
  };
}

async function assessForRetry(ctx: CompanyContext, idOrIdentifier: string): Promise<Assessment> {
  const company = await readCompanyFacts(ctx.paperclip, ctx.company.id);
  return requireIssue(ctx, company, idOrIdentifier, { byPerson: true });
}

function notRetried(ctx: CompanyContext, issue: Subject, why: string): string {
  return `${issueHeading(ctx, issue)}\nNothing was changed. ${why}`;
}

function obstacleToRetry(
  { id, ctx }: Pressed,
  { facts, reading: { move }, count, records }: Assessment,
): string | undefined {
  // After a crash the press is handled again, and finds its own run.
  if (records.orders.some(({ key }) => key === orderKeyOfPress(id, facts.issue.id))) return undefined;
  if (!canRetry(move)) return inSlack(wordsOf(move));
  const capped = cappedUntil(count, ctx.company.reaper);
  return (
    capped &&
    `It has had ${plural(count.today.length, "nudge")} within a day, the most that Kiki sends until ${dateTime(capped)}. *Reply…* wakes the agent now.`
  );
}

/** For after a remedy that leaves the issue without a run. */
export function restartOf(issue: Subject): Wanted {
  const action = { do: "wake", say: "what this issue waited for is settled, so it can go on." } as const;
  return { issue, kind: "reply", action, notDone: "The work was not restarted." };
}
