import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { instant, orNull } from "./fields.ts";

const runSchema = z.object({
  runId: z.string(),
  agentId: z.string(),
  status: z.string(),
  /** An issue's list also holds runs about other issues that merely touched it. */
  contextIssueId: orNull(z.string()),
  invocationSource: orNull(z.string()),
  errorCode: orNull(z.string()),
  createdAt: instant,
  startedAt: orNull(instant),
  finishedAt: orNull(instant),
});

export type Run = z.output<typeof runSchema>;

export function isLive({ status }: Pick<Run, "status">): boolean {
  return status === "queued" || status === "running";
}

/** Newest first. */
export function listRuns(paperclip: Paperclip, issueId: string): Promise<Run[]> {
  return paperclip.get(`/issues/${issueId}/runs`, z.array(runSchema));
}

/** Returns the run's status afterwards. */
export async function cancelRun(paperclip: Paperclip, runId: string): Promise<string> {
  return (
    await paperclip.send("POST", `/heartbeat-runs/${runId}/cancel`, {}, z.object({ status: z.string() }))
  ).status;
}
