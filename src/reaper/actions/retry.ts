import { openAlerts } from "../../../db/reaper/alerts.ts";
import { attemptsOn } from "../../../db/reaper/attempts.ts";
import { saveSnooze } from "../../../db/reaper/snoozes.ts";
import { updateWatch } from "../../../db/reaper/watches.ts";
import { plural } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import { section } from "../../slack/blocks.ts";
import type { Reply } from "../../slack/controls.ts";
import { dateTime, inline } from "../../slack/text.ts";
import type { Board } from "../facts.ts";
import { makeAttempt } from "../ladder/attempt.ts";
import { nextAttemptNumber } from "../ladder/count.ts";
import { cappedUntil, isNudgeable } from "../ladder/next-step.ts";
import { issueHeading } from "../messages/issue.ts";
import { stateButtons } from "../messages/issue-status.ts";
import { record, tend } from "../tend.ts";
import { act, creditLead, describeResult, issueOf, pauseCaveat, requireIssue } from "./act.ts";

export function retryIssue(ctx: CompanyContext, userId: string, issue: string): Promise<Reply> {
  return act(ctx, (board) => retry(ctx, board, userId, issue));
}

/** Starts the count afresh with a nudge, if a nudge is what the issue needs. `preface` is what came before. */
export async function retry(
  ctx: CompanyContext,
  board: Board,
  userId: string,
  issue: string,
  preface = "",
): Promise<Reply> {
  let assessment = await requireIssue(ctx, board, issue, true);
  const { id } = assessment.facts.issue;
  if (assessment.memory.snoozedUntil && assessment.memory.snoozedUntil > ctx.now()) {
    await saveSnooze(ctx, id, ctx.now());
    assessment = await requireIssue(ctx, board, id, true);
  }
  const { diagnosis, step, count, finding, facts } = assessment;
  const heading = `${issueHeading(ctx, finding)}\n${preface}`;

  if (step.kind === "nudge") {
    await creditLead(ctx, userId, facts.issue, "asked for a retry");
    // Saved first, so that the next sweep makes the attempt if Paperclip cannot be reached now.
    await record(ctx, assessment);
    const result = await makeAttempt(ctx, assessment, { kind: "retry", by: userId });
    if (result.kind === "refused") await tend(ctx, board, id);
    return heading + describeResult(result, finding.agentName);
  }

  const capped = isNudgeable(diagnosis) && cappedUntil(count, ctx.company.reaper);
  const why = capped
    ? `It has had ${plural(count.today.length, "nudge")} within a day, the most that Kiki sends, and can have the next ${dateTime(capped)}. A comment of your own in Paperclip wakes the agent now.`
    : inline(diagnosis.evidence, 700);
  // Paperclip will let a run start in a moment, and the sweep then asks for one.
  const willRetry = diagnosis.kind === "quiet";
  if (willRetry) await record(ctx, assessment);
  const current = willRetry ? assessment : await tend(ctx, board, id);
  const text = `${heading}${willRetry ? "Kiki will retry as soon as it can." : "Not retried."} ${why}`;
  return { text, blocks: [section(text), ...(current ? stateButtons(ctx, current) : [])] };
}

/** The sweep sends these, under its brakes, and re-reads each first. */
export function retryIncident(ctx: CompanyContext, userId: string, incident: string): Promise<Reply> {
  return act(ctx, async () => {
    const alerts = (await openAlerts(ctx)).filter(
      (alert) => alert.incident === incident && alert.view.remedies.includes("retry"),
    );
    for (const alert of alerts) {
      const { issueId } = alert;
      await updateWatch(ctx, issueId, {
        retryAs: nextAttemptNumber(await attemptsOn(ctx, issueId)),
        dueAt: ctx.now(),
      });
      await creditLead(ctx, userId, issueOf(alert), "asked for a retry");
    }
    if (alerts.length === 0) return "Nothing in that message is left to retry.";
    return `Kiki will retry ${plural(alerts.length, "issue")}: one per agent in each sweep, and at most ${ctx.company.reaper.maxNudgesPerHour} an hour.${await pauseCaveat(ctx)}`;
  });
}
