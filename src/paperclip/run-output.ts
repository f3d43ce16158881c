import { z } from "zod";
import { elapsed, SECOND } from "../base/time.ts";
import { boardIssueSchema } from "./board-rows.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, instant, orNull, textIfReadable } from "./fields.ts";
import { walkIssues } from "./issue-lists.ts";
import { type Failure, programOf, readFailure } from "./programs/programs.ts";
import { resetNamedIn, resetStatedAs } from "./programs/reset-time.ts";
import { lastLinesIn, lastOutputIn, lastWorkIn, withoutAdaptersLines } from "./programs/transcript.ts";
import { hasFailed, listLiveRuns, MOST_LIVE_RUNS, type Run } from "./runs.ts";

// What a run printed, and how it ended. A list of runs has neither.

const runStateSchema = z.object({
  error: textIfReadable,
  stderrExcerpt: textIfReadable,
  createdAt: instant,
  startedAt: orNull(instant),
  lastOutputAt: orNull(instant),
  lastOutputBytes: orNull(z.number()),
  resultJson: ifReadable(
    z.object({
      cancelledByActorType: textIfReadable,
      retryNotBefore: textIfReadable,
      recoveryClassification: textIfReadable,
    }),
  ),
});

export type FailedRun = Failure & { runId: string; kind: "failed"; code: string; resetsAt?: Date };
export type RunEnding =
  FailedRun | { runId: string; kind: "stopped_by_person" | "stopped_by_budget" | "cancelled" };

/** For a run that has ended without success. */
export async function readRunEnding(
  paperclip: Paperclip,
  run: Pick<Run, "runId" | "status" | "errorCode" | "createdAt" | "finishedAt">,
  adapterType: string | undefined,
): Promise<RunEnding> {
  const { runId } = run;
  const code = run.errorCode ?? "";
  const state = await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}`, runStateSchema));
  const result = state?.resultJson;
  if (!hasFailed(run)) {
    if (state?.error === "Cancelled due to budget pause") return { runId, kind: "stopped_by_budget" };
    const byPerson = result?.cancelledByActorType ?? "";
    const wasStopped = ["user", "board"].includes(byPerson) || code === "operator_interrupted";
    return { runId, kind: wasStopped ? "stopped_by_person" : "cancelled" };
  }
  const stderr = withoutAdaptersLines(state?.stderrExcerpt ?? "");
  const { faults, error } = readFailure(adapterType, code, state?.error ?? code, stderr);
  const failure = { runId, kind: "failed", code, faults, error } as const;
  // For a model's tool that died before its result, Paperclip's error names only the last event.
  if (faults.includes("crash")) return { ...failure, error: error || stderr };
  if (!faults.includes("quota")) return failure;
  // Where Paperclip's recovery finds no time, it writes its own guess in the same place.
  const stated = result?.recoveryClassification ? undefined : result?.retryNotBefore;
  const failedAt = run.finishedAt ?? run.createdAt;
  const at = stated ? resetStatedAs(stated, failedAt) : resetNamedIn(error, failedAt, zoneOf(paperclip));
  return { ...failure, resetsAt: at && at > failedAt ? at : undefined };
}

/** Known only where Paperclip runs on this machine. */
function zoneOf({ url }: Paperclip): string | undefined {
  const isHere = ["localhost", "127.0.0.1", "[::1]"].includes(new URL(url).hostname);
  return isHere ? Intl.DateTimeFormat().resolvedOptions().timeZone : undefined;
}

export interface RunLife {
  /** When it last showed work, or else started. */
  at: Date;
  /** When it last printed anything, such as a status line. */
  printedAt: Date;
}

/**
 * Paperclip's own figure lags by up to a minute, is missing on some releases, and moves with every status line.
 * So it is believed only of a script, and after `trustedAfter`.
 */
export async function readLife(
  paperclip: Paperclip,
  runId: string,
  adapterType: string | undefined,
  trustedAfter: Date,
): Promise<RunLife> {
  const run = await paperclip.get(`/heartbeat-runs/${runId}`, runStateSchema);
  const startedAt = run.startedAt ?? run.createdAt;
  const printedAt = run.lastOutputAt ?? startedAt;
  const isScript = programOf(adapterType).runsAs === "script";
  if (isScript && printedAt > trustedAfter) return { at: printedAt, printedAt };
  const log = await readLogBack(paperclip, runId, run.lastOutputBytes, (end) => lastWorkIn(end, adapterType));
  const loggedAt = lastOutputIn(log) ?? startedAt;
  // Output that the log does not account for may have been work.
  if (elapsed(loggedAt, printedAt) > SECOND) return { at: printedAt, printedAt };
  return { at: lastWorkIn(log, adapterType) ?? startedAt, printedAt: loggedAt };
}

/** The last lines that a run printed, with a model's stream of JSON as its words. Secrets are still in it. */
export async function readLastLines(paperclip: Paperclip, runId: string, most: number): Promise<string> {
  const run = await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}`, runStateSchema));
  const hasEnough = (end: string): boolean => lastLinesIn(end, most).split("\n").length >= most / 2;
  return lastLinesIn(await readLogBack(paperclip, runId, run?.lastOutputBytes, hasEnough), most);
}

const logPageSchema = z.object({ content: z.string(), nextOffset: z.number().nullish() });
const LOG_PAGE_BYTES = 1_000_000;
const MOST_LOG_PAGES = 64;
const TAIL_BYTES = [20_000, LOG_PAGE_BYTES];

/** The end of a log, and more of it if that does not hold what is wanted. */
async function readLogBack(
  paperclip: Paperclip,
  runId: string,
  knownBytes: number | null | undefined,
  holdsIt: (end: string) => unknown,
): Promise<string> {
  let end = "";
  for (const bytes of TAIL_BYTES) {
    const offset = Math.max(0, (knownBytes ?? 0) - bytes);
    end = await readLogEnd(paperclip, runId, offset);
    if (offset === 0 || holdsIt(end)) break;
  }
  return end;
}

/** The last two pages from `offset` on. */
async function readLogEnd(paperclip: Paperclip, runId: string, offset: number): Promise<string> {
  const pages: string[] = [];
  for (let next: number | undefined = offset, read = 0; next !== undefined && read < MOST_LOG_PAGES; read++) {
    const query: Record<string, number> = { offset: next, limitBytes: LOG_PAGE_BYTES };
    const page = await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}/log`, logPageSchema, query));
    if (pages.push(page?.content ?? "") > 2) pages.shift();
    next = page?.nextOffset ?? undefined;
  }
  return pages.join("");
}

export async function listRunningIds(
  paperclip: Paperclip,
  companyId: string,
  agentId: string,
): Promise<string[]> {
  const live = await listLiveRuns(paperclip, companyId);
  const runs: { id: string; status: string }[] = live.filter((run) => run.agentId === agentId);
  // That list stops at the newest 50, and a hung run is among the oldest.
  if (live.length >= MOST_LIVE_RUNS) {
    const filter = { assigneeAgentId: agentId, status: "in_progress" };
    for await (const issues of walkIssues(paperclip, companyId, filter, boardIssueSchema))
      runs.push(...issues.flatMap(({ activeRun }) => activeRun ?? []));
  }
  return [...new Set(runs.filter(({ status }) => status === "running").map(({ id }) => id))];
}
