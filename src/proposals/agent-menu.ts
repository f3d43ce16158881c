import { isDeepStrictEqual } from "node:util";
import type * as types from "@slack/types";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { oneLine, plural } from "../base/text.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { type Agent, listAgents, unavailability } from "../paperclip/agents.ts";
import { option } from "../slack/blocks.ts";

// The agents to whom a proposal can be given. Each poll stores the first few, so that showing a card
// asks Paperclip nothing.

const STATE = "proposals.agents";
/** More would take the room that a card needs for its text. */
const ON_A_CARD = 15;
const LEADING_ROLES = ["ceo", "cto", "cmo", "cfo", "pm"];
const SUPPORTING_ROLES = ["qa", "designer", "researcher"];

const menuSchema = z.object({
  agents: z.array(z.object({ id: z.string(), label: z.string() })),
  hasMore: z.boolean(),
});

type Candidate = z.output<typeof menuSchema>["agents"][number];

/** Those that can run: who builds comes before who leads or proposes, and then the least busy first. */
export async function rankAgents(ctx: CompanyContext): Promise<Candidate[]> {
  const agents = await listAgents(ctx.paperclip, ctx.company.id);
  const loads = new Map<string | null, number>();
  for (const { assigneeAgentId: id } of (await readBoard(ctx)).issues())
    loads.set(id, (loads.get(id) ?? 0) + 1);
  return agents
    .filter((agent) => !unavailability(agent))
    .map((agent) => ({ ...agent, rank: rankOf(ctx, agent), load: loads.get(agent.id) ?? 0 }))
    .sort(
      (a, b) => a.rank - b.rank || a.load - b.load || a.name.localeCompare(b.name, "en", { numeric: true }),
    )
    .map(({ id, name, load, status }) => ({
      id,
      label: `${oneLine(name, 35)} · ${plural(load, "open issue")}${status === "error" ? ", last run failed" : ""}`,
    }));
}

function rankOf({ company }: CompanyContext, { id, role, status }: Agent): number {
  if (status === "error") return 3;
  if (LEADING_ROLES.includes(role) || company.proposals.fromAgentIds.includes(id)) return 2;
  return SUPPORTING_ROLES.includes(role) ? 1 : 0;
}

export function agentOptions(agents: Candidate[]): types.PlainTextOption[] {
  return agents.map(({ id, label }) => option(label, id));
}

export async function readAgentMenu(
  ctx: CompanyContext,
): Promise<{ options: types.PlainTextOption[]; hasMore: boolean } | undefined> {
  const menu = await readState(ctx, STATE, menuSchema);
  return menu && { options: agentOptions(menu.agents), hasMore: menu.hasMore };
}

/** Returns whether it has changed. */
export async function storeAgentMenu(ctx: CompanyContext): Promise<boolean> {
  const agents = await rankAgents(ctx);
  const menu = { agents: agents.slice(0, ON_A_CARD), hasMore: agents.length > ON_A_CARD };
  if (isDeepStrictEqual(menu, await readState(ctx, STATE, menuSchema))) return false;
  await writeState(ctx, STATE, menu);
  return true;
}
