import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { instant, orNull } from "./fields.ts";
import { listIssuesWhere } from "./watched-issues.ts";

const runStateSchema = z.object({
  error: orNull(z.string()),
  createdAt: instant,
  startedAt: orNull(instant),
  lastOutputAt: orNull(instant),
  lastOutputBytes: orNull(z.number()),
});

export async function readRunError(paperclip: Paperclip, runId: string): Promise<string | undefined> {
  return (await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}`, runStateSchema)))?.error ?? undefined;
}

const logPageSchema = z.object({ content: z.string(), nextOffset: z.number().nullish() });
const LOG_PAGE_BYTES = 1_000_000;
const MOST_LOG_PAGES = 64;

/**
 * When a run last printed, or else started. Paperclip's own figure lags by up to a minute and older
 * releases have none, so one from before `trustedAfter` is checked against the end of the log.
 */
export async function readLastOutput(paperclip: Paperclip, runId: string, trustedAfter: Date): Promise<Date> {
  const run = await paperclip.get(`/heartbeat-runs/${runId}`, runStateSchema);
  let last = run.lastOutputAt ?? run.startedAt ?? run.createdAt;
  let offset: number | null | undefined = run.lastOutputBytes ?? 0;
  for (let pages = 0; last <= trustedAfter && typeof offset === "number" && pages < MOST_LOG_PAGES; pages++) {
    const query: Record<string, number> = { offset, limitBytes: LOG_PAGE_BYTES };
    const page = await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}/log`, logPageSchema, query));
    const stamp = [...(page?.content.matchAll(/^\{"ts":"([^"]{1,40})"/gm) ?? [])].at(-1)?.[1];
    if (stamp && new Date(stamp) > last) last = new Date(stamp);
    offset = page?.nextOffset;
  }
  return last;
}

const liveRunsSchema = z.array(z.object({ id: z.string(), agentId: z.string(), status: z.string() }));
const MOST_LIVE_RUNS = 50;

export async function listRunningIds(
  paperclip: Paperclip,
  companyId: string,
  agentId: string,
): Promise<string[]> {
  const live = await paperclip.get(`/companies/${companyId}/live-runs`, liveRunsSchema);
  const runs: { id: string; status: string }[] = live.filter((run) => run.agentId === agentId);
  // That list stops at the newest 50, and a hung run is among the oldest.
  if (live.length >= MOST_LIVE_RUNS) {
    const issues = await listIssuesWhere(paperclip, companyId, {
      assigneeAgentId: agentId,
      status: "in_progress",
    });
    runs.push(...issues.flatMap(({ activeRun }) => activeRun ?? []));
  }
  return [...new Set(runs.filter(({ status }) => status === "running").map(({ id }) => id))];
}
