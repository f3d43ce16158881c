import { z } from "zod";
import { elapsed, SECOND } from "../base/time.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, instant, orNull, textIfReadable } from "./fields.ts";

const count = z.number().catch(0);

/** `costUsd` is what Paperclip bills. It prices a run on a subscription too, and bills nothing for it. */
const usageSchema = z
  .object({
    ...{ costUsd: count, inputTokens: count, cachedInputTokens: count, outputTokens: count },
    cacheAdjustedCostUsd: ifReadable(z.number()),
    billingType: textIfReadable,
  })
  .transform((usage) => {
    const onSubscription = /^subscription(_included)?$/.test(usage.billingType ?? "");
    const costUsd = onSubscription ? 0 : (usage.cacheAdjustedCostUsd ?? usage.costUsd);
    return { costUsd, tokens: tokensIn(usage) };
  })
  .catch({ costUsd: 0, tokens: 0 });

export function tokensIn(
  usage: Record<"inputTokens" | "cachedInputTokens" | "outputTokens", number>,
): number {
  return usage.inputTokens + usage.cachedInputTokens + usage.outputTokens;
}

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
    usageJson: usageSchema,
    createdAt: instant,
    startedAt: orNull(instant),
    finishedAt: orNull(instant),
  })
  .transform(({ usageJson, ...run }) => ({ ...run, ...usageJson }));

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

const listedRunSchema = z
  .object({
    id: z.string(),
    agentId: z.string(),
    status: z.string(),
    createdAt: instant,
    startedAt: orNull(instant),
    finishedAt: orNull(instant),
    invocationSource: textIfReadable,
    errorCode: textIfReadable,
    error: textIfReadable,
    usageJson: usageSchema,
    contextSnapshot: ifReadable(z.object({ issueId: textIfReadable, wakeReason: textIfReadable })),
  })
  .transform(({ usageJson, ...run }) => ({ ...run, ...usageJson }));

export type ListedRun = z.output<typeof listedRunSchema>;

/** Of a company or of one agent, newest first, with those that never started. Usage doubles its size. */
export function listLatestRuns(
  paperclip: Paperclip,
  companyId: string,
  { withUsage, ...query }: { agentId?: string; limit: number; withUsage?: boolean },
): Promise<ListedRun[]> {
  return paperclip.get(`/companies/${companyId}/heartbeat-runs`, z.array(listedRunSchema), {
    ...query,
    summary: !withUsage,
  });
}

/** The issue that a run was started for, and those that it wrote on. */
export async function listIssuesOfRun(paperclip: Paperclip, runId: string): Promise<string[]> {
  const rows = await paperclip.get(
    `/heartbeat-runs/${runId}/issues`,
    z.array(z.object({ issueId: z.string() })),
  );
  return rows.map(({ issueId }) => issueId);
}

export function findRun(paperclip: Paperclip, runId: string): Promise<ListedRun | undefined> {
  return unlessMissing(paperclip.get(`/heartbeat-runs/${runId}`, listedRunSchema));
}

const statusSchema = z.object({ status: z.string() });
const processSchema = statusSchema.extend({ processPid: ifReadable(z.number()), createdAt: instant });
/** A run that is still queued after this waits for a turn, and is unlikely to start just as it is cancelled. */
const LEAVES_QUEUE_WITHIN = 5 * SECOND;

export type RunStage = "starting" | "stoppable" | "over";

/** A run counts as running for a moment before Paperclip has started its process. */
export async function stageOfRun(paperclip: Paperclip, runId: string): Promise<RunStage> {
  const run = await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}`, processSchema));
  if (!run || !(isLive(run) || run.status === "scheduled_retry")) return "over";
  const isAboutToRun =
    run.status === "queued" && elapsed(run.createdAt, paperclip.now()) < LEAVES_QUEUE_WITHIN;
  return isAboutToRun || (run.status === "running" && run.processPid === null) ? "starting" : "stoppable";
}

/** Returns the run's status afterwards. */
export async function cancelRun(paperclip: Paperclip, runId: string): Promise<string> {
  return (await paperclip.send("POST", `/heartbeat-runs/${runId}/cancel`, {}, statusSchema)).status;
}

const liveRunsSchema = z.array(
  z.object({
    id: z.string(),
    agentId: z.string(),
    status: z.string(),
    issueId: textIfReadable,
    startedAt: orNull(instant),
  }),
);

export type RunningRun = z.output<typeof liveRunsSchema>[number];

export const MOST_LIVE_RUNS = 50;

/** The newest that are queued or running. */
export function listLiveRuns(paperclip: Paperclip, companyId: string): Promise<RunningRun[]> {
  return paperclip.getCached(`/companies/${companyId}/live-runs`, liveRunsSchema);
}

/** Those that work at this moment, among the newest that are live. */
export async function listRunning(paperclip: Paperclip, companyId: string): Promise<RunningRun[]> {
  return (await listLiveRuns(paperclip, companyId)).filter(({ status }) => status === "running");
}
