import type { NumberedOrder } from "../../db/reaper/nudges.ts";
import type { NumberedKind } from "../../db/schema/orders.ts";
import { pauseAfter } from "../base/pending-write.ts";
import { plural, sentences, times } from "../base/text.ts";
import { DAY, elapsed, formatUtc, later, latest, MINUTE } from "../base/time.ts";
import { afterObserving, type Span } from "../board/coverage.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import { passesByItself } from "../paperclip/programs/faults.ts";
import type { Note } from "../steering/markers.ts";
import { CAUSES, type Stall } from "./causes.ts";
import type { History } from "./history.ts";
import type { OwnMove } from "./reading.ts";

// Nudges, then an escalation, then ever rarer tries: where an issue stands on that ladder, and the next step.

interface CountedOrder {
  number: number;
  kind: NumberedKind;
  at: Date;
  refusal?: string;
  restarted: boolean;
  /** It may yet arrive, or turn out not to have. */
  inDoubt: boolean;
}

export interface NudgeCount {
  /** Names this count. Progress, a new assignee or a retry begins another. */
  ref: string;
  nudges: CountedOrder[];
  probes: CountedOrder[];
  last?: CountedOrder;
  escalatedAt?: Date;
  /** The count that ended in the handover with which this one began. */
  handedOver?: NudgeCount & { fromAgentId?: string };
  wasEverHandedOver: boolean;
  /** The times of its nudges in the last day, oldest first, whatever reset the count. */
  today: Date[];
  nextNumber: number;
}

export function nextOrderNumber(orders: { number: number }[]): number {
  return 1 + Math.max(0, ...orders.map(({ number }) => number));
}

/** Joins what Paperclip holds, which survives Kiki's database, with saved orders of unknown outcome. */
export function countNudges(history: History, saved: NumberedOrder[], notes: Note[], now: Date): NudgeCount {
  const seen = new Map(history.orders.map((order) => [order.number, order]));
  const savedByNumber = new Map(saved.map((order) => [order.number, order]));
  const all = [...saved, ...[...seen.values()].filter(({ number }) => !savedByNumber.has(number))]
    .map(
      ({ number, kind, at }): CountedOrder => ({
        ...{ number, kind, at },
        refusal: savedByNumber.get(number)?.refusal ?? undefined,
        inDoubt: savedByNumber.get(number)?.pending === true && !seen.has(number),
        restarted: history.runs.some(({ orderNumber, startedAt }) => orderNumber === number && startedAt),
      }),
    )
    .sort((a, b) => a.number - b.number);
  const isNudge = ({ kind }: CountedOrder): boolean => kind === "nudge" || kind === "retry";
  const whole = {
    wasEverHandedOver: all.some(({ kind }) => kind === "handover"),
    today: all
      .filter((one) => (isNudge(one) || one.kind === "probe") && one.at > later(now, -DAY))
      .map(({ at }) => at),
    nextNumber: nextOrderNumber(all),
  };

  // A handover begins a count only if it arrived.
  const unanswered = all.filter(({ number, kind, at }) => {
    const arrivedAt = seen.get(number)?.at;
    const isKikis = kind !== "reassign" && kind !== "reply";
    return isKikis && (arrivedAt || kind !== "handover") && (arrivedAt ?? at) > history.start.at;
  });

  function lastCountIn(orders: CountedOrder[]): NudgeCount {
    const from = orders.findLastIndex(({ kind }) => kind === "retry" || kind === "handover");
    const opener = orders[from];
    const own = orders.slice(Math.max(0, from));
    const ref = `${history.start.id}.${opener?.number ?? 0}`;
    const fromAgentId = seen.get(opener?.number ?? 0)?.edit?.from.assigneeAgentId ?? undefined;
    return {
      ...whole,
      ref,
      nudges: own.filter(isNudge),
      probes: own.filter(({ kind }) => kind === "probe"),
      last: own.at(-1),
      escalatedAt: notes.find((note) => note.kind === "escalated" && note.ref === ref)?.at,
      handedOver:
        opener?.kind === "handover" ? { ...lastCountIn(orders.slice(0, from)), fromAgentId } : undefined,
    };
  }
  return lastCountIn(unanswered);
}

