import { reportCommand } from "../src/overview/report-command.ts";
import { statusWithCard } from "../src/proposals/overview.ts";
import { openReassignForm, reassignIssue } from "../src/reaper/actions/reassign.ts";
import { resumePausedAgent } from "../src/reaper/actions/resume.ts";
import { retryIncident, retryIssue } from "../src/reaper/actions/retry.ts";
import { openSnoozeForm, snoozeByName, snoozeTarget } from "../src/reaper/actions/snooze.ts";
import { stopAndRetry } from "../src/reaper/actions/stop.ts";
import { openVouchForm, vouchForRun } from "../src/reaper/actions/vouch.ts";
import * as controls from "../src/reaper/controls.ts";
import { pauseReaper, resumeReaper } from "../src/reaper/pause.ts";
import { issueNamed, statusOfCompany, statusOfIssue } from "../src/reaper/status.ts";
import type { Router } from "./router.ts";

export function listenForReaper(on: Router): void {
  on.command({
    name: "status",
    takes: "[ISSUE]",
    summary: "What is stalled and what waits on you, or one issue's timeline and Kiki's next step.",
    access: "read",
    run: ({ ctx, args }) =>
      args
        ? statusWithCard(ctx, issueNamed(ctx, args, "status"), () => statusOfIssue(ctx, args))
        : statusOfCompany(ctx),
  });
  on.command(reportCommand);
  on.command({
    name: "retry",
    takes: "ISSUE",
    summary: "Nudge its agent now, and start the count afresh.",
    access: "change",
    run: ({ ctx, userId, args }) => retryIssue(ctx, userId, issueNamed(ctx, args, "retry")),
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
    summary: "Stop all nudges, escalations and warnings.",
    access: "change",
    run: ({ ctx, userId, args }) => pauseReaper(ctx, userId, args),
  });
  on.command({
    name: "resume",
    summary: "End the pause.",
    access: "change",
    run: ({ ctx, userId }) => resumeReaper(ctx, userId),
  });

  on.control(controls.retryButton, ({ ctx, userId, value }) => retryIssue(ctx, userId, value.issueId));
  on.control(controls.retryAllButton, ({ ctx, userId, value }) => retryIncident(ctx, userId, value.incident));
  on.control(controls.stopButton, ({ ctx, userId, value }) => stopAndRetry(ctx, userId, value));
  on.control(controls.resumeButton, ({ ctx, userId, value }) =>
    resumePausedAgent(ctx, userId, value.agentId),
  );
  on.control(controls.reassignButton, openReassignForm);
  on.control(controls.reassignForm, reassignIssue);
  on.control(controls.snoozeButton, openSnoozeForm);
  on.control(controls.snoozeForm, snoozeTarget);
  on.control(controls.vouchButton, openVouchForm);
  on.control(controls.vouchForm, vouchForRun);
}
