import { z } from "zod";
import type { Paperclip } from "./client.ts";

const SKIPPED: Record<string, string> = {
  wakeup_skipped: "it started no run, and gave no reason",
  execution_reconciliation_required: "it first wants to know what the stopped run did",
};

/** A wake that is `taken` has a run, or waits for the one before it. */
export type Wake = { is: "taken" } | { is: "skipped"; reason: string };

const wakeSchema = z
  .object({ status: z.string().optional(), reason: z.string().nullish() })
  .transform(({ status, reason }): Wake => {
    if (status !== "skipped" || /deferred|already/.test(reason ?? "")) return { is: "taken" };
    return {
      is: "skipped",
      reason: SKIPPED[reason ?? "wakeup_skipped"] ?? String(reason).replaceAll("_", " "),
    };
  });

/** Runs the issue whatever its status, and a repeat starts a second run despite the key. */
export function wakeAgent(
  paperclip: Paperclip,
  agentId: string,
  { issueId, reason, writeKey }: { issueId?: string; reason: string; writeKey: string },
): Promise<Wake> {
  const body = { reason, payload: { issueId }, idempotencyKey: writeKey };
  return paperclip.send("POST", `/agents/${agentId}/wakeup`, body, wakeSchema);
}

/** Runs a failed run's issue again, for the same user. A repeat adds no run. */
export function rerun(paperclip: Paperclip, agentId: string, failedRunId: string): Promise<Wake> {
  return paperclip.send(
    "POST",
    `/agents/${agentId}/wakeup`,
    { reason: "retry_failed_run", failedRunId },
    wakeSchema,
  );
}

const retrySchema = z
  .object({ outcome: z.string(), message: z.string().catch("it gave no reason") })
  .transform(
    ({ outcome, message }): Wake =>
      /^(already_)?promoted$/.test(outcome) ? { is: "taken" } : { is: "skipped", reason: message },
  );

/** Queues the retry that Paperclip has scheduled for later. A repeat adds no run. */
export function retryNow(paperclip: Paperclip, issueId: string): Promise<Wake> {
  return paperclip.send("POST", `/issues/${issueId}/scheduled-retry/retry-now`, {}, retrySchema);
}
