import { type Attempt, claimWake, dropAttempt, updateAttempt } from "../../db/reaper/attempts.ts";
import { findWatch, updateWatch } from "../../db/reaper/watches.ts";
import { nextTry, sending, UNSENT } from "../base/pending-write.ts";
import { readUntil } from "../base/read-until.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import { type IssueEvent, readHistory } from "../board/history.ts";
import { type LostRace, lostRace, undoLostRace } from "../board/lost-race.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { isHeldBack, listComments } from "../paperclip/comments.ts";
import { PaperclipError } from "../paperclip/error.ts";
import {
  agentInCharge,
  findIssueDetail,
  type IssueDetail,
  scheduledRetryAt,
} from "../paperclip/issue-detail.ts";
import { cancelQueuedComment } from "../paperclip/issue-writes.ts";
import { isClosed } from "../paperclip/issues.ts";
import { isLive, listRuns, type Run } from "../paperclip/runs.ts";
import { retryNow, wakeAgent } from "../paperclip/wake.ts";
import { isWatched, ownRuns } from "./facts.ts";
import { type SeenAttempt, seenAttempts } from "./history.ts";
import { NOTES_KEY } from "./markers.ts";
import { replaceNewRun, runUnderWay, stopUnwantedRun } from "./new-run.ts";
import { openBlockers } from "./symptoms.ts";
import { addToTimeline } from "./timeline.ts";

// Sees an attempt through. It goes by what Paperclip holds, so any process can take it up after a crash.

export type AttemptResult =
  | { kind: "restarted" | "behind_run" | "no_run" | "unconfirmed" | "undone" | "changed" }
  /** `arrived` if the comment stands, and only the run was refused. */
  | { kind: "refused"; reason: string; arrived?: boolean };

/** What Paperclip shows of an attempt. */
interface Effects {
  issue: IssueDetail;
  events: IssueEvent[];
  /** Undefined while its comment is not there. */
  seen?: SeenAttempt;
  /** The runs of its agent since then, and an older retry that was given its comment. */
  runs: Run[];
  /** Those from before that are still live. */
  earlier: Run[];
  /** Its comment waits for another run to be over. */
  isHeld: boolean;
}

/** Paperclip starts a run within 150 ms when it is idle. These add up to 3 s. */
const PAUSES = [100, 200, 400, 800, 1500];
/** Paperclip's recovery answers a cancelled run a little later, with a retry or by blocking the issue. */
const UNDO_FOR = 2 * MINUTE;
const MOST_LOST = 5;

/** Undoes it if it lost a race, and makes the one wake call if no run came. */
export async function settleAttempt(
  ctx: CompanyContext,
  attempt: Attempt,
  { expectRun = true, hasNote = false } = {},
): Promise<AttemptResult> {
  const lookedAt = ctx.now();
  const onlySaysGoOn = !hasNote && attempt.agentId === attempt.formerAgentId;
  let effects = await awaitEffects(
    ctx.paperclip,
    attempt,
    (found) =>
      !expectRun ||
      !found.seen ||
      hasOwnRun(found) ||
      waitsInRetry(found) ||
      (isBehindRun(found) && (onlySaysGoOn || Boolean(runUnderWay(allRuns(found))))) ||
      Boolean(raceLostBy(attempt, found)),
  );
  const isStillToWake = attempt.wakesAfter && !attempt.wokeAt;
  if (effects && !effects.seen && !isStillToWake) {
    const write = sending(UNSENT, ctx.paperclip.timeout, attempt.wokeAt ?? attempt.at);
    if (nextTry(write, lookedAt).kind === "send") {
      await loseAttempt(ctx, attempt, "it did not appear on the issue");
      await addToTimeline(
        ctx,
        effects.issue.identifier,
        "lost",
        "That request never arrived, so it does not count.",
      );
    }
    return { kind: "unconfirmed" };
  }
  // Left to wait, the comment would get a run of its own later, and reopen the issue if that is done by then.
  if (effects && isBehindRun(effects) && !raceLostBy(attempt, effects)) {
    if (!onlySaysGoOn) {
      const isReplaced = await replaceNewRun(ctx, effects.issue, allRuns(effects));
      effects = await awaitEffects(ctx.paperclip, attempt, (found) => !isReplaced || hasOwnRun(found));
    } else if (await takeBack(ctx, attempt, effects)) return { kind: "behind_run" };
  }
  const result: AttemptResult = effects
    ? await conclude(ctx, attempt, effects, hasNote)
    : { kind: "changed" };
  if (
    result.kind === "unconfirmed" ||
    (result.kind === "undone" && elapsed(attempt.at, ctx.now()) < UNDO_FOR)
  )
    return result;
  const refusal = result.kind === "refused" ? result.reason : null;
  await inTransaction(ctx, async (tx) => {
    await updateAttempt(tx, attempt, { pending: false, refusal });
    await updateWatch(tx, attempt.issueId, { dueAt: tx.now(), lostAttempts: null });
    const words = refusal ? `Paperclip refused: ${refusal}` : TIMELINE[result.kind];
    if (effects && words) await addToTimeline(tx, effects.issue.identifier, result.kind, words);
  });
  return result;
}

