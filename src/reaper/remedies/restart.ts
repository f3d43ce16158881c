import {
  attemptsOn,
  finishOrder,
  type NewOrder,
  type Order,
  saveOrder,
} from "../../../db/reaper/attempts.ts";
import { ServiceError } from "../../base/errors.ts";
import { plural, sentences } from "../../base/text.ts";
import { readBoard } from "../../board/mirror.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { type Agent, unavailability } from "../../paperclip/agents.ts";
import { hasPendingStage } from "../../paperclip/issue-detail.ts";
import { postOnce } from "../../slack/outbox.ts";
import { dateTime, inline, quoted } from "../../slack/text.ts";
import type { Assessment } from "../assess.ts";
import { makeAttempt, mustNotComment } from "../attempt.ts";
import { CANNOT_RUN } from "../causes.ts";
import { type CompanyFacts, isWatched, readCompanyFacts } from "../facts.ts";
import { canRetry, cappedUntil } from "../ladder.ts";
import { inSlack, issueHeading } from "../messages.ts";
import { stopNewRun } from "../new-run.ts";
import { withReaperLock } from "../pause.ts";
import { wordsOf } from "../reading.ts";
import { assessIssue, reconcileIssue } from "../reconcile.ts";
import { syncWatches } from "../schedule.ts";
import { type AttemptResult, settleAttempt } from "../settle.ts";
import { markNoticesDue, updateStallNotices } from "../stall-notices.ts";
import { agentName } from "../symptoms.ts";
import { recordRemedy } from "../timeline.ts";

// An order is a person's wish that an agent take an issue up: a retry, a reply, a new assignee. It is saved
// first and carried out once, by the press itself or by a later sweep, and typed words are never lost.

interface OrderOutcome {
  runBegan: boolean;
  /** Mrkdwn. It holds the person's own words if they did not reach the agent. */
  words: string;
  /** Why nothing was done, if so. */
  obstacle?: string;
}

/** A busy issue can change between Kiki's read and its write. */
const TRIES = 3;

/**
 * Sets an issue's work going, once for each `key`, unless that would do harm. With a pending review stage or
 * question it only wakes the agent. Not for use in a transaction.
 */
export function restartIssue(
  ctx: CompanyContext,
  issueId: string,
  { key, by, note }: { key: string; by?: string; note?: string },
): Promise<OrderOutcome> {
  return withRemedy(ctx, () => placeOrder(ctx, { key, issueId, kind: "restart", by, note }));
}

/** Runs what a person asked for between two sweeps, and then brings the notices up to date. */
export function withRemedy<T>(ctx: CompanyContext, work: () => Promise<T>): Promise<T> {
  return withReaperLock(ctx, async () => {
    markNoticesDue(ctx);
    try {
      return await work();
    } finally {
      const putOff = (err: unknown): void => ctx.log.warn({ err }, "The next sweep will update the notices");
      await syncWatches(ctx).catch(putOff);
      await updateStallNotices(ctx).catch(putOff);
    }
  });
}

/** The caller holds the reaper's lock. */
export async function placeOrder(ctx: CompanyContext, wish: NewOrder): Promise<OrderOutcome> {
  const order = await saveOrder(ctx, { ...wish, note: wish.note?.trim() || null }, ctx.now());
  if (order.outcome) return order.outcome;
  try {
    const outcome = await carryOut(
      ctx,
      await readCompanyFacts(ctx.paperclip, ctx.company.id),
      order,
      "waiting",
    );
    if (outcome) return outcome;
  } catch (err) {
    if (!(err instanceof ServiceError)) throw err;
    ctx.log.warn({ err, issueId: order.issueId }, "An order will be carried out by a later sweep");
  }
  const kept = order.note ? "your words" : "this";
  const words = `Paperclip has not confirmed it yet. Kiki has saved ${kept}, will send it once, and will tell you what came of it.`;
  return { runBegan: false, words };
}

