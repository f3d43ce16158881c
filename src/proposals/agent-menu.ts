import { isDeepStrictEqual } from "node:util";
import type * as types from "@slack/types";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import type { CompanyContext } from "../context.ts";
import { agentOptions, agentsFor, rankAgents } from "../steering/agents.ts";

// Each poll stores the agents that a card can offer, so that showing one asks Paperclip nothing.

const STATE = "proposals.agents";
/** More would take the room that a card needs for its text. */
const ON_A_CARD = 15;

const menuSchema = z.object({
  agents: z.array(
    z.object({ id: z.string(), label: z.string(), projectIds: z.array(z.string()).default([]) }),
  ),
  hasMore: z.boolean(),
});

export async function readAgentMenu(
  ctx: CompanyContext,
  projectId: string | null,
): Promise<{ options: types.PlainTextOption[]; hasMore: boolean } | undefined> {
  const menu = await readState(ctx, STATE, menuSchema);
  return (
    menu && {
      options: agentOptions(agentsFor(menu.agents, projectId).slice(0, ON_A_CARD)),
      hasMore: menu.hasMore,
    }
  );
}

/** Returns whether it has changed. */
export async function storeAgentMenu(ctx: CompanyContext): Promise<boolean> {
  const ranked = await rankAgents(ctx);
  const agents = ranked.filter(({ projectIds }, index) => index < ON_A_CARD || projectIds.length > 0);
  const menu = menuSchema.parse({ agents, hasMore: ranked.length > ON_A_CARD });
  if (isDeepStrictEqual(menu, await readState(ctx, STATE, menuSchema))) return false;
  await writeState(ctx, STATE, menu);
  return true;
}
