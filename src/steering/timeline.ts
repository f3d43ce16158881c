import { recordAudit } from "../../db/audit.ts";
import { updateOpenStall } from "../../db/reaper/stalls.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { standingNotices, takeNotice } from "../notices/notices.ts";
import { inline, mention } from "../slack/text.ts";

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

/** Puts a person's remedy on the issue's timeline and its notice, which they thereby take. `did` completes "A person …". */
export function recordRemedy(
  ctx: CompanyContext,
  userId: string,
  issue: { id: string; identifier: string },
  did: string,
): Promise<void> {
  return inTransaction(ctx, async (tx) => {
    await updateOpenStall(tx, issue.id, { withPerson: true, remedy: `${mention(userId)} ${inline(did)}.` });
    await addToTimeline(tx, issue.identifier, "lead_acted", `A person ${did}.`, userId);
    for (const { key } of await standingNotices(tx, { kind: "stall", issueId: issue.id }))
      await takeNotice(tx, key, userId);
  });
}
