import { z } from "zod";
import { nextSlot } from "../base/schedule.ts";
import { jsonIn } from "../base/text.ts";
import { boardIssueSchema } from "./board-rows.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, instant, orNull, textIfReadable } from "./fields.ts";
import { walkIssues } from "./issue-lists.ts";
import { hasFailed, type Run } from "./runs.ts";

// What a run printed, and how it ended. A list of runs has neither.

const runStateSchema = z.object({
  error: textIfReadable,
  stderrExcerpt: textIfReadable,
  createdAt: instant,
  startedAt: orNull(instant),
  lastOutputAt: orNull(instant),
  lastOutputBytes: orNull(z.number()),
  resultJson: ifReadable(
    z.object({ cancelledByActorType: textIfReadable, retryNotBefore: ifReadable(instant) }),
  ),
});

export type RunEnding = { runId: string } & (
  | { kind: "stopped_by_person" | "cancelled" }
  | { kind: "login" | "setup" | "crash"; error: string; code: string }
  | { kind: "quota"; error: string; resetsAt?: Date }
);

const LOGIN_CODE = /_auth_(required|missing)$|^refresh_token_/;
const SETUP_CODE = /^(configuration_incomplete|workspace_validation_failed|adapter_engine_unavailable)$/;
/** Some engines report a spent quota only in the error's text. */
const QUOTA_TEXT = /hit your (\w+ )?limit|usage limit|quota (limit )?exceeded/i;

/** For a run that has ended without success. */
export async function readRunEnding(paperclip: Paperclip, run: Run): Promise<RunEnding> {
  const { runId, finishedAt, createdAt } = run;
  const code = run.errorCode ?? "";
  const state = await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}`, runStateSchema));
  if (!hasFailed(run)) {
    const byPerson = state?.resultJson?.cancelledByActorType ?? "";
    const wasStopped = ["user", "board"].includes(byPerson) || code === "operator_interrupted";
    return { runId, kind: wasStopped ? "stopped_by_person" : "cancelled" };
  }
  const error = (state?.error ?? code).replace(/^\w+ run failed: subtype=\w+(: |$)/, "");
  if (LOGIN_CODE.test(code)) return { runId, kind: "login", error, code };
  if (SETUP_CODE.test(code)) return { runId, kind: "setup", error, code };
  if (code !== "provider_quota" && !QUOTA_TEXT.test(error)) {
    // For a model's tool that died before its result, Paperclip's error names only the last event.
    const printed = (state?.stderrExcerpt ?? "").split("\n").filter(isRunsOwn).join("\n");
    return { runId, kind: "crash", error: error || printed, code };
  }
  const resetsAt = state?.resultJson?.retryNotBefore ?? resetNamedIn(error, finishedAt ?? createdAt);
  return { runId, kind: "quota", error, resetsAt };
}

/** As in "resets 4am (UTC)" or "resets 11:30pm (Europe/Berlin)". */
function resetNamedIn(error: string, failedAt: Date): Date | undefined {
  const [, hour, minute = "0", half = "", zone = ""] =
    /resets (?:at )?(1[0-2]|[1-9])(?::([0-5]\d))? ?([ap])m \(([\w/+-]{1,40})\)/i.exec(error) ?? [];
  if (zone !== "UTC" && !Intl.supportedValuesOf("timeZone").includes(zone)) return undefined;
  const hourOfDay = (Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  return nextSlot(`${Number(minute)} ${hourOfDay} * * *`, zone, failedAt);
}

const logPageSchema = z.object({ content: z.string(), nextOffset: z.number().nullish() });
const LOG_PAGE_BYTES = 1_000_000;
const MOST_LOG_PAGES = 64;

/**
 * When a run last printed, or else started. Paperclip's own figure lags by up to a minute and older
 * releases have none, so one from before `trustedAfter` is checked against the end of the log.
 */
export async function readLastOutputTime(
  paperclip: Paperclip,
  runId: string,
  trustedAfter: Date,
): Promise<Date> {
  const run = await paperclip.get(`/heartbeat-runs/${runId}`, runStateSchema);
  const known = run.lastOutputAt ?? run.startedAt ?? run.createdAt;
  if (known > trustedAfter) return known;
  const end = await readLogEnd(paperclip, runId, run.lastOutputBytes ?? 0);
  const stamp = new Date([...end.matchAll(/^\{"ts":"([^"]{1,40})"/gm)].at(-1)?.[1] ?? 0);
  return stamp > known ? stamp : known;
}

const TAIL_BYTES = 20_000;
const logLineSchema = z.object({ chunk: z.string() });
const streamedSchema = z.object({
  message: z
    .object({ content: z.array(z.object({ text: textIfReadable, name: textIfReadable })) })
    .optional(),
  item: z.object({ text: textIfReadable, command: textIfReadable }).optional(),
  result: textIfReadable,
});

/** The last lines that a run printed, with a model's stream of JSON as its words. Secrets are still in it. */
export async function readLastLines(paperclip: Paperclip, runId: string, most: number): Promise<string> {
  const run = await unlessMissing(paperclip.get(`/heartbeat-runs/${runId}`, runStateSchema));
  const end = await readLogEnd(paperclip, runId, Math.max(0, (run?.lastOutputBytes ?? 0) - TAIL_BYTES));
  return end
    .slice(-TAIL_BYTES)
    .split("\n")
    .map((line) => logLineSchema.safeParse(jsonIn(line)).data?.chunk ?? "")
    .join("")
    .split("\n")
    .flatMap(wordsIn)
    .filter(isRunsOwn)
    .slice(-most)
    .join("\n");
}

function isRunsOwn(line: string): boolean {
  return line.trim() !== "" && !line.startsWith("[paperclip]");
}

function wordsIn(line: string): string[] {
  const event = streamedSchema.safeParse(jsonIn(line)).data;
  if (!event) return [line];
  const parts = event.message?.content.map(({ text, name }) => text ?? (name && `(uses ${name})`)) ?? [];
  return [...parts, event.item?.text ?? event.item?.command, event.result].map((part) => part ?? "");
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
    const filter = { assigneeAgentId: agentId, status: "in_progress" };
    for await (const issues of walkIssues(paperclip, companyId, filter, boardIssueSchema))
      runs.push(...issues.flatMap(({ activeRun }) => activeRun ?? []));
  }
  return [...new Set(runs.filter(({ status }) => status === "running").map(({ id }) => id))];
}
