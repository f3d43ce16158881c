import {
  type Alert,
  closedAlertsIn,
  type IncidentCopy,
  openAlerts,
  openIncidentCopies,
} from "../../../db/reaper/alerts.ts";
import { countDueNudges } from "../../../db/reaper/watches.ts";
import type { Topic } from "../../../db/schema/reaper.ts";
import type { CompanyContext } from "../../context.ts";

/** In place of an agent's id: the incident sums up many agents. */
export const ALL = "all";

/** The issues that share one DM. */
export interface Incident {
  key: string;
  owner: string;
  topic: Topic;
  open: Alert[];
  /** The latest few. */
  closed: Alert[];
  copies: IncidentCopy[];
  /** Nudges that wait for the brakes. Only the company's summary tells of them. */
  heldBack: number;
}

const CLOSED_SHOWN = 6;

export function incidentKey(owner: string, topic: Topic, openedAt: Date): string {
  return `stall:${owner}:${topic}:${Number(openedAt)}`;
}

/** Those with an open alert, and those whose DM still says that they have one. Oldest first. */
export async function readIncidents(ctx: CompanyContext, also: string[] = []): Promise<Incident[]> {
  const alerts = await openAlerts(ctx);
  const copies = await openIncidentCopies(ctx);
  const keys = new Set([...[...copies, ...alerts].flatMap(({ incident }) => incident ?? []), ...also]);
  const incidents: Incident[] = [];
  for (const key of keys) {
    const [, owner = ALL, topic] = key.split(":");
    incidents.push({
      key,
      owner,
      topic: topic as Topic,
      open: alerts.filter(({ incident }) => incident === key),
      closed: await closedAlertsIn(ctx, key, CLOSED_SHOWN),
      copies: copies.filter(({ incident }) => incident === key),
      heldBack: topic === "old" ? await countDueNudges(ctx) : 0,
    });
  }
  return incidents;
}

/** Known from Slack alone, as after a lost database. */
export function isAdopted({ open, closed }: Incident): boolean {
  return open.length === 0 && closed.length === 0;
}
