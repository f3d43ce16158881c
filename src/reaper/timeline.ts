import { recordAudit } from "../../db/audit.ts";
import type { CompanyContext } from "../context.ts";

/** Adds a plain sentence to what `/kiki status ISSUE` and the audit trail show. */
export function addToTimeline(
  ctx: CompanyContext,
  issue: string,
  event: string,
  detail: string,
  actor = "kiki",
): Promise<void> {
  return recordAudit(ctx, { issue, actor, action: `stall.${event}`, detail });
}
