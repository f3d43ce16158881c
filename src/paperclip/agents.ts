import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { ifReadable, orNull, type UnreadableRow, unreadableRow } from "./fields.ts";

const agentSchema = z.object({
  id: z.string(),
  name: z.string(),
  urlKey: z.string().optional().catch(undefined),
  role: z.string().catch("general"),
  title: ifReadable(z.string()),
  status: z.string(),
  reportsTo: orNull(z.string()),
  adapterType: z.string(),
  updatedAt: z.string().optional(),
  pauseReason: orNull(z.string()),
  errorReason: ifReadable(z.string()),
  budgetMonthlyCents: z.number().catch(0),
  spentMonthlyCents: z.number().catch(0),
  runtimeConfig: orNull(z.object({ heartbeat: z.record(z.string(), z.unknown()).nullish() })),
});

export type Agent = z.output<typeof agentSchema>;

interface AgentRows {
  agents: readonly Agent[];
  unreadable: readonly UnreadableRow[];
}

const agentRowsSchema = z.array(z.unknown()).transform((rows): AgentRows => {
  const results = rows.map((row) => agentSchema.safeParse(row));
  return {
    agents: results.flatMap(({ data }) => data ?? []),
    unreadable: results.flatMap(({ error }, index) => (error ? unreadableRow(rows[index], error) : [])),
  };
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

export type Unavailability = "paused" | "over_budget" | "terminated" | "unapproved" | "wakes_off";

/** Why no run of this agent would start; undefined if one would. */
export function unavailability(agent: Agent): Unavailability | undefined {
  if (agent.status === "terminated") return "terminated";
  if (agent.status === "pending_approval") return "unapproved";
  if (agent.status === "paused") return agent.pauseReason === "budget" ? "over_budget" : "paused";
  return agent.runtimeConfig?.heartbeat?.wakeOnDemand === false ? "wakes_off" : undefined;
}
