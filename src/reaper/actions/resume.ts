import { openAlerts } from "../../../db/reaper/alerts.ts";
import { makeDue } from "../../../db/reaper/due.ts";
import { plural } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import { getAgent, unavailability } from "../../paperclip/agents.ts";
import { resumeAgent } from "../../paperclip/recovery.ts";
import type { Reply } from "../../slack/controls.ts";
import { inline } from "../../slack/text.ts";
import { agentEvidence } from "../diagnosis/evidence.ts";
import { act, creditLead, issueOf, pauseCaveat } from "./act.ts";

/** Resuming leaves the agent's issues blocked. The sweep retries them when it sees that the agent can run. */
export function resumePausedAgent(ctx: CompanyContext, userId: string, agentId: string): Promise<Reply> {
  return act(ctx, async () => {
    const agent = await getAgent(ctx.paperclip, agentId);
    const name = inline(agent.name);
    const why = unavailability(agent);
    await makeDue(ctx, [agentId], ctx.now());
    if (!why) return `${name} is not paused any more, so nothing was changed.`;
    if (why !== "paused") return `Not resumed. ${inline(agentEvidence({ agent }, why))}`;
    if ((await resumeAgent(ctx.paperclip, agentId)) === "paused")
      return `Paperclip still shows ${name} as paused.`;

    const alerts = (await openAlerts(ctx)).filter(
      (alert) => alert.agentId === agentId && alert.topic === "agent_unavailable",
    );
    for (const alert of alerts)
      await creditLead(ctx, userId, issueOf(alert), `resumed ${alert.view.agentName}`);
    return `${name} is resumed. Kiki will ask it to take up ${plural(alerts.length, "issue")}, one in each sweep.${await pauseCaveat(ctx)}`;
  });
}
