import { z } from "zod";
import type { Paperclip } from "./client.ts";

const SKIPPED: Record<string, string> = {
  wakeup_skipped: "it started no run, and gave no reason",
  execution_reconciliation_required: "it first wants to know what the stopped run did",
  issue_execution_deferred: "another run is still working on the issue",
};

const wakeSchema = z.union([
  z.object({ status: z.literal("skipped"), reason: z.string().nullish() }).transform(({ reason }) => ({
    started: false as const,
    reason: SKIPPED[reason ?? "wakeup_skipped"] ?? String(reason).replaceAll("_", " "),
    isBehindRun: /deferred|already/.test(reason ?? ""),
  })),
  // A wake can be folded into a retry that is scheduled for much later.
  z
    .object({ id: z.string(), status: z.string().optional() })
    .transform(({ id, status }) =>
      status === "scheduled_retry"
        ? { started: false as const, reason: "it has scheduled the next run for later", isBehindRun: false }
        : { started: true as const, runId: id },
    ),
]);

export type Wake = z.output<typeof wakeSchema>;

/** Runs the issue whatever its status, and a repeat starts a second run despite the key. */
export function wakeAgent(
  paperclip: Paperclip,
  agentId: string,
  { issueId, reason, intentKey }: { issueId?: string; reason: string; intentKey: string },
): Promise<Wake> {
  const body = { reason, payload: { issueId }, idempotencyKey: intentKey };
  return paperclip.send("POST", `/agents/${agentId}/wakeup`, body, wakeSchema);
}

const retrySchema = z
  .object({ outcome: z.string(), message: z.string().catch("it gave no reason") })
  .transform(({ outcome, message }) => ({ started: /^(already_)?promoted$/.test(outcome), reason: message }));

/** Queues the retry that Paperclip has scheduled for later. A repeat adds no run. */
export function retryNow(paperclip: Paperclip, issueId: string): Promise<z.output<typeof retrySchema>> {
  return paperclip.send("POST", `/issues/${issueId}/scheduled-retry/retry-now`, {}, retrySchema);
}
