import { type DeliverySummary, listDeliveries, updateDeliveries } from "../../../db/directives/deliveries.ts";
import { fingerprint } from "../../base/fingerprint.ts";
import { pauseAfter } from "../../base/pending-write.ts";
import { elapsed, MINUTE, SECOND } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { listAgents } from "../../paperclip/agents.ts";
import { directivesAmong } from "../compose.ts";
import { currentProfile } from "../profile/versions.ts";
import { listRules } from "../rules/rule.ts";
import { checkAgent, isNamedExternal } from "./check-agent.ts";
import { reconcileNotices } from "./notices.ts";
import { awaitsSecondLook } from "./problems.ts";

/** Small enough that a new agent never waits long behind a change for everyone. */
const CHECKS_PER_TURN = 30;
/** Each run moves an agent's `updatedAt` too, so a busy company would otherwise be read all the time. */
const TOUCHED_PER_TURN = 3;
/** An edit on disk shows nowhere in the list of agents, so after this long without a check, one file is read. */
const REST = 30 * SECOND;
const BACKOFF = { first: 5 * SECOND, longest: MINUTE };

interface Candidate {
  agent: { updatedAt?: string };
  wantedHash: string;
  delivery?: DeliverySummary;
}

type Reason = "new" | "outdated" | "unsettled" | "touched" | "rested";

function reasonToCheck({ agent, wantedHash, delivery }: Candidate, now: Date): Reason | undefined {
  if (!delivery) return "new";
  if (delivery.wantedHash !== wantedHash) return "outdated";
  const age = elapsed(delivery.checkedAt, now);
  if (delivery.status === "pending")
    return age >= pauseAfter(delivery.failures, BACKOFF) ? "unsettled" : undefined;
  if (awaitsSecondLook(delivery)) return "unsettled";
  if (delivery.agentUpdatedAt !== (agent.updatedAt ?? null)) return "touched";
  // These two follow from the agent's settings alone.
  return age >= REST && delivery.status !== "not_read" && delivery.status !== "external"
    ? "rested"
    : undefined;
}

/** Whose instructions to read in this turn, in order. The cost does not grow with the number of agents. */
export function dueChecks<T extends Candidate>(candidates: readonly T[], now: Date): T[] {
  const lastChecked = ({ delivery }: T): number => delivery?.checkedAt.getTime() ?? 0;
  const longestUnchecked = candidates.toSorted(
    (a, b) =>
      lastChecked(a) - lastChecked(b) || (b.agent.updatedAt ?? "").localeCompare(a.agent.updatedAt ?? ""),
  );
  const those = (reason: Reason): T[] =>
    longestUnchecked.filter((candidate) => reasonToCheck(candidate, now) === reason);
  // Busy agents are read all the time, and must not keep the others from their turn.
  const hasRested =
    those("touched").length > 0 || candidates.every((each) => now.getTime() - lastChecked(each) >= REST);
  return [
    ...those("new"),
    ...those("outdated"),
    ...those("unsettled"),
    ...those("touched").slice(0, TOUCHED_PER_TURN),
    ...those("rested").slice(0, hasRested ? 1 : 0),
  ].slice(0, CHECKS_PER_TURN);
}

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

    const agents = await listAgents(ctx.paperclip, ctx.company.id);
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

    const checks = dueChecks(candidates, ctx.now());
    for (const check of checks) {
      signal?.throwIfAborted();
      await checkAgent(ctx, check);
    }
    if (checks.length + gone.length > 0) await reconcileNotices(ctx, agents);
  });
}
