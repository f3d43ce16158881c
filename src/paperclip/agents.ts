import { z } from "zod";
import { DAY, later, SECOND } from "../base/time.ts";
import type { Paperclip } from "./client.ts";
import { readCostsByAgent } from "./costs.ts";
import { ifReadable, orNull, sortOutRows, textIfReadable, type UnreadableRow } from "./fields.ts";
import { listLatestRuns } from "./runs.ts";

const agentSchema = z.object({
  id: z.string(),
  name: z.string(),
  urlKey: z.string().optional().catch(undefined),
  role: z.string().catch("general"),
  title: textIfReadable,
  status: z.string(),
  reportsTo: orNull(z.string()),
  adapterType: z.string(),
  updatedAt: z.string().optional(),
  /** When a run last ended or its timer last beat, even if that beat started nothing. */
  lastHeartbeatAt: textIfReadable.optional(),
  pauseReason: orNull(z.string()),
  errorReason: textIfReadable,
  budgetMonthlyCents: z.number().catch(0),
  spentMonthlyCents: z.number().catch(0),
  orgChainHealth: ifReadable(
    z.object({ status: z.string(), firstInvalidAncestor: ifReadable(z.object({ id: z.string() })) }),
  ),
  runtimeConfig: orNull(z.object({ heartbeat: z.record(z.string(), z.unknown()).nullish() })),
});

export type Agent = z.output<typeof agentSchema>;

interface AgentRows {
  agents: readonly Agent[];
  unreadable: readonly UnreadableRow[];
}

const agentRowsSchema = z.array(z.unknown()).transform((rows): AgentRows => {
  const { readable: agents, unreadable } = sortOutRows(rows, agentSchema);
  return { agents, unreadable };
});

export function listAgentRows(paperclip: Paperclip, companyId: string): Promise<AgentRows> {
  return paperclip.getCached(`/companies/${companyId}/agents`, agentRowsSchema);
}

/** An agent that is missing here is terminated, deleted or unreadable: `getAgent` tells which. */
export async function listAgents(paperclip: Paperclip, companyId: string): Promise<readonly Agent[]> {
  return (await listAgentRows(paperclip, companyId)).agents;
}

export function getAgent(paperclip: Paperclip, agentId: string): Promise<Agent> {
  return paperclip.get(`/agents/${encodeURIComponent(agentId)}`, agentSchema);
}

const statusSchema = z.object({ status: z.string() });
const MOST_PAUSES = 3;

/** A pause cancels the agent's runs, and resuming restarts none. Returns its status afterwards. */
export async function switchAgent(
  paperclip: Paperclip,
  agentId: string,
  verb: "pause" | "resume",
): Promise<string> {
  for (let tries = 1; ; tries++) {
    const answer = await paperclip.send("POST", `/agents/${agentId}/${verb}`, {}, statusSchema);
    if (verb === "resume") return answer.status;
    // A run that ends at that moment writes its own status over the pause, before or after the answer.
    const { status } = await getAgent(paperclip, agentId);
    if (status === "paused" || tries === MOST_PAUSES) return status;
  }
}

export type Unavailability =
  "paused" | "over_budget" | "terminated" | "unapproved" | "no_manager" | "wakes_off";

/** Follows an agent's name. */
export const CANNOT_RUN: Record<string, string> = {
  paused: "is paused",
  terminated: "was terminated",
  over_budget: "has spent its budget",
  unapproved: "is a hire that is not approved yet",
  no_manager: "cannot run without a manager",
  wakes_off: "cannot be woken",
  daily_cap: "has reached its daily limit",
};

/** Why no run of this agent would start; undefined if one would. */
export function unavailability(agent: Agent): Unavailability | undefined {
  if (agent.status === "terminated") return "terminated";
  if (agent.status === "pending_approval") return "unapproved";
  if (agent.status === "paused") return agent.pauseReason === "budget" ? "over_budget" : "paused";
  if (agent.orgChainHealth?.status === "invalid_org_chain") return "no_manager";
  const wakes = heartbeatSetting(agent, "wakeOnDemand wakeOnAssignment wakeOnOnDemand wakeOnAutomation");
  return wakes === false ? "wakes_off" : undefined;
}

/** The milliseconds between the runs that its timer starts, if it has one. */
export function timerInterval({ runtimeConfig }: Agent): number | undefined {
  const { enabled, intervalSec } = runtimeConfig?.heartbeat ?? {};
  return enabled === true && Number(intervalSec) > 0 ? Number(intervalSec) * SECOND : undefined;
}

export function skipsIdleRuns(agent: Agent): boolean {
  return (
    heartbeatSetting(agent, "skipTimerWhenNoActionableWork requireActionableTimerWork issueOnlyTimer") ===
    true
  );
}

const settingsSchema = z.object({
  runtimeConfig: orNull(z.looseObject({ heartbeat: z.record(z.string(), z.unknown()).nullish() })),
});

/** Returns the agent afterwards. A PATCH replaces all its run settings, so they are read and sent back whole. */
export async function setSkipsIdleRuns(paperclip: Paperclip, agentId: string): Promise<Agent> {
  const { runtimeConfig } = await paperclip.get(`/agents/${agentId}`, settingsSchema);
  // A key that may not read the settings is shown none, and would erase them.
  if (!runtimeConfig?.heartbeat) return getAgent(paperclip, agentId);
  const heartbeat = { ...runtimeConfig.heartbeat, skipTimerWhenNoActionableWork: true };
  return paperclip.send(
    "PATCH",
    `/agents/${agentId}`,
    { runtimeConfig: { ...runtimeConfig, heartbeat } },
    agentSchema,
  );
}

/** When a daily cap that the agent has reached lets it run again. Paperclip skips its wakes without saying why. */
export async function readDailyCapEnd(
  paperclip: Paperclip,
  companyId: string,
  agent: Agent,
  now: Date,
): Promise<Date | undefined> {
  const cap = (names: string): number => Number.parseInt(String(heartbeatSetting(agent, names)), 10);
  const mostRuns = cap("maxDailyRuns dailyRunLimit dailyRunCap maxRunsPerDay");
  const mostCents = cap("maxDailyCostCents dailyCostCentsLimit dailySpendCentsLimit dailyBudgetCents");
  const midnight = new Date(Number(now) - (Number(now) % DAY));

  if (mostRuns >= 0) {
    // Runs that never started are listed too, and do not count.
    const runs = await listLatestRuns(paperclip, companyId, { agentId: agent.id, limit: 2 * mostRuns + 20 });
    const today = runs.filter(({ startedAt }) => startedAt && startedAt >= midnight);
    if (today.length >= mostRuns) return later(midnight, DAY);
  }
  if (mostCents >= 0) {
    const costs = await readCostsByAgent(paperclip, companyId, midnight);
    const spent = costs.find(({ id }) => id === agent.id)?.cents ?? 0;
    if (spent >= mostCents) return later(midnight, DAY);
  }
  return undefined;
}

/** Paperclip knows a setting by several names, and takes the first that is set. */
function heartbeatSetting({ runtimeConfig }: Agent, names: string): unknown {
  return names
    .split(" ")
    .map((name) => runtimeConfig?.heartbeat?.[name])
    .find((value) => value !== undefined && value !== null);
}