export async function finishSavedOrder(
  ctx: CompanyContext,
  company: CompanyFacts,
  order: Order,
): Promise<void> {
  await carryOut(ctx, company, order, "gone");
}

async function tellByDm(tx: CompanyContext, order: Order, { words }: OrderOutcome): Promise<void> {
  const issue = (await readBoard(tx)).get(order.issueId);
  const about = `What you asked for ${dateTime(order.at)}${issue ? ` on ${issueHeading(tx, issue)}` : ""}:`;
  if (order.by) await postOnce(tx, `order:${order.key}`, `${about}\n${words}`, { userId: order.by });
}

/** Undefined while its outcome is not known. An asker who is no longer waiting for it gets it by DM. */
async function carryOut(
  ctx: CompanyContext,
  company: CompanyFacts,
  order: Order,
  asker: "waiting" | "gone",
): Promise<OrderOutcome | undefined> {
  let stoppedRun = false;
  for (let tries = 0; tries < TRIES; tries++) {
    const byPerson = order.kind === "restart" ? "unless_stopped_by_hand" : "even_if_stopped_by_hand";
    const assessment = await assessIssue(ctx, company, order.issueId, { byPerson });
    // Once for each order, so that no stop and start can repeat.
    const mayStopRun = tries === 0 && asker === "waiting";
    const tried = assessment
      ? await tryOrder(ctx, order, assessment, mayStopRun)
      : { obstacle: "Paperclip no longer has that issue." };
    if (tried === "stopped_run") stoppedRun = true;
    if (tried === "stopped_run" || tried === "changed") continue;
    if (tried === "unconfirmed") return undefined;
    const outcome = "words" in tried ? tried : notDone(order, tried.obstacle, stoppedRun);
    await inTransaction(ctx, async (tx) => {
      await finishOrder(tx, order.key, outcome);
      if (asker === "gone") await tellByDm(tx, order, outcome);
    });
    await reconcileIssue(ctx, company, order.issueId).catch((err) =>
      ctx.log.warn({ err, issueId: order.issueId }, "The next sweep will read the issue"),
    );
    return outcome;
  }
  return undefined;
}

async function tryOrder(
  ctx: CompanyContext,
  order: Order,
  assessment: Assessment,
  mayStopRun: boolean,
): Promise<OrderOutcome | { obstacle: string } | "stopped_run" | "changed" | "unconfirmed"> {
  const { facts } = assessment;
  const to = facts.company.agents.find(({ id }) => id === order.toAgentId);
  const begun = (await attemptsOn(ctx, order.issueId)).find(({ orderKey }) => orderKey === order.key);
  if (!begun) {
    // An earlier nudge may yet arrive, and two would start two runs.
    if (assessment.count.last?.inDoubt) return "unconfirmed";
    const obstacle = obstacleTo(order, assessment, to, ctx);
    if (obstacle) return { obstacle };
    const goesFirst = mayStopRun && order.kind === "reply" && order.note && !mustNotComment(facts);
    const stop = goesFirst && (await stopNewRun(ctx, facts.issue, facts.runs));
    if (stop) return stop;
  }
  let result: AttemptResult;
  if (begun?.refusal) {
    const arrived = assessment.history.attempts.some(({ number }) => number === begun.number);
    result = { kind: "refused", reason: begun.refusal, arrived };
  } else if (begun) {
    result = await settleAttempt(ctx, begun, { hasNote: Boolean(order.note) });
  } else {
    const by = order.by ? { id: order.by, name: (await ctx.slack.people.get(order.by)).name } : undefined;
    const kind = to ? "reassign" : order.kind === "retry" ? "retry" : "reply";
    const asked = { key: order.key, by, note: order.note ?? undefined };
    result = await makeAttempt(ctx, assessment, { kind, to, toTodo: order.kind === "start", order: asked });
  }
  if (result.kind === "changed" || result.kind === "unconfirmed") return result.kind;
  if (result.kind === "undone")
    return { obstacle: "Someone changed the issue at that very moment, so Kiki put their change back." };
  if (result.kind === "refused" && !result.arrived)
    return { obstacle: `Paperclip refused: “${inline(result.reason, 400)}”.` };

  const agent = to?.name ?? agentName(facts);
  const did = {
    retry: "asked for a retry",
    reply: "replied",
    reassign: `gave it to ${agent}`,
    start: `had ${agent} start it`,
  };
  if (order.by && order.kind !== "restart") await recordRemedy(ctx, order.by, facts.issue, did[order.kind]);
  const where = mustNotComment(facts)
    ? "A comment would cancel the review or question that is pending, so your words are in the issue's document “Kiki's notes”."
    : "Your words are on the issue.";
  const waitsForRun = result.kind === "behind_run" && Boolean(order.note) && !mustNotComment(facts);
  const words = sentences(
    to && `It is now with ${inline(agent)}.`,
    Boolean(order.note) && where,
    runWords(result, agent, to ?? facts.agent),
    waitsForRun && "The next run gets your words, even if this one finishes the issue.",
  );
  return { runBegan: result.kind === "restarted", words };
}