const TIMELINE: Partial<Record<AttemptResult["kind"], string>> = {
  restarted: "Restarted: a new run was seen.",
  no_run: "No new run was seen.",
};

/**
 * An attempt that is known not to have arrived does not count, and is made again under the same
 * number. So many in a row are taken for a refusal, or the stall would never reach a lead.
 */
export function loseAttempt(ctx: CompanyContext, attempt: Attempt, reason: string): Promise<void> {
  const { issueId, kind, number, orderKey } = attempt;
  return inTransaction(ctx, async (tx) => {
    const lost = 1 + ((await findWatch(tx, issueId))?.lostAttempts ?? 0);
    const givesUp = lost >= MOST_LOST;
    const refusal = `${lost} tries in a row failed: ${reason}`;
    if (givesUp) await updateAttempt(tx, attempt, { pending: false, refusal });
    else await dropAttempt(tx, attempt);
    const retryAs = kind === "retry" && !orderKey && !givesUp ? number : undefined;
    await updateWatch(tx, issueId, { lostAttempts: givesUp ? null : lost, dueAt: tx.now(), retryAs });
  });
}

/** Paperclip can make a run and cancel it unstarted. One that was stopped for the comment never had it. */
function hasRun({ runs, seen }: Pick<Effects, "runs" | "seen">): boolean {
  const gaveWay = (run: Run): boolean => run.errorCode === "operator_interrupted" && !answers(run, seen);
  return runs.some((run) => isLive(run) || (run.startedAt && !gaveWay(run)));
}

function answers({ runId, wakeCommentId }: Run, seen: SeenAttempt | undefined): boolean {
  return seen !== undefined && (wakeCommentId === seen.id || runId === seen.id);
}

/** Paperclip has given the comment to a run that it scheduled for later. */
function waitsInRetry({ runs, seen }: Effects): boolean {
  return runs.some((run) => run.status === "scheduled_retry" && answers(run, seen));
}

/** Paperclip may begin a run of its own in the same moment. */
function hasOwnRun({ runs, seen }: Pick<Effects, "runs" | "seen">): boolean {
  return hasRun({ runs: runs.filter((run) => answers(run, seen)), seen });
}

