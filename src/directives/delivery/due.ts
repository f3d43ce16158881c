import type { DeliverySummary } from "../../../db/directives/deliveries.ts";
import { elapsed, SECOND } from "../../base/time.ts";
import { awaitsSecondLook } from "./problems.ts";

/** Small enough that a new agent never waits long behind a change for everyone. */
const CHECKS_PER_TURN = 10;
/** Each run moves an agent's `updatedAt` too, so a busy company would otherwise be read all the time. */
const TOUCHED_PER_TURN = 3;
/** An edit on disk shows nowhere in the list of agents, so each turn also reads one file on the off chance. */
const REST = 30 * SECOND;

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
  if (delivery.status === "pending") {
    // The longer it has failed, the longer the pause.
    const pause = Math.min(elapsed(delivery.statusSince, delivery.checkedAt), REST);
    return age >= pause ? "unsettled" : undefined;
  }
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
  return [
    ...those("new"),
    ...those("outdated"),
    ...those("unsettled"),
    ...those("touched").slice(0, TOUCHED_PER_TURN),
    ...those("rested").slice(0, 1),
  ].slice(0, CHECKS_PER_TURN);
}
