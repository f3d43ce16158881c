import type * as types from "@slack/types";
import { refusedAgents } from "../../db/reaper/watches.ts";
import { oneLine, plural } from "../base/text.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { type Agent, listAgents, unavailability } from "../paperclip/agents.ts";
import { listProjects } from "../paperclip/companies.ts";
import { option } from "../slack/blocks.ts";

// Whom a person can give work to, the likeliest first.

const LEADING_ROLES = ["ceo", "cto", "cmo", "cfo", "pm"];
const SUPPORTING_ROLES = ["qa", "designer", "researcher"];

export interface Candidate {
  id: string;
  name: string;
  label: string;
  /** The projects whose own agent it is. */
  projectIds: string[];
}

/** Those that can run: who builds comes before who leads or proposes, and then the least busy first. */
export async function rankAgents(ctx: CompanyContext): Promise<Candidate[]> {
  const { paperclip, company } = ctx;
  const [agents, projects] = await Promise.all([
    listAgents(paperclip, company.id),
    listProjects(paperclip, company.id),
  ]);
  const refused = await refusedAgents(ctx);
  const loads = new Map<string | null, number>();
  for (const { assigneeAgentId: id } of (await readBoard(ctx)).issues())
    loads.set(id, (loads.get(id) ?? 0) + 1);
  return agents
    .filter((agent) => !unavailability(agent))
    .map((agent) => {
      const isFailing = agent.status === "error" || refused.includes(agent.id);
      return {
        ...agent,
        isFailing,
        rank: isFailing ? 3 : rankOf(ctx, agent),
        load: loads.get(agent.id) ?? 0,
      };
    })
    .sort(
      (a, b) => a.rank - b.rank || a.load - b.load || a.name.localeCompare(b.name, "en", { numeric: true }),
    )
    .map(({ id, name, load, isFailing }) => ({
      id,
      name: oneLine(name, 80),
      label: `${oneLine(name, 35)} · ${plural(load, "open issue")}${isFailing ? ", last run failed" : ""}`,
      projectIds: projects.filter(({ leadAgentId }) => leadAgentId === id).map((project) => project.id),
    }));
}

function rankOf({ company }: CompanyContext, { id, role }: Agent): number {
  if (LEADING_ROLES.includes(role) || company.proposals.fromAgentIds.includes(id)) return 2;
  return SUPPORTING_ROLES.includes(role) ? 1 : 0;
}

/** The project's own agent comes first. */
export function agentsFor<Ranked extends Pick<Candidate, "projectIds">>(
  ranked: Ranked[],
  projectId: string | null | undefined,
): Ranked[] {
  const isOwn = ({ projectIds }: Ranked): number => Number(projectIds.includes(projectId ?? ""));
  return ranked.toSorted((a, b) => isOwn(b) - isOwn(a));
}

export function agentOptions(agents: Pick<Candidate, "id" | "label">[]): types.PlainTextOption[] {
  return agents.map(({ id, label }) => option(label, id));
}
