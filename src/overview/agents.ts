import { listDeliveries } from "../../db/directives/deliveries.ts";
import type { CompanyContext } from "../context.ts";
import { isProblem } from "../directives/delivery/problems.ts";
import { type Agent, listAgents, type Unavailability, unavailability } from "../paperclip/agents.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { readAccount } from "../reaper/account.ts";
import { type Block, header, section, sections } from "../slack/blocks.ts";
import { inline } from "../slack/text.ts";

const MOST_AGENTS = 200;

const STATES: Record<Unavailability, string> = {
  paused: "paused",
  over_budget: "over budget",
  terminated: "terminated",
  unapproved: "not approved yet",
  no_manager: "has no manager",
  wakes_off: "wakes are off",
};

/** Those in trouble come first. */
export async function agentBlocks(ctx: CompanyContext): Promise<Block[]> {
  const agents = await listAgents(ctx.paperclip, ctx.company.id).catch((error) => {
    if (!(error instanceof PaperclipError)) throw error;
  });
  if (!agents) return [header("Agents"), section("Paperclip did not answer, so their state is not known.")];
  const { entries } = await readAccount(ctx);
  const undelivered = new Set(
    (await listDeliveries(ctx)).filter(({ status }) => isProblem(status)).map(({ agentId }) => agentId),
  );
  const lines = agents
    .map((agent) => {
      const own = entries.filter(({ issue }) => issue.assigneeAgentId === agent.id);
      const open = own.length;
      const stalled = own.filter(({ standing }) => standing === "stalled").length;
      const waiting = own.filter(({ standing }) => standing === "waiting").length;
      const inTrouble = stalled > 0 || agent.status === "error" || undelivered.has(agent.id);
      const facts = [
        `${markOf(agent, inTrouble)} *${inline(agent.name, 60)}*`,
        stateOf(agent),
        open > 0 && `${open} open`,
        stalled > 0 && `${stalled} stalled`,
        waiting > 0 && `${waiting} waiting on you`,
        undelivered.has(agent.id) && "directives not written",
      ];
      return { name: agent.name, inTrouble, line: facts.filter(Boolean).join(" · ") };
    })
    .sort(
      (a, b) =>
        Number(b.inTrouble) - Number(a.inTrouble) || a.name.localeCompare(b.name, "en", { numeric: true }),
    )
    .map(({ line }) => line);
  const rest = lines.length > MOST_AGENTS ? [`And ${lines.length - MOST_AGENTS} more.`] : [];
  return [
    header("Agents"),
    ...sections(lines.length > 0 ? [...lines.slice(0, MOST_AGENTS), ...rest] : ["None yet."]),
  ];
}

function stateOf(agent: Agent): string {
  const why = unavailability(agent);
  if (why) return STATES[why];
  if (agent.status === "running") return "running";
  return agent.status === "error" ? "last run failed" : "idle";
}

function markOf(agent: Agent, inTrouble: boolean): string {
  if (inTrouble) return ":red_circle:";
  return unavailability(agent) ? ":white_circle:" : ":large_green_circle:";
}
