import pLimit from "p-limit";
import {
  addOrder,
  changeOrder,
  findOrder,
  highestNumber,
  laneOf,
  type Order,
  type OrderRow,
  openOrdersIn,
} from "../../db/orders.ts";
import { saveStop } from "../../db/reaper/notes.ts";
import type { Change, OrderState, Outcome, Route, Sending } from "../../db/schema/orders.ts";
import { errorText, ServiceError } from "../base/errors.ts";
import { failed, pauseAfter, sending, UNSENT } from "../base/pending-write.ts";
import { sentences, withoutControls } from "../base/text.ts";
import { later, MINUTE, SECOND } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { HeldBack } from "../paperclip/dry-run.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { agentInCharge } from "../paperclip/issue-detail.ts";
import { cancelQueuedComment, updateIssue } from "../paperclip/issue-writes.ts";
import { cancelRun, isLive } from "../paperclip/runs.ts";
import { MOST_UPLOADS } from "../paperclip/uploads.ts";
import { look, type Sight } from "./look.ts";
import { stillOverwritten } from "./lost-race.ts";
import { holdsUpOthers, landedBy, nextStep, type Step } from "./next-step.ts";
import { isNumbered, MESSAGE_FOR_YOU, progressOf, refusalWords } from "./order.ts";
import { ended, saveOrder } from "./save.ts";
import { send } from "./send.ts";

// Takes an issue's orders as far as they go without waiting. Any process can take them up at any point.

export type NewOrder = Pick<
  OrderRow,
  "key" | "kind" | "issueId" | "by" | "words" | "did" | "pressId" | "receipt" | "number"
> &
  Partial<Pick<OrderRow, "state" | "agentId">> & { action: NonNullable<OrderRow["action"]> };

const BACKOFF = { first: SECOND, longest: MINUTE };
const SHORTEST_PAUSE = 200;
/** With the pauses between them, about eight minutes. A stall is not kept from the leads for so long. */
const MOST_LOST = { nudge: 5, other: 12 };
/** More in one pass would be going round in circles. */
const MOST_STEPS = 10;
/** Half of the writes that the client sends at a time, so that a press for many issues holds up no other. */
const ISSUES_AT_ONCE = 2;
/** What a prompt holds of one comment. */
const JOINED_UP_TO = 3500;

/** Saves each order once for its key, and takes it as far as it goes now. Not for use in a transaction. */
export async function giveOrders(ctx: CompanyContext, wanted: NewOrder[]): Promise<Order[]> {
  await inTransaction(ctx, async (tx) => {
    const at = tx.now();
    for (const { words, state = { is: "queued" } as const, ...order } of wanted)
      await addOrder(tx, {
        ...order,
        words: withoutControls(words ?? "").trim() || null,
        state,
        at,
        dueAt: at,
      });
  });
  const lanes = new Set(wanted.map(({ issueId = null, key }) => laneOf({ issueId, key })));
  await pLimit(ISSUES_AT_ONCE).map(lanes, (lane) => carryOutNow(ctx, lane));
  return (await Promise.all(wanted.map(({ key }) => findOrder(ctx, key)))).flatMap((order) => order ?? []);
}

/** Undefined only if the order has a number, and another has taken it. */
export async function giveOrder(ctx: CompanyContext, wanted: NewOrder): Promise<Order | undefined> {
  return (await giveOrders(ctx, [wanted]))[0];
}

/** The order as it stands once all that is due has been done. */
export async function pursue(ctx: CompanyContext, order: Order): Promise<Order | undefined> {
  if (!order.dueAt) return order;
  await carryOutNow(ctx, laneOf(order));
  return findOrder(ctx, order.key);
}

async function carryOutNow(ctx: CompanyContext, lane: string): Promise<void> {
  await withLane(ctx, lane, () => carryOut(ctx, lane)).catch((err) =>
    ctx.log.warn({ err }, "An order is saved, and will be tried again"),
  );
  ctx.wakeCourier();
}

export function laneLock({ company }: CompanyContext, lane: string): string {
  return `orders:${company.id}:${lane}`;
}