async function conclude(
  ctx: CompanyContext,
  attempt: Attempt,
  effects: Effects,
  hasNote: boolean,
): Promise<AttemptResult> {
  const { issue, seen } = effects;
  const race = raceLostBy(attempt, effects);
  if (race) {
    try {
      await undoAttempt(ctx, attempt, race);
      return { kind: "undone" };
    } catch (error) {
      if (!(error instanceof PaperclipError) || error.outcome !== "refused") throw error;
      return { kind: "refused", reason: error.reason };
    }
  }
  if (hasRun(effects)) return { kind: "restarted" };
  if (effects.earlier.length > 0) return { kind: "behind_run" };
  // Paperclip is clearing up after a run. A wake would go ahead, and the comment reopen what that finishes.
  if (effects.isHeld && !issue.executionBlocker?.recoveryActionId) return { kind: "no_run" };
  // A wake runs an issue whatever its status.
  const mayWake = isWatched(issue) && agentInCharge(issue) === attempt.agentId;
  if (!mayWake || openBlockers(effects).length > 0 || !(await claimWake(ctx, attempt, ctx.now())))
    return { kind: "no_run" };

  // Of a wake, only the reason reaches the agent's prompt.
  const isNoteInDocument = hasNote && Boolean(attempt.wakesAfter);
  const reason = isNoteInDocument
    ? `A person's message is in this issue's document "${NOTES_KEY}"`
    : "kiki_nudge";
  const request = { issueId: issue.id, reason, intentKey: `wake:${issue.id}:${attempt.number}` };
  const call =
    scheduledRetryAt(issue) && !isNoteInDocument
      ? retryNow(ctx.paperclip, issue.id)
      : wakeAgent(ctx.paperclip, attempt.agentId, request);
  const wake = await call.catch((error: PaperclipError) => error);
  if (wake instanceof PaperclipError && wake.outcome === "not_sent") {
    await (seen ? updateAttempt(ctx, attempt, { wokeAt: null }) : dropAttempt(ctx, attempt));
    throw wake;
  }
  if (!(wake instanceof PaperclipError) && wake.started) return { kind: "restarted" };
  // The comment's own run may have come late, and be why the wake was skipped.
  const after = await readEffects(ctx.paperclip, attempt);
  if (after && hasRun(after)) return { kind: "restarted" };
  if (wake instanceof PaperclipError && wake.outcome === "unknown")
    return { kind: seen ? "no_run" : "unconfirmed" };
  return { kind: "refused", reason: wake.reason, arrived: seen !== undefined || isNoteInDocument };
}

function isBehindRun(effects: Effects): boolean {
  return effects.isHeld && allRuns(effects).some(isLive);
}

function allRuns({ earlier, runs }: Effects): Run[] {
  return [...earlier, ...runs];
}

/** The agent never reads it, so it does not count. False if it has been given to the agent after all. */
async function takeBack(ctx: CompanyContext, attempt: Attempt, { issue, seen }: Effects): Promise<boolean> {
  if (!seen) return false;
  try {
    await cancelQueuedComment(ctx.paperclip, issue.id, seen.id);
  } catch (error) {
    if (error instanceof PaperclipError && error.outcome === "refused") return false;
    throw error;
  }
  await inTransaction(ctx, async (tx) => {
    await dropAttempt(tx, attempt);
    await updateWatch(tx, issue.id, { dueAt: tx.now(), lostAttempts: null });
    const words = "A run had just begun, so Kiki took its comment back. It does not count.";
    await addToTimeline(tx, issue.identifier, "undone", words);
  });
  return true;
}

async function readEffects(paperclip: Paperclip, attempt: Attempt): Promise<Effects | undefined> {
  const issue = await findIssueDetail(paperclip, attempt.issueId);
  if (!issue) return undefined;
  const [comments, events, listed] = await Promise.all([
    listComments(paperclip, issue.id),
    readHistory(paperclip, issue.id),
    listRuns(paperclip, issue.id),
  ]);
  const own = ownRuns(issue, listed, attempt.agentId).filter(({ agentId }) => agentId === attempt.agentId);
  const seen = seenAttempts({ comments, events, runs: own }, [attempt]).find(
    ({ number }) => number === attempt.number,
  );
  const runs = own.filter(
    (run) => seen && (run.createdAt >= seen.at || (run.retryOfRunId && answers(run, seen))),
  );
  const earlier = own.filter((run) => isLive(run) && !runs.includes(run));
  const mayBeHeld = seen !== undefined && !attempt.wakesAfter && !hasOwnRun({ runs, seen });
  const isHeld = mayBeHeld && (await isHeldBack(paperclip, issue.id, seen.id));
  return { issue, events, seen, runs, earlier, isHeld };
}

