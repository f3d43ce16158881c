import { HOUR, MINUTE } from "../../src/base/time.ts";
import type { Agent } from "../../src/paperclip/agents.ts";
import type { Firing, Routine } from "../../src/paperclip/routines.ts";
import type { ListedRun } from "../../src/paperclip/runs.ts";
import type { Setting } from "../../src/routines/judge.ts";

/** A Monday. */
export const MIDNIGHT = Date.parse("2026-03-02T00:00:00Z");

/** So many minutes after that. */
export const minute = (minutes: number) => new Date(MIDNIGHT + minutes * MINUTE);

export function agentRow(id: string, more: Partial<Agent> = {}): Agent {
  const nothing = {
    title: null,
    reportsTo: null,
    pauseReason: null,
    errorReason: null,
    orgChainHealth: null,
  };
  const at = minute(0).toISOString();
  return {
    ...{ id, name: id, role: "engineer", status: "idle", adapterType: "claude_local", ...nothing },
    ...{
      budgetMonthlyCents: 0,
      spentMonthlyCents: 0,
      runtimeConfig: null,
      updatedAt: at,
      lastHeartbeatAt: at,
    },
    ...more,
  };
}

export function routineRow(
  id: string,
  cron: string,
  next: Date | null,
  more: Partial<Routine> = {},
): Routine {
  return {
    ...{ id, title: id, status: "active", priority: "medium", projectId: null, assigneeAgentId: "Builder" },
    triggers: [{ kind: "schedule", enabled: true, cronExpression: cron, timezone: "UTC", nextRunAt: next }],
    ...{ updatedAt: minute(0), lastRun: null, ...more },
  };
}

/** With the status of its issue, if it made one. */
export function firingRow(at: Date, status: string | null, more: Partial<Firing> = {}): Firing {
  const id = at.toISOString();
  return {
    ...{
      id,
      status: status ? "issue_created" : "failed",
      triggeredAt: at,
      failureReason: null,
      job: "usual",
    },
    ...{ issue: status ? { id, identifier: "ACM-1", status } : null, ...more },
  };
}

export function runRow(at: Date, status: string, issueId: string | null = null): ListedRun {
  const times = { createdAt: at, startedAt: at, finishedAt: status === "running" ? null : at };
  return { id: at.toISOString(), status, ...times, contextSnapshot: { issueId } } as ListedRun;
}

export function settingAt(now: Date, agents: Agent[], more: Partial<Setting> = {}): Setting {
  const policy = { silentAfter: 30 * MINUTE, hungAfter: HOUR };
  const company = { id: "Acme", projects: [], agents };
  return { company, policy, now, unobserved: [], readings: new Map(), told: new Set(), ...more };
}