export function withLane<T>(ctx: CompanyContext, lane: string, work: () => Promise<T>): Promise<T> {
  return ctx.locks.exclusive(laneLock(ctx, lane), work);
}

/** The caller holds the lane's lock. */
export async function carryOut(ctx: CompanyContext, lane: string): Promise<void> {
  const open = await joinWaitingWords(ctx, await openOrdersIn(ctx, lane));
  const isDue = ({ dueAt }: Order): boolean => Number(dueAt) <= Number(ctx.now());
  for (const [index, order] of open.entries()) {
    const rest = open.slice(index + 1);
    // Words that wait are not overtaken, and a guard would take the next order's run for its own.
    const makesWay = ["behind_run", "guarding"].includes(order.state.is) && rest.some(isDue);
    const after = isDue(order) || makesWay ? await advance(ctx, order, rest.length > 0) : order;
    if (!after) return;
    if (!holdsUpOthers(after)) continue;
    for (const next of rest) await changeOrder(ctx, next, { dueAt: after.dueAt });
    return;
  }
}

/** One run gets all that a person wrote during the last. Sent one by one, the first could close the issue. */
async function joinWaitingWords(ctx: CompanyContext, open: Order[]): Promise<Order[]> {
  const isReply = ({ kind, words, action }: Order): boolean =>
    kind === "reply" && words !== null && action?.do === "wake" && !action.move;
  const first = open.find((order) => isReply(order) && order.state.is === "behind_run");
  const next = first && open[open.indexOf(first) + 1];
  const words = `${first?.words}\n\n${next?.words}`;
  if (!next || !isReply(next) || next.by !== first.by || next.route || words.length > JOINED_UP_TO)
    return open;
  const action = withFilesOf(first.action as Change, next.action as Change);
  if ((action.attachmentIds?.length ?? 0) > MOST_UPLOADS) return open;
  const outcome = { is: "joined", words: "These words go along with your later ones." } as const;
  await saveOrder(ctx, first, ended(outcome), {}, async (tx) => {
    if (!(await changeOrder(tx, next, { words, action })))
      throw new Error("Another process has taken up these orders");
  });
  return joinWaitingWords(ctx, await openOrdersIn(ctx, laneOf(first)));
}

/** A reply's files are named in its `say`, after Kiki's introduction. */
function withFilesOf(earlier: Change, reply: Change): Change {
  if (earlier.say === MESSAGE_FOR_YOU) return reply;
  return {
    ...reply,
    say: sentences(earlier.say, reply.say?.replace(MESSAGE_FOR_YOU, "").trim()),
    attachmentIds: [...new Set([earlier, reply].flatMap(({ attachmentIds = [] }) => attachmentIds))],
  };
}

/** Undefined if another process has taken the order up. */
async function advance(ctx: CompanyContext, first: Order, isFollowed: boolean): Promise<Order | undefined> {
  let order: Order | undefined = first;
  let seen: { sight: Sight; at: number } | undefined;
  try {
    for (let steps = 0; order?.dueAt && steps < MOST_STEPS; steps++) {
      const at = Number(ctx.now());
      seen ??= { at, sight: await look(ctx, order) };
      const { sight } = seen;
      const step = nextStep(
        isFollowed && order.state.is === "guarding"
          ? { ...order, state: { ...order.state, seenAt: 0 } }
          : order,
        sight,
        seen.at,
      );
      if (step.do === "wait")
        return await saveOrder(ctx, order, { dueAt: lookAgainAt(ctx, step), failures: 0 });
      if (step.do !== "enter") seen = undefined;
      order = await take(ctx, order, step, sight);
      if (order && order.failures > 0) return order;
    }
    return order?.dueAt ? await saveOrder(ctx, order, { dueAt: later(ctx.now(), SECOND) }) : order;
  } catch (err) {
    if (!(err instanceof ServiceError) || !order) throw err;
    return putOff(ctx, order, err);
  }
}

function lookAgainAt(
  { company, now }: CompanyContext,
  { since, until = Infinity }: { since: number; until?: number },
): Date {
  const at = Number(now());
  const pause = Math.min(Math.max(SHORTEST_PAUSE, (at - since) / 2), company.requests.every);
  return new Date(Math.min(at + pause, until));
}