export type Step =
  | { kind: "wait"; why: "no_stall" | "paused" | "answer" | "cooldown"; until?: Date }
  | { kind: "nudge"; as: "nudge" | "probe" | "retry" }
  | { kind: "escalate"; why: "limit_reached" | "refused" | "daily_cap" }
  /** No nudge would help. */
  | { kind: "tell" }
  /** Too old to nudge unasked. */
  | { kind: "list" }
  /** The sweep tries one of the issues that share the cause, and then the rest. */
  | { kind: "try_later"; at: Date; tellAt: Date };

interface Circumstances {
  /** When Kiki first saw the stall. */
  seenAt?: Date;
  retryAsked?: boolean;
  paused?: boolean;
  unobserved?: readonly Span[];
  lastSignalAt: Date;
}

const OLD_AFTER = 7 * DAY;

/** When the daily cap next has room, if it has none now. With a `limit` of 0, a lead can still retry. */
export function cappedUntil({ today }: NudgeCount, { limit }: ReaperPolicy): Date | undefined {
  const oldest = limit > 0 ? today.at(-2 * limit) : undefined;
  return oldest && later(oldest, DAY);
}

/** Whether a run is what the issue needs, now or once a person has repaired something. */
export function canRetry(move: OwnMove): boolean {
  if (move.whose !== "nobody") return false;
  const { cause } = move.stall;
  return CAUSES[cause].kiki !== "tells" || ["login", "credit", "too_long"].includes(cause);
}

export function nextStep(
  move: OwnMove,
  count: NudgeCount,
  given: Circumstances,
  policy: ReaperPolicy,
  now: Date,
): Step {
  const step = stepUnlessPaused(move, count, given, policy, now);
  const acts = step.kind === "nudge" || step.kind === "escalate";
  return acts && given.paused ? { kind: "wait", why: "paused" } : step;
}

function stepUnlessPaused(
  move: OwnMove,
  count: NudgeCount,
  given: Circumstances,
  policy: ReaperPolicy,
  now: Date,
): Step {
  if (move.whose !== "nobody") {
    if (move.whose === "agent" && !move.running && count.last?.refusal && !count.escalatedAt)
      return { kind: "escalate", why: "refused" };
    return { kind: "wait", why: "no_stall", until: "until" in move ? move.until : undefined };
  }
  const { cause } = move.stall;
  const capped = cappedUntil(count, policy);
  if (canRetry(move) && count.last?.inDoubt) return { kind: "wait", why: "answer" };
  if (canRetry(move) && given.retryAsked && !capped) return { kind: "nudge", as: "retry" };
  if (CAUSES[cause].kiki === "tells") return { kind: "tell" };
  if (CAUSES[cause].kiki === "tries_later") return nextTrial(move.stall, count, policy);

  const answerDue = count.last && afterObserving(given.unobserved ?? [], count.last.at, policy.silentAfter);
  if (count.escalatedAt) return inCooldown(count, count.escalatedAt, policy, now);
  if (count.last?.refusal) return { kind: "escalate", why: "refused" };
  if (!count.last && elapsed(given.lastSignalAt, given.seenAt ?? now) > OLD_AFTER) return { kind: "list" };
  if (answerDue && now < answerDue) return { kind: "wait", why: "answer", until: answerDue };
  if (hasHadAll(count, policy)) return { kind: "escalate", why: "limit_reached" };
  return capped ? { kind: "escalate", why: "daily_cap" } : { kind: "nudge", as: "nudge" };
}

/** A weekly limit has reset by then, so it is something else. */
const TRIALS_END_AFTER = 8 * DAY;

/**
 * At the reset, if one is known. Otherwise after half of `silentAfter` and half as long as the trouble has
 * lasted, so that the trials grow rarer, and work never rests much longer than it had to.
 */
