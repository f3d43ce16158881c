import { saveStop } from "../../db/reaper/notes.ts";
import { readUntil } from "../base/read-until.ts";
import { elapsed, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { getAgent } from "../paperclip/agents.ts";
import { interruptForComments } from "../paperclip/comments.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { findIssueDetail, type IssueDetail } from "../paperclip/issue-detail.ts";
import { isClosed } from "../paperclip/issues.ts";
import { resumesAtAComment } from "../paperclip/programs/programs.ts";
import { cancelRun, type Run, stageOfRun } from "../paperclip/runs.ts";
import { addToTimeline } from "./timeline.ts";

// Stops a run that has only just begun, without leaving the issue held. Such a run gives way to a message,
// which would otherwise come too late for the work, and reopen the issue if the run finishes that.

/** A run younger than this has hardly done more than start. */
const JUST_BEGUN = 15 * SECOND;
/** These add up to 10 s. */
const PAUSES = Array<number>(50).fill(200);
const STOPPED = "A run had just begun without the message, so Kiki stopped it for one that has it.";

export function runUnderWay(runs: Run[]): Run | undefined {
  return runs.find(({ status }) => status === "running");
}

/** Before the message is written. Undefined if there was no such run. Otherwise, read the issue again. */
export async function stopNewRun(
  ctx: CompanyContext,
  issue: IssueDetail,
  runs: Run[],
): Promise<"stopped_run" | "changed" | undefined> {
  const run = await newRunIn(ctx, runs);
  if (!run) return undefined;
  if (!(await awaitProcess(ctx, run))) return "changed";
  await saveStop(ctx, issue.id, run.runId, ctx.now());
  const wasStopped = (await cancelRun(ctx.paperclip, run.runId)) === "cancelled";
  if (wasStopped) await addToTimeline(ctx, issue.identifier, "restarted", STOPPED);
  // Paperclip starts no run for a comment while it clears up after this one.
  await readUntil(
    () => findIssueDetail(ctx.paperclip, issue.id),
    (found) => found?.executionBlocker?.recoveryActionId !== null,
    PAUSES,
  );
  return wasStopped ? "stopped_run" : "changed";
}

/** For a run that began as the message was written. True if Paperclip starts another in its place. */
export async function replaceNewRun(ctx: CompanyContext, issue: IssueDetail, runs: Run[]): Promise<boolean> {
  const run = await newRunIn(ctx, runs);
  if (!run || !(await awaitProcess(ctx, run))) return false;
  await saveStop(ctx, issue.id, run.runId, ctx.now());
  try {
    await interruptForComments(ctx.paperclip, issue.id, run.runId);
  } catch (error) {
    if (error instanceof PaperclipError && error.outcome === "refused") return false;
    throw error;
  }
  await addToTimeline(ctx, issue.identifier, "restarted", STOPPED);
  return true;
}

/** For a run that Kiki should not have started. Paperclip holds no closed issue, so there it need not wait. */
export async function stopUnwantedRun(ctx: CompanyContext, issue: IssueDetail, run: Run): Promise<void> {
  if (!isClosed(issue.status) && (await newRunIn(ctx, [run]))) await awaitProcess(ctx, run);
  await saveStop(ctx, issue.id, run.runId, ctx.now());
  await cancelRun(ctx.paperclip, run.runId);
}

async function newRunIn({ paperclip }: CompanyContext, runs: Run[]): Promise<Run | undefined> {
  const run = runUnderWay(runs);
  if (!run?.startedAt || elapsed(run.startedAt, paperclip.now()) > JUST_BEGUN) return undefined;
  // Any other agent would stand still until a person had said what the stopped run did.
  return resumesAtAComment((await getAgent(paperclip, run.agentId)).adapterType) ? run : undefined;
}

/** Stopped before it has a process, a run leaves a hold that no comment lifts. False if it ended or got none. */
async function awaitProcess({ paperclip }: CompanyContext, { runId }: Run): Promise<boolean> {
  const stage = await readUntil(
    () => stageOfRun(paperclip, runId),
    (found) => found !== "starting",
    PAUSES,
  );
  return stage === "working";
}
