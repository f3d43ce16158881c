import { countDueNudges, countUnread, hurryUnread } from "../../../db/reaper/watches.ts";
import type { CompanyContext } from "../../context.ts";
import { closeWithLeads, tellLeads } from "../../slack/outbox.ts";
import { nudgesLeft } from "../brakes.ts";
import { closedIncident, openIncident } from "../messages/incident.ts";
import { readPause } from "../pause.ts";
import { ALL, type Incident, incidentKey, isAdopted, readIncidents } from "./incident.ts";
import { placeAlerts } from "./place.ts";
import { remind } from "./replies.ts";

/** Brings every lead's DMs in line with the alerts. */
export async function publishIncidents(ctx: CompanyContext): Promise<void> {
  await placeAlerts(ctx);
  const paused = await readPause(ctx);
  let incidents = await readIncidents(ctx);
  // The summary that lists old stalls also says when there are more nudges due than the hour allows.
  if (
    !paused &&
    !incidents.some(({ topic }) => topic === "old") &&
    (await countDueNudges(ctx)) > (await nudgesLeft(ctx))
  )
    incidents = await readIncidents(ctx, [incidentKey(ALL, "old", ctx.now())]);

  for (const incident of incidents) {
    const { key, open, heldBack } = incident;
    if (open.length > 0 || heldBack > 0) {
      await tellLeads(ctx, key, openIncident(ctx, incident));
      if (!paused) await remind(ctx, incident);
      continue;
    }
    if (!(await mayFillAgain(ctx, incident))) await closeWithLeads(ctx, key, closedIncident(ctx, incident));
  }
}

/** Closing such a DM would earn the leads a second one about the same thing. */
async function mayFillAgain(ctx: CompanyContext, incident: Incident): Promise<boolean> {
  if (!isAdopted(incident)) return false;
  if (incident.topic === "old")
    return (await countUnread(ctx, ctx.now())) > 0 || (await nudgesLeft(ctx)) === 0;
  // After a lost database, its issues may be among those that Kiki has yet to read.
  return hurryUnread(ctx, incident.owner === ALL ? undefined : incident.owner, ctx.now());
}