function nextTrial(stall: Stall, { last }: NudgeCount, policy: ReaperPolicy): Step {
  const { since, until, cause, faults = [], failedAt = since } = stall;
  if (policy.limit === 0 || !faults.some(passesByItself)) return { kind: "tell" };
  const triedAt = latest(failedAt, last?.at ?? failedAt);
  if (!until && elapsed(since, triedAt) > TRIALS_END_AFTER) return { kind: "tell" };
  const rest = Math.min((policy.silentAfter + elapsed(since, triedAt)) / 2, policy.cooldown);
  const rested = later(triedAt, rest);
  // Paperclip's own retry is at the reset, and goes first.
  const reset = until && later(until, Math.min(MINUTE, policy.every));
  const isFirst = !last || last.at < since;
  const mayEndSoon = until ? elapsed(since, until) <= policy.hungAfter : cause === "outage";
  return {
    kind: "try_later",
    at: reset && isFirst ? reset : latest(rested, reset ?? rested),
    tellAt: later(since, mayEndSoon ? policy.hungAfter : 0),
  };
}

/** A manager gets one try. The leads know already, and more would only repeat the runs that failed. */
function hasHadAll({ nudges, handedOver }: NudgeCount, { limit }: ReaperPolicy): boolean {
  return handedOver !== undefined || nudges.length >= limit;
}

function inCooldown(count: NudgeCount, escalatedAt: Date, policy: ReaperPolicy, now: Date): Step {
  if (policy.limit === 0) return { kind: "wait", why: "cooldown" };
  const rest = pauseAfter(count.probes.length + 1, { first: policy.cooldown, longest: Infinity });
  const rested = later(count.probes.at(-1)?.at ?? escalatedAt, rest);
  const until = latest(rested, cappedUntil(count, policy) ?? rested);
  return now < until ? { kind: "wait", why: "cooldown", until } : { kind: "nudge", as: "probe" };
}

/** Completes "Kiki will …" and "Kiki would …". */
export function describeStep(step: Step, move: OwnMove, count: NudgeCount, policy: ReaperPolicy): string {
  const nudge = `nudge the agent (${count.nudges.length + 1} of ${policy.limit})`;
  switch (step.kind) {
    case "nudge":
      return { nudge, probe: "try once more", retry: "restart it" }[step.as];
    case "escalate":
      return "stop nudging and tell the leads";
    case "list":
      return "leave it to the leads, as it is over 7 days old";
    case "tell":
      return "leave it to the leads";
    case "try_later":
      return `try again at ${formatUtc(step.at)}`;
    case "wait":
      break;
  }
  if (step.why === "paused") return "do nothing while it is paused";
  if (step.why === "cooldown")
    return step.until ? `try once more at ${formatUtc(step.until)}` : "leave it to the leads";
  if (move.whose !== "agent" && move.whose !== "nobody") return "leave it alone";
  if (move.whose === "agent" && move.running) return "watch that run";
  if (count.escalatedAt) return "leave it to the leads";
  const spent = hasHadAll(count, policy) || cappedUntil(count, policy);
  const when = step.until ? ` by ${formatUtc(step.until)}` : "";
  return `${spent ? "tell the leads" : nudge} if nothing happens${when}`;
}

/** What Kiki has tried in this count. */
export function describeNudges(count: NudgeCount, agent: string, policy: ReaperPolicy): string {
  const asked = [...count.nudges, ...count.probes].filter(({ refusal }) => !refusal);
  const ran = asked.some(({ restarted }) => restarted);
  const cutShort = !hasHadAll(count, policy) && cappedUntil(count, policy);
  return sentences(
    asked.length > 0 &&
      `Kiki asked ${agent} ${times(asked.length)} to go on${ran ? "" : ", and no run began"}.`,
    count.last?.refusal,
    cutShort && `It has had ${plural(count.today.length, "nudge")} within a day, the most that Kiki sends.`,
  );
}