/** Reads until there is `enough` to go on, or for 3 s. */
function awaitEffects(
  paperclip: Paperclip,
  attempt: Attempt,
  enough: (effects: Effects) => boolean,
): Promise<Effects | undefined> {
  return readUntil(
    () => readEffects(paperclip, attempt),
    (effects) => !effects || enough(effects),
    PAUSES,
  );
}

/** What someone had set between Kiki's last read and its comment, if anything. */
function raceLostBy(attempt: Attempt, { seen, events }: Effects): LostRace | undefined {
  if (!seen?.edit) return undefined;
  const { edit } = seen;
  const move = events.slice(0, events.indexOf(edit)).findLast(({ to }) => to.status);
  // The move's own entry can be logged after Kiki's, and a comment does not show one to the backlog.
  const before = edit.status?.from ?? move?.to.status;
  // Only the write itself proves a block: Paperclip unblocks an issue for a run without logging that.
  const blockedByChoice =
    edit.status?.from === "blocked" && move?.to.status === "blocked" && move.by !== "paperclip";
  const wasMoved =
    before !== attempt.formerStatus &&
    (isClosed(before) || before === "backlog" || blockedByChoice || edit.status?.from === "in_review");
  if (!wasMoved) {
    const race = lostRace({ assigneeAgentId: attempt.formerAgentId || null }, edit);
    // Its status stays: to set `blocked` again would read as a person's choice.
    const { status: _, ...restore } = race?.restore ?? {};
    return race && { wrote: race.wrote, restore };
  }
  // The status is put back whatever it is by now, as Paperclip's recovery may have changed it again.
  const { status: _, ...wrote } = edit.to;
  return { wrote, restore: { ...edit.from, status: before } };
}

/** Puts back what an attempt overwrote, and cancels the runs that it caused. Safe to repeat. */
async function undoAttempt(ctx: CompanyContext, attempt: Attempt, race: LostRace): Promise<void> {
  const { paperclip } = ctx;

  async function putBack(): Promise<void> {
    const found = await readEffects(paperclip, attempt);
    if (!found || hasMovedOn(found, race) || !(await undoLostRace(ctx, attempt.issueId, race))) return;
    const words =
      "Someone had changed it in the instant before Kiki's comment, so Kiki put their change back.";
    await addToTimeline(ctx, found.issue.identifier, "undone", words);
  }

  await putBack();
  const found = await awaitEffects(paperclip, attempt, ({ runs }) => runs.length > 0);
  if (!found || hasMovedOn(found, race)) return;
  // A run that fails on the closed issue is followed by a scheduled retry, for the same comment.
  const caused = found.runs.filter(
    ({ wakeCommentId }, index) => index === 0 || wakeCommentId === found.seen?.id,
  );
  // One that was queued already could start only because the attempt had undone the change.
  const letStart = found.earlier.filter(
    ({ startedAt }) => !startedAt || (found.seen && startedAt >= found.seen.at),
  );
  for (const run of [...letStart, ...caused])
    if (!run.finishedAt) await stopUnwantedRun(ctx, found.issue, run);
  await putBack();
}

/** A person has set another status or assignee since, and theirs is the last word. */
function hasMovedOn({ seen, events }: Effects, { restore }: LostRace): boolean {
  return events.some(
    ({ id, by, at, status, from }) =>
      by === "person" &&
      id !== seen?.edit?.id &&
      seen !== undefined &&
      at > seen.at &&
      ((restore.status !== undefined && status !== undefined && status.to !== restore.status) ||
        (restore.assigneeAgentId !== undefined && from.assigneeAgentId === restore.assigneeAgentId)),
  );
}
