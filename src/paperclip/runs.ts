import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, instant, orNull, textIfReadable } from "./fields.ts";

const runSchema = z
  .object({
    runId: z.string(),
    agentId: z.string(),
    status: z.string(),
    errorCode: textIfReadable,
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

const listedRunSchema = z.object({
  id: z.string(),
  agentId: z.string(),
  status: z.string(),
  createdAt: instant,
  startedAt: orNull(instant),
  contextSnapshot: ifReadable(z.object({ issueId: textIfReadable, wakeReason: textIfReadable })),
});

export type ListedRun = z.output<typeof listedRunSchema>;

/** Of a company or of one agent, newest first. Runs that never started are listed too. */
export function listLatestRuns(
  paperclip: Paperclip,
  companyId: string,
  query: { agentId?: string; limit: number },
): Promise<ListedRun[]> {
  return paperclip.get(`/companies/${companyId}/heartbeat-runs`, z.array(listedRunSchema), {
    ...query,
    summary: true,
  });
}

const statusSchema = z.object({ status: z.string() });
const processSchema = statusSchema.extend({ processPid: ifReadable(z.number()) });

export type RunStage = "starting" | "stoppable" | "over";

/** A run counts as running for a moment before Paperclip has started its process. */
export async function stageOfRun(paperclip: Paperclip, runId: string): Promise<RunStage> {
  const run = await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}`, processSchema));
  if (!run || !(isLive(run) || run.status === "scheduled_retry")) return "over";
  return run.status === "running" && run.processPid === null ? "starting" : "stoppable";
}

/** Returns the run's status afterwards. */
export async function cancelRun(paperclip: Paperclip, runId: string): Promise<string> {
  return (await paperclip.send("POST", `/heartbeat-runs/${runId}/cancel`, {}, statusSchema)).status;
}

const liveRunsSchema = z.array(
  z.object({ agentId: z.string(), status: z.string(), issueId: textIfReadable, startedAt: orNull(instant) }),
);

export type RunningRun = z.output<typeof liveRunsSchema>[number];

/** Those that work at this moment, among the newest 50 that are live. */
export async function listRunning(paperclip: Paperclip, companyId: string): Promise<RunningRun[]> {
  const live = await paperclip.getCached(`/companies/${companyId}/live-runs`, liveRunsSchema);
  return live.filter(({ status }) => status === "running");
}
