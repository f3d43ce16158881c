import type { CompanyContext } from "../src/context.ts";
import { spendIfQuick } from "../src/overview/dashboard.ts";
import { findCommand, showIssueButton } from "../src/overview/find.ts";
import { reportCommand } from "../src/overview/report.ts";
import { statusWithCard } from "../src/proposals/overview.ts";
import * as controls from "../src/reaper/controls.ts";
import { releaseNudges } from "../src/reaper/nudge-limit.ts";
import { pauseAllAgents, pauseCommand, resumeAllAgents, resumeCommand } from "../src/reaper/pause-all.ts";
import * as blockers from "../src/reaper/remedies/blockers.ts";
import { openRetryForm, retryAfresh, retryByName, retryIssue } from "../src/reaper/remedies/retry.ts";
import { retryAll } from "../src/reaper/remedies/retry-all.ts";
import * as runs from "../src/reaper/remedies/runs.ts";
import { openSnoozeForm, snoozeByName, snoozeSubject, snoozeTarget } from "../src/reaper/remedies/snooze.ts";
import {
  issueNamed,
  issueTyped,
  statusOfCompany,
  statusOfIssue,
  statusOfNamed,
} from "../src/reaper/status.ts";
import { routineLines } from "../src/routines/list.ts";
import { seenBy } from "../src/slack/access.ts";
import type { Reply } from "../src/slack/controls.ts";
import type { Router } from "./router.ts";

function showIssue(ctx: CompanyContext, userId: string, issue: string): Promise<Reply> {
  return statusWithCard(ctx, issue, () => statusOfIssue(ctx, userId, issue));
}

export function listenForReaper(on: Router): void {
  on.command({
    name: "status",
    takes: "[ISSUE|AGENT|PROJECT]",
    summary: "Where the work stands: all of it, or of one issue, agent or project.",
    access: "read",
    shows: "this channel",
    about: (ctx, args) => ({ issueId: issueTyped(ctx, args) }),
    async run({ ctx, userId, args }) {
      const issue = issueTyped(ctx, args);
      if (issue) return showIssue(ctx, userId, issue);
      if (args) return statusOfNamed(await seenBy(ctx, userId), userId, args);
      const [status, spend] = await Promise.all([statusOfCompany(ctx), spendIfQuick(ctx)]);
      return [status, ...(await routineLines(ctx)), ...spend].join("\n");
    },
  });
  on.command(findCommand);
  on.control(showIssueButton, ({ ctx, userId, value }) => showIssue(ctx, userId, value.issueId));
  on.command(reportCommand);
  on.command({
    name: "retry",
    takes: "ISSUE",
    summary: "Ask its agent to go on, now.",
    access: "change",
    about: (ctx, args) => ({ issueId: issueTyped(ctx, args) }),
    run: ({ ctx, userId, args }) => retryByName(ctx, userId, issueNamed(ctx, args, "retry")),
  });
  on.command({
    name: "snooze",
    takes: "ISSUE|AGENT DURATION",
    summary: "Have Kiki leave an issue, or all of an agent's, alone for a time. `off` ends that.",
    access: "change",
    about: snoozeSubject,
    run: ({ ctx, userId, args }) => snoozeByName(ctx, userId, args),
  });
  on.command({
    name: "pause",
    takes: "[DURATION]",
    summary:
      "Kiki stops restarting stalled work and telling you of it. The agents keep running, unless you pause them too.",
    access: "change",
    run: ({ ctx, userId, args }) => pauseCommand(ctx, userId, args),
  });
  on.command({
    name: "resume",
    summary: "End Kiki's pause.",
    access: "change",
    run: ({ ctx, userId }) => resumeCommand(ctx, userId),
  });

  on.control(controls.retryButton, retryIssue);
  on.control(controls.retryNoteButton, openRetryForm);
  on.control(controls.retryForm, retryIssue);
  on.control(controls.retryAllButton, retryAll);
  on.control(controls.freshButton, retryAfresh);
  on.control(controls.releaseButton, releaseNudges);
  on.control(controls.removeBlockerButton, blockers.removeBlocker);
  on.control(controls.startBlockerButton, blockers.openStartForm);
  on.control(controls.startBlockerForm, blockers.startBlocker);
  on.control(controls.putBackButton, blockers.putBack);
  on.control(controls.cancelIssueButton, blockers.cancelBlocked);
  on.control(controls.stopButton, runs.stopAndRetry);
  on.control(controls.vouchButton, runs.openVouchForm);
  on.control(controls.vouchForm, runs.vouchForRun);
  on.control(controls.pauseAgentButton, runs.pauseAgent);
  on.control(controls.resumeButton, runs.resumeAgent);
  on.control(controls.pauseAllButton, pauseAllAgents);
  on.control(controls.resumeAllButton, resumeAllAgents);
  on.control(controls.snoozeButton, openSnoozeForm);
  on.control(controls.snoozeForm, snoozeTarget);
}