/** What was seen, and no more. */
function runWords(result: AttemptResult, name: string, asked: Agent | undefined): string {
  const agent = inline(name);
  if (result.kind === "restarted") return `A run of ${agent} began.`;
  if (result.kind === "behind_run") return `No new run began, as ${agent} is still in one.`;
  const why = asked && unavailability(asked);
  if (why) return `No run began, because ${agent} ${CANNOT_RUN[why]}.`;
  return result.kind === "refused"
    ? `No run began. Paperclip says: “${inline(result.reason, 400)}”.`
    : "No run has begun. Kiki keeps watching.";
}

function notDone({ note }: Order, why: string, stoppedRun: boolean): OrderOutcome {
  const did = stoppedRun
    ? "Kiki stopped a run that had just begun, but did no more."
    : "Nothing was changed.";
  const back = note ? `\nYour words were not sent. Here they are:\n${quoted(note)}` : "";
  return { runBegan: false, words: `${did} ${why}${back}`, obstacle: why };
}

/** Why the order would do harm or nothing, as mrkdwn. */
function obstacleTo(
  order: Order,
  assessment: Assessment,
  to: Agent | undefined,
  ctx: CompanyContext,
): string | undefined {
  const { facts, reading, count } = assessment;
  const { issue, waits } = facts;
  const { move } = reading;
  const state = inSlack(wordsOf(move));
  const isStartable = order.kind === "start" && ["backlog", "cancelled"].includes(issue.status);
  if (order.kind === "start" ? !isStartable : !isWatched(issue)) return state;
  const question =
    waits.question && "A question is pending on it, which a comment would cancel. Answer that instead.";
  if (order.kind === "reply") return question;
  if (order.toAgentId) {
    if (!to || unavailability(to)) return "That agent cannot run any more.";
    if (hasPendingStage(issue)) return "Its review is pending, and a new assignee would erase that.";
    if (order.fromAgentId !== null && order.fromAgentId !== (issue.assigneeAgentId ?? ""))
      return "Its assignee has changed meanwhile.";
    return question ?? (move.whose === "nobody" && move.stall.cause === "held" ? state : undefined);
  }
  const capped = order.kind === "retry" && canRetry(move) && cappedUntil(count, ctx.company.reaper);
  if (capped)
    return `It has had ${plural(count.today.length, "nudge")} within a day, the most that Kiki sends until ${dateTime(capped)}. *Reply…* wakes the agent now.`;
  const mayWake =
    order.kind === "restart" && move.whose === "person" && ["question", "approval"].includes(move.on);
  return canRetry(move) || (mayWake && facts.agent && !unavailability(facts.agent)) ? undefined : state;
}
