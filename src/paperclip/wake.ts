import { z } from "zod";
import type { Paperclip } from "./client.ts";

const wakeSchema = z.union([
  z.object({ status: z.literal("skipped"), reason: z.string().nullish() }).transform(({ reason }) => ({
    started: false as const,
    reason: reason ?? "no reason given",
  })),
  // A wake can be folded into a retry that is scheduled for much later.
  z
    .object({ id: z.string(), status: z.string().optional() })
    .transform(({ id, status }) =>
      status === "scheduled_retry"
        ? { started: false as const, reason: "it has scheduled the next run for later" }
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
