import { saveNote } from "../../db/reaper/notes.ts";
import { readUntil } from "../base/read-until.ts";
import { elapsed, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { getAgent } from "../paperclip/agents.ts";
import { interruptForComments } from "../paperclip/comments.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { findIssueDetail, type IssueDetail } from "../paperclip/issue-detail.ts";
import { resumesAtAComment } from "../paperclip/recovery.ts";
import { cancelRun, type Run, stageOfRun } from "../paperclip/runs.ts";
import { addToTimeline } from "./timeline.ts";

// A run that has only just begun gives way to a message. Left to wait behind it, the message would come
// too late for the work, and reopen the issue if the run finishes that.

/** A run younger than this has hardly done more than start. */
const JUST_BEGUN = 15 * SECOND;
/** These add up to 10 s. */
const PAUSES = Array<number>(50).fill(200);
const STOPPED = "A run had just begun without the message, so Kiki stopped it for one that has it.";

export function runUnderWay(runs: Run[]): Run | undefined {
  return runs.find(({ status }) => status === "running");
}

/** Before the message is written. True if there was such a run, and the issue must be read again. */
export async function stopNewRun(ctx: CompanyContext, issue: IssueDetail, runs: Run[]): Promise<boolean> {
  const run = await newRunIn(ctx, runs);
  if (!run) return false;
  if (!(await prepareStop(ctx, issue, run))) return true;
  if ((await cancelRun(ctx.paperclip, run.runId)) === "cancelled")
    await addToTimeline(ctx, issue.identifier, "restarted", STOPPED);
  // Paperclip starts no run for a comment while it clears up after this one.
  await readUntil(
    () => findIssueDetail(ctx.paperclip, issue.id),
    (found) => found?.executionBlocker?.recoveryActionId !== null,
    PAUSES,
  );
  return true;
}

/** For a run that began as the message was written. True if Paperclip starts another in its place. */
export async function replaceNewRun(ctx: CompanyContext, issue: IssueDetail, runs: Run[]): Promise<boolean> {
  const run = await newRunIn(ctx, runs);
  if (!run || !(await prepareStop(ctx, issue, run))) return false;
  try {
    await interruptForComments(ctx.paperclip, issue.id, run.runId);
  } catch (error) {
    if (error instanceof PaperclipError && error.outcome === "refused") return false;
    throw error;
  }
  await addToTimeline(ctx, issue.identifier, "restarted", STOPPED);
  return true;
}

async function newRunIn({ paperclip }: CompanyContext, runs: Run[]): Promise<Run | undefined> {
  const run = runUnderWay(runs);
  if (!run?.startedAt || elapsed(run.startedAt, paperclip.now()) > JUST_BEGUN) return undefined;
  // Any other agent would stand still until a person had said what the stopped run did.
  return resumesAtAComment((await getAgent(paperclip, run.agentId)).adapterType) ? run : undefined;
}

/** False if the run has ended, or cannot be stopped safely. */
async function prepareStop(ctx: CompanyContext, issue: IssueDetail, { runId }: Run): Promise<boolean> {
  // Stopped before it has a process, a run leaves a hold that no comment lifts.
  const stage = await readUntil(
    () => stageOfRun(ctx.paperclip, runId),
    (found) => found !== "starting",
    PAUSES,
  );
  if (stage !== "working") return false;
  // Without this, Kiki would take its own stop for a person's wish that the work stay stopped.
  await saveNote(ctx, { issueId: issue.id, kind: "stopped", ref: runId, at: ctx.now() });
  return true;
}
