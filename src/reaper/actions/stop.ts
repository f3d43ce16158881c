import { openAlerts } from "../../../db/reaper/alerts.ts";
import { makeDue } from "../../../db/reaper/due.ts";
import type { CompanyContext } from "../../context.ts";
import { cancelRun, isLive } from "../../paperclip/runs.ts";
import type { Reply } from "../../slack/controls.ts";
import { inline } from "../../slack/text.ts";
import type { RunValue } from "../controls.ts";
import { issueHeading } from "../messages/issue.ts";
import { tend } from "../tend.ts";
import { act, creditLead, issueOf, requireIssue } from "./act.ts";
import { retry } from "./retry.ts";

export function stopAndRetry(
  ctx: CompanyContext,
  userId: string,
  { issueId, runId }: RunValue,
): Promise<Reply> {
  return act(ctx, async (board) => {
    const { diagnosis, finding, facts } = await requireIssue(ctx, board, issueId);
    const heading = issueHeading(ctx, finding);
    if (diagnosis.kind !== "stall" || diagnosis.cause === "held" || diagnosis.runId !== runId) {
      await tend(ctx, board, issueId);
      return `${heading}\nThings have changed since that message, so nothing was stopped. ${inline(diagnosis.evidence, 700)}`;
    }
    const status = await cancelRun(ctx.paperclip, runId);
    if (isLive({ status }))
      return `${heading}\nKiki asked Paperclip to stop the run, but it is still ${inline(status)}.`;
    const queue = (await openAlerts(ctx)).filter(
      (alert) => alert.view.runId === runId && alert.issueId !== issueId,
    );
    await creditLead(ctx, userId, facts.issue, "stopped the hung run");
    for (const alert of queue) await creditLead(ctx, userId, issueOf(alert), "stopped the hung run");
    await makeDue(
      ctx,
      queue.map((alert) => alert.issueId),
      ctx.now(),
    );
    if (diagnosis.cause !== "queued") return retry(ctx, board, userId, issueId, "The run is stopped. ");
    await tend(ctx, board, issueId);
    return `${heading}\nThe run ahead of it is stopped, so its own can start.`;
  });
}
