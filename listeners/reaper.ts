import { reportCommand } from "../src/overview/report.ts";
import { statusWithCard } from "../src/proposals/overview.ts";
import * as controls from "../src/reaper/controls.ts";
import { releaseNudges } from "../src/reaper/nudge-limit.ts";
import { pauseReaper, resumeReaper } from "../src/reaper/pause.ts";
import * as blockers from "../src/reaper/remedies/blockers.ts";
import { openRetryForm, retryByName, retryIssue } from "../src/reaper/remedies/retry.ts";
import { retryAll } from "../src/reaper/remedies/retry-all.ts";
import * as runs from "../src/reaper/remedies/runs.ts";
import { openSnoozeForm, snoozeByName, snoozeTarget } from "../src/reaper/remedies/snooze.ts";
import {
  issueNamed,
  issueTyped,
  statusOfAgent,
  statusOfCompany,
  statusOfIssue,
} from "../src/reaper/status.ts";
import type { Router } from "./router.ts";

export function listenForReaper(on: Router): void {
  on.command({
    name: "status",
    takes: "[ISSUE|AGENT]",
    summary: "What is stalled, waiting, moving and set aside, or the next move of one issue or agent.",
    access: "read",
    run({ ctx, userId, args }) {
      const issue = issueTyped(ctx, args);
      if (issue) return statusWithCard(ctx, issue, () => statusOfIssue(ctx, userId, issue));
      return args ? statusOfAgent(ctx, userId, args) : statusOfCompany(ctx);
    },
  });
  on.command(reportCommand);
  on.command({
    name: "retry",
    takes: "ISSUE",
    summary: "Nudge its agent now, and start the count afresh.",
    access: "change",
    run: ({ ctx, userId, args }) => retryByName(ctx, userId, issueNamed(ctx, args, "retry")),
  });
  on.command({
    name: "snooze",
    takes: "ISSUE|AGENT DURATION",
    summary: "Leave an issue, or all of an agent's, alone for a time. `off` ends it.",
    access: "change",
    run: ({ ctx, userId, args }) => snoozeByName(ctx, userId, args),
  });
  on.command({
    name: "pause",
    takes: "[DURATION]",
    summary: "Stop all nudges, new stall messages and warnings.",
    access: "change",
    run: ({ ctx, userId, args }) => pauseReaper(ctx, userId, args),
  });
  on.command({
    name: "resume",
    summary: "End the pause.",
    access: "change",
    run: ({ ctx, userId }) => resumeReaper(ctx, userId),
  });

  on.control(controls.retryButton, retryIssue);
  on.control(controls.retryNoteButton, openRetryForm);
  on.control(controls.retryForm, retryIssue);
  on.control(controls.retryAllButton, retryAll);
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
  on.control(controls.snoozeButton, openSnoozeForm);
  on.control(controls.snoozeForm, snoozeTarget);
}
