import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { orNull } from "./fields.ts";

const agentSchema = z.object({
  id: z.string(),
  name: z.string(),
  urlKey: z.string().optional(),
  role: z.string(),
  title: orNull(z.string()),
  status: z.string(),
  reportsTo: orNull(z.string()),
  adapterType: z.string(),
  updatedAt: z.string().optional(),
  pauseReason: orNull(z.string()),
  errorReason: orNull(z.string()),
  budgetMonthlyCents: z.number().default(0),
  spentMonthlyCents: z.number().default(0),
  runtimeConfig: orNull(z.object({ heartbeat: z.record(z.string(), z.unknown()).nullish() })),
});
const agentsSchema = z.array(agentSchema);

export type Agent = z.output<typeof agentSchema>;

export function listAgents(paperclip: Paperclip, companyId: string): Promise<readonly Agent[]> {
  return paperclip.getCached(`/companies/${companyId}/agents`, agentsSchema);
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
