import { listDeliveries, updateDeliveries } from "../../../db/directives/deliveries.ts";
import { fingerprint } from "../../base/fingerprint.ts";
import type { CompanyContext } from "../../context.ts";
import { listAgents } from "../../paperclip/agents.ts";
import { currentProfile } from "../profile/versions.ts";
import { listRules } from "../rules/rule.ts";
import { directivesAmong } from "../text/for-agents.ts";
import { checkAgent } from "./check-agent.ts";
import { dueChecks } from "./due.ts";
import { isNamedExternal } from "./inspect.ts";
import { reviewNotices } from "./notices.ts";

/** Held by whoever writes instructions for the company. */
export function instructionsLock({ company }: CompanyContext): string {
  return `instructions:${company.id}`;
}

/** One turn of the poll. With no profile it asks Paperclip nothing, and leaves every file as it is. */
export async function deliverDirectives(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  await ctx.locks.ifFree(instructionsLock(ctx), async () => {
    const { version, profile } = await currentProfile(ctx);
    const rules = await listRules(ctx, "adopted");
    if (profile.withdrawn || (version === 0 && rules.length === 0)) return;

    // The slower jobs log an outage. At this pace it would drown the log.
    const agents = await listAgents(ctx.paperclip, ctx.company.id).catch((err) =>
      ctx.log.debug({ err }, "Agents could not be listed"),
    );
    if (!agents) return;
    const deliveries = new Map((await listDeliveries(ctx)).map((row) => [row.agentId, row]));
    const directivesOf = directivesAmong(agents, profile.entries, rules);
    const candidates = agents.map((agent) => {
      const wanted = directivesOf(agent).text;
      const wantedHash = fingerprint([wanted, isNamedExternal(ctx, agent.id)]);
      return { agent, wanted, wantedHash, delivery: deliveries.get(agent.id) };
    });

    // An agent that has left gives up its file, which a successor may share.
    const present = new Set(agents.map(({ id }) => id));
    const gone = [...deliveries.values()].filter(
      ({ agentId, status }) => !present.has(agentId) && status !== "agent_gone",
    );
    if (gone.length > 0) {
      await updateDeliveries(
        ctx,
        gone.map(({ agentId }) => agentId),
        { status: "agent_gone" },
      );
    }

    for (const check of dueChecks(candidates, ctx.now())) {
      signal?.throwIfAborted();
      await checkAgent(ctx, check);
    }
    await reviewNotices(ctx, agents);
  });
}
