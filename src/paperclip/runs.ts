import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { ifReadable, instant, orNull } from "./fields.ts";

const runSchema = z
  .object({
    runId: z.string(),
    agentId: z.string(),
    status: z.string(),
    errorCode: ifReadable(z.string()),
    /** `automation` covers comments, Paperclip's follow-ups and its recovery alike. */
    invocationSource: orNull(z.string()),
    /** The issue that the run is for. The list also holds other issues' runs that wrote on this one. */
    contextIssueId: orNull(z.string()),
    retryOfRunId: orNull(z.string()),
    wakeCommentId: orNull(z.string()),
    usageJson: orNull(z.object({ costUsd: z.number().nullish().catch(null) })),
    createdAt: instant,
    startedAt: orNull(instant),
    finishedAt: orNull(instant),
  })
  .transform(({ usageJson, ...run }) => ({ ...run, costUsd: usageJson?.costUsd ?? 0 }));

const runsSchema = z.array(runSchema);

export type Run = z.output<typeof runSchema>;

export function isLive({ status }: Pick<Run, "status">): boolean {
  return status === "queued" || status === "running";
}

export function hasFailed({ status }: Pick<Run, "status">): boolean {
  return status === "failed" || status === "timed_out" || status === "interrupted";
}

/** Oldest first. */
export async function listRuns(paperclip: Paperclip, issueId: string): Promise<Run[]> {
  return (await paperclip.getCached(`/issues/${issueId}/runs`, runsSchema)).toReversed();
}

/** Returns the run's status afterwards. */
export async function cancelRun(paperclip: Paperclip, runId: string): Promise<string> {
  return (
    await paperclip.send("POST", `/heartbeat-runs/${runId}/cancel`, {}, z.object({ status: z.string() }))
  ).status;
}
