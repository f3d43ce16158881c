import { type Alert, assignIncident, openAlerts } from "../../../db/reaper/alerts.ts";
import { elapsed, HOUR, MINUTE } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { failingAgents } from "../ladder/escalation.ts";
import { ALL, type Incident, incidentKey, isAdopted, readIncidents } from "./incident.ts";
import { announceJoined } from "./replies.ts";

/** With so many agents in the same trouble at once, the leads get one summary. */
const MANY_AGENTS = 5;
/** An escalation older than this is being found again, not made. */
const FRESH = 10 * MINUTE;

/** Gives each new alert its incident: an open one for that agent and cause, or else a new one. */
export async function placeAlerts(ctx: CompanyContext): Promise<void> {
  const alerts = await openAlerts(ctx);
  const unplaced = alerts.filter(({ incident }) => incident === null);
  if (unplaced.length === 0) return;
  const now = ctx.now();
  const incidents = await readIncidents(ctx);
  const failing = await failingAgents(ctx);

  function isWidespread({ topic }: Alert): boolean {
    const recent = alerts.filter((other) => other.topic === topic && elapsed(other.raisedAt, now) < HOUR);
    return (
      new Set([...recent.map(({ agentId }) => agentId), ...(topic === "unanswered" ? failing : [])]).size >=
      MANY_AGENTS
    );
  }

  function keyFor(alert: Alert): string {
    const ownedBy = (id: string): Incident | undefined =>
      incidents.findLast(({ owner, topic }) => owner === id && topic === alert.topic);
    const own = ownedBy(alert.agentId);
    if (own) return own.key;
    const summary = ownedBy(ALL);
    if (alert.topic === "old" || isWidespread(alert))
      return summary?.key ?? incidentKey(ALL, alert.topic, now);
    const wasInSummary =
      summary &&
      (isAdopted(summary) ||
        elapsed(alert.raisedAt, now) > FRESH ||
        summary.open.some(({ agentId }) => agentId === alert.agentId));
    return wasInSummary ? summary.key : incidentKey(alert.agentId, alert.topic, now);
  }

  const keys = new Map(unplaced.map((alert) => [alert, keyFor(alert)]));
  for (const key of new Set(keys.values())) {
    const joining = unplaced.filter((alert) => keys.get(alert) === key);
    const incident = incidents.find((candidate) => candidate.key === key);
    const fresh = joining.filter(({ raisedAt }) => elapsed(raisedAt, now) <= FRESH);
    if (incident && !isAdopted(incident)) await announceJoined(ctx, incident, fresh);
    await assignIncident(
      ctx,
      joining.map(({ id }) => id),
      key,
    );
  }
}
