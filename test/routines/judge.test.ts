import { expect, it } from "vitest";
import type { Agent } from "../../src/paperclip/agents.ts";
import type { Routine } from "../../src/paperclip/routines.ts";
import type { FailedRun } from "../../src/paperclip/run-output.ts";
import type { ListedRun } from "../../src/paperclip/runs.ts";
import { areAlike } from "../../src/requests/firings.ts";
import { judgeRoutine, type Setting } from "../../src/routines/judge.ts";
import { slotAfter } from "../../src/routines/slots.ts";
import { judgeTimer } from "../../src/routines/timers.ts";
import { agentRow, firingRow, minute, routineRow, runRow, settingAt } from "./rows.ts";

it.each([
  ["0 9 * * *", "UTC", "2026-03-02T09:00"],
  ["0 9 * * *", "Europe/Berlin", "2026-03-02T08:00"],
  ["0 9 * * 6", "UTC", "2026-03-07T09:00"],
  // Both must fit: the first Friday of a month, and Friday the 13th.
  ["0 9 1-7 * 5", "UTC", "2026-03-06T09:00"],
  ["* * 13 4-12 5", "UTC", "2026-11-13T00:00"],
  ["5/20 * * * *", "UTC", "2026-03-02T00:05"],
  ["no cron", "UTC", "2026-03-02T01:39"],
])("the slot of %s in %s", (cron, timezone, slot) => {
  const routine = routineRow("Backup", cron, minute(99));
  for (const trigger of routine.triggers) trigger.timezone = timezone;
  expect(slotAfter(routine, minute(0))?.toISOString()).toContain(slot);
});

const fired = (...firing: Parameters<typeof firingRow>) => ({
  lastRun: firingRow(...firing),
  updatedAt: firing[0],
});
const skipped = (failureReason: string) => fired(minute(60), null, { status: "skipped", failureReason });

it.each<[string, number, Partial<Routine>, string, Partial<Setting>?]>([
  ["its slot has only just come", 62, {}, "on"],
  ["its slot left no trace", 63, {}, "missed"],
  [
    "Paperclip or Kiki was down until just now",
    90,
    {},
    "on",
    { unobserved: [{ from: minute(50), to: minute(89) }] },
  ],
  ["it was resumed after its slot", 90, { updatedAt: minute(89) }, "on"],
  ["it is paused", 90, { status: "paused" }, "off"],
  ["it has no trigger", 90, { triggers: [] }, "on"],
  ["its firing is at work", 90, fired(minute(60), "in_progress"), "on"],
  [
    "its firing blocked itself, which is a request",
    90,
    fired(minute(60), "blocked", { status: "failed" }),
    "on",
  ],
  ["a person cancelled its firing", 90, fired(minute(60), "cancelled", { status: "failed" }), "on"],
  ["its firing made no issue", 60, fired(minute(60), null), "refused"],
  ["a webhook's firing made no issue", 60, { ...fired(minute(60), null), triggers: [] }, "refused"],
  ["it skipped a quiet day", 90, skipped("no_external_activity"), "on"],
  ["it skipped while its project was paused", 90, skipped("paused"), "on"],
  ["it skipped for a reason of Paperclip's own", 90, skipped("worktree_execution_cutoff"), "refused"],
  ["its agent is gone before the slot", 10, { assigneeAgentId: "Gone" }, "doomed"],
  ["Paperclip has no next time for it", 10, routineRow("Backup", "0 * * * *", null), "never"],
])("an hourly routine, when %s", (_, minutes, more, expected, given) => {
  const routine = routineRow("Backup", "0 * * * *", minute(120), more);
  const setting = settingAt(minute(minutes), [agentRow("Builder")], given);
  const verdict = judgeRoutine({ routine, firings: [], wasGivenUp: false }, setting);
  expect(verdict.is === "failing" ? verdict.failure.kind : verdict.is).toBe(expected);
});

const failed = (...minutes: number[]) => minutes.map((at) => runRow(minute(at), "failed"));
const timer = (more = {}) => ({
  runtimeConfig: { heartbeat: { enabled: true, intervalSec: 7200, ...more } },
});
const paused = (pauseReason: string) => ({ status: "paused", pauseReason });

it.each<[string, number, ListedRun[], FailedRun["faults"], Partial<Agent>, string | undefined]>([
  ["its last run worked", 100, [runRow(minute(0), "succeeded"), ...failed(-1, -2, -3)], [], {}, undefined],
  ["it crashed once, just now", 5, failed(0), ["crash"], {}, undefined],
  ["it crashed once, and nothing has worked since", 31, failed(0), ["crash"], {}, "crashing"],
  ["it crashed three times", 1, failed(0, -1, -2), ["crash"], {}, "crashing"],
  ["it was refused twice", 1, failed(0, -1), ["login"], {}, "login"],
  ["its provider is busy", 20, failed(0, -1, -2, -3), ["overload"], {}, undefined],
  ["its provider stays busy", 60, failed(0, -1), ["overload"], {}, "outage"],
  ["its runs for an issue fail", 60, [runRow(minute(0), "failed", "issue")], ["crash"], {}, undefined],
  ["its beat is overdue", 124, [runRow(minute(0), "succeeded")], [], {}, "silent"],
  ["its beat made no run", 10, [runRow(minute(-120), "succeeded")], [], {}, "silent"],
  ["the end of its run was noted late", 10, [runRow(minute(-1), "succeeded")], [], {}, undefined],
  ["its beat joined a live run", 10, [runRow(minute(-120), "running")], [], {}, undefined],
  ["it skips idle beats", 10, [], [], timer({ skipTimerWhenNoActionableWork: true }), undefined],
  ["a person paused it", 500, failed(0), ["crash"], paused("manual"), undefined],
  ["its budget paused it, which is a request", 500, [], [], paused("budget"), undefined],
  ["an import left it paused", 500, [], [], paused("import"), "agent_unavailable"],
])("a timer, when %s", (_, minutes, runs, faults, more, cause) => {
  const agent = agentRow("Scout", { ...timer(), ...more });
  const ending =
    faults.length > 0 ? ({ runId: "", kind: "failed", code: "", faults, error: "No" } as const) : undefined;
  expect(
    judgeTimer({ agent, runs, ending, isCapped: false }, settingAt(minute(minutes), [agent]))?.cause,
  ).toBe(cause);
});

it.each([
  [
    "The CRM token expired at 09:00, so I cannot sync.",
    "Cannot sync: the token for the CRM has expired.",
    true,
  ],
  ["The CRM token expired, so I cannot sync.", "Two customers share one address. Which should stay?", false],
  ["EU or US?", "Shall I refund the customer?", false],
  ["EU or US?", "EU or US?", true],
])("“%s” and “%s” are alike: %s", (a, b, expected) => {
  expect(areAlike(a, b)).toBe(expected);
});