async function take(
  ctx: CompanyContext,
  order: Order,
  step: Exclude<Step, { do: "wait" }>,
  sight: Sight,
): Promise<Order | undefined> {
  const issueId = order.issueId ?? "";
  switch (step.do) {
    case "enter":
      return saveOrder(
        ctx,
        order,
        step.state.is === "ended" ? ended(step.state.outcome) : { state: step.state, failures: 0 },
        sight,
      );
    case "send":
      return sendBy(ctx, order, step.route, sight);
    case "count_as_lost":
      // The wait for it to land has been pause enough.
      return loseWrite(ctx, order, "it did not appear on the issue", sight, (change) =>
        saveOrder(ctx, order, { ...change, failures: 0 }),
      );
    case "take_back": {
      // Refused if the agent has been given it after all, which the next look shows.
      const isRefused = await cancelQueuedComment(ctx.paperclip, issueId, step.commentId).then(
        () => false,
        unlessRefused,
      );
      return isRefused
        ? putOff(ctx, order)
        : saveOrder(ctx, order, { state: { is: "queued" }, number: null, failures: 0 }, sight);
    }
    case "put_back": {
      const saved = await saveOrder(ctx, order, { state: step.state, failures: 0 }, sight);
      const fields = sight.issue ? stillOverwritten(sight.issue, step.state.race) : {};
      if (saved && step.heldCommentId)
        await cancelQueuedComment(ctx.paperclip, issueId, step.heldCommentId).catch((err) =>
          ctx.log.warn({ err, issueId }, "A comment that lost a race stays in Paperclip's queue"),
        );
      if (!saved || Object.keys(fields).length === 0) return saved;
      return updateIssue(ctx.paperclip, issueId, fields).then(
        () => saved,
        (error) => afterFailure(ctx, saved, error, sight),
      );
    }
    case "stop":
      // Saved first, or the reaper would take it for a person's wish that the work stay stopped.
      if (!(order.action?.do === "stop" && order.action.forGood))
        await saveStop(ctx, issueId, step.runId, ctx.now());
      return cancelRun(ctx.paperclip, step.runId).then(
        (status) =>
          isLive({ status })
            ? loseWrite(ctx, order, `the run is still ${status}`, sight)
            : saveOrder(ctx, order, { failures: 0 }),
        (error) => afterFailure(ctx, order, error, sight),
      );
  }
}

function unlessRefused(error: unknown): true {
  if (error instanceof PaperclipError && error.outcome === "refused") return true;
  throw error;
}

async function sendBy(
  ctx: CompanyContext,
  unsent: Order,
  route: Route,
  sight: Sight,
): Promise<Order | undefined> {
  const { issue, runs } = sight;
  const { action, kind, issueId } = unsent;
  const after = unsent.state.is === "landed" ? unsent.state : undefined;
  const times = runs.flatMap(({ createdAt, startedAt }) => [Number(createdAt), Number(startedAt)]);
  const since = times.reduce((last, time) => Math.max(last, time), Number(issue?.updatedAt ?? 0));
  const read = issue
    ? { status: issue.status, assigneeAgentId: issue.assigneeAgentId, assigneeUserId: issue.assigneeUserId }
    : {};
  // After the look, which may be slow: the wait for a write in flight counts from here. A note may go before it.
  const { mayLandUntil = 0 } = sending(
    UNSENT,
    (route === "comment" ? 1 : 2) * ctx.paperclip.timeout,
    ctx.now(),
  );
  const state: Sending = { is: "sending", route, since, mayLandUntil, read, after };
  const change: Partial<Order> = { state };
  if (!after) {
    const to = action && "move" in action ? action.move?.assigneeAgentId : undefined;
    // A review stage that is sent back returns to whoever handed it in.
    const author = action?.do === "verdict" ? issue?.executionState?.returnAssignee?.agentId : undefined;
    Object.assign(change, { route, agentId: to ?? (issue && agentInCharge(issue)) ?? author ?? null });
    if (isNumbered(kind) && issueId) {
      change.number = unsent.number ?? 1 + Math.max(sight.lastNumber ?? 0, await highestNumber(ctx, issueId));
      // A scheduled retry is made long before it is brought forward.
      const retry = route === "retry_now" && runs.find(({ status }) => status === "scheduled_retry");
      change.wakesAfter = route === "comment" ? null : new Date(retry ? Number(retry.createdAt) - 1 : since);
    }
  }
  const order = await changeOrder(ctx, unsent, change);
  if (!order) return undefined;
  const sent = await send(ctx, order, route, sight).catch(
    (error: unknown) => ({ is: "failed", error }) as const,
  );
  if (sent.is === "failed") return afterFailure(ctx, order, sent.error, sight);
  if (sent.is === "written") return { ...order, failures: 0 };
  if (sent.is === "created")
    return take(
      ctx,
      order,
      nextStep(order, { ...sight, created: sent.issue }, 0) as Extract<Step, { do: "enter" }>,
      sight,
    );
  const refusal = sent.wake.is === "skipped" ? refusalWords(sent.wake.reason) : undefined;
  return saveOrder(
    ctx,
    order,
    { state: { ...landedBy(state, Number(ctx.now())), refusal }, failures: 0 },
    sight,
  );
}

