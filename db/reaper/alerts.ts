import { asc, desc, eq, inArray, isNotNull, isNull, like, sql } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import { ofCompany, ofIssue } from "../rows.ts";
import { messages } from "../schema/messages.ts";
import { type AlertView, alerts } from "../schema/reaper.ts";

export type Alert = typeof alerts.$inferSelect;
export type NewAlert = Pick<Alert, "issueId" | "agentId" | "topic" | "ref" | "view" | "raisedAt">;

const isOpen = isNull(alerts.closedAt);

export async function findOpenAlert(scope: CompanyScope, issueId: string): Promise<Alert | undefined> {
  const [alert] = await scope.db
    .select()
    .from(alerts)
    .where(ofIssue(scope, alerts, issueId, isOpen));
  return alert;
}

/** Oldest first. */
export function openAlerts(scope: CompanyScope): Promise<Alert[]> {
  return scope.db
    .select()
    .from(alerts)
    .where(ofCompany(scope, alerts, isOpen))
    .orderBy(asc(alerts.id));
}

/** The latest first. */
export function closedAlertsIn(scope: CompanyScope, incident: string, most: number): Promise<Alert[]> {
  return scope.db
    .select()
    .from(alerts)
    .where(ofCompany(scope, alerts, eq(alerts.incident, incident), isNotNull(alerts.closedAt)))
    .orderBy(desc(alerts.closedAt), desc(alerts.id))
    .limit(most);
}

export async function raiseAlert(scope: CompanyScope, alert: NewAlert): Promise<void> {
  await scope.db
    .insert(alerts)
    .values({ ...alert, companyId: scope.company.id })
    .onConflictDoNothing();
}

export async function reviseAlert(scope: CompanyScope, issueId: string, view: AlertView): Promise<void> {
  await scope.db
    .update(alerts)
    .set({ view })
    .where(ofIssue(scope, alerts, issueId, isOpen));
}

export async function closeAlert(
  scope: CompanyScope,
  issueId: string,
  outcome: string,
  now: Date,
): Promise<void> {
  await scope.db
    .update(alerts)
    .set({ outcome, closedAt: now })
    .where(ofIssue(scope, alerts, issueId, isOpen));
}

export async function assignIncident(
  scope: CompanyScope,
  alertIds: number[],
  incident: string,
): Promise<void> {
  await scope.db
    .update(alerts)
    .set({ incident })
    .where(ofCompany(scope, alerts, inArray(alerts.id, alertIds), isNull(alerts.incident)));
}

export interface IncidentCopy {
  incident: string;
  key: string;
  delivered: boolean;
  createdAt: Date;
}

/** Each lead's copy of each DM that shows an incident as open, oldest first. Slack's metadata restores these. */
export async function openIncidentCopies(scope: CompanyScope): Promise<IncidentCopy[]> {
  const showsOpen = sql`${messages.content} -> 'payload' ->> 'open' = 'true'`;
  const rows = await scope.db
    .select({
      incident: messages.groupKey,
      key: messages.key,
      ts: messages.ts,
      createdAt: messages.createdAt,
    })
    .from(messages)
    .where(ofCompany(scope, messages, like(messages.groupKey, "stall:%"), showsOpen))
    .orderBy(asc(messages.createdAt));
  return rows.flatMap(({ incident, ts, ...copy }) =>
    incident ? [{ ...copy, incident, delivered: ts !== null }] : [],
  );
}