async function afterFailure(
  ctx: CompanyContext,
  order: Order,
  error: unknown,
  sight: Sight,
): Promise<Order | undefined> {
  if (!(error instanceof ServiceError)) throw error;
  const { state } = order;
  const reason = error instanceof PaperclipError ? error.reason : errorText(error);
  const isPaperclips = error instanceof PaperclipError;
  if (isPaperclips && error.outcome === "refused") {
    if (state.is !== "sending" || !(state.after || (state.route === "wake" && error.status)))
      return saveOrder(ctx, order, ended({ is: "refused", words: refusalWords(reason) }), sight);
    const landed = { ...landedBy(state, Number(ctx.now())), refusal: refusalWords(reason) };
    return saveOrder(ctx, order, { state: landed, failures: 0 }, sight);
  }
  if (state.is !== "sending") return putOff(ctx, order, error);
  if (isPaperclips && error.outcome === "unknown") {
    const { mayLandUntil = 0 } = failed(UNSENT, "unknown", ctx.now());
    return putOff(ctx, order, error, { state: { ...state, mayLandUntil } });
  }
  // Not so when Paperclip is down or refuses the key: the leads hear of that in other ways.
  const isTurnedAway = isPaperclips && (error.status === 408 || error.status === 429);
  return isTurnedAway
    ? loseWrite(ctx, order, reason, sight)
    : putOff(ctx, order, error, { state: beforeWrite(state) });
}

function beforeWrite(state: OrderState): OrderState {
  return state.is === "sending" ? (state.after ?? { is: "queued" }) : state;
}

/** It is sent again. So many in a row are taken for a refusal, or it would never reach a person. */
function loseWrite(
  ctx: CompanyContext,
  order: Order,
  reason: string,
  sight: Sight,
  saveForNextTry = (change: Partial<Order>): Promise<Order | undefined> =>
    putOff(ctx, order, undefined, change),
): Promise<Order | undefined> {
  const lostWrites = order.lostWrites + 1;
  if (lostWrites < (order.by || order.kind === "task" ? MOST_LOST.other : MOST_LOST.nudge))
    return saveForNextTry({ state: beforeWrite(order.state), lostWrites });
  const is: Outcome["is"] = progressOf(order) === "landed" ? "run_refused" : "refused";
  return saveOrder(
    ctx,
    order,
    ended({ is, words: refusalWords(`${lostWrites} tries in a row failed: ${reason}`) }),
    sight,
  );
}

function putOff(
  ctx: CompanyContext,
  order: Order,
  err?: Error,
  change: Partial<Order> = {},
): Promise<Order | undefined> {
  if (err && !(err instanceof HeldBack))
    ctx.log.warn({ err, key: order.key }, "An order will be tried again");
  const failures = order.failures + 1;
  const pause = pauseAfter(Math.max(failures, change.lostWrites ?? 0), BACKOFF);
  return saveOrder(ctx, order, { ...change, failures, dueAt: later(ctx.now(), pause) });
}
