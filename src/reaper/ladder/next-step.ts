import { DAY, elapsed, later } from "../../base/time.ts";
import type { ReaperPolicy } from "../../config/reaper-settings.ts";
import type { Diagnosis } from "../diagnosis/diagnose.ts";
import type { Count } from "./count.ts";

export type Step =
  | { kind: "wait"; why: "no_stall" | "paused" | "answer" | "cooldown"; until?: Date }
  | { kind: "nudge"; as: "nudge" | "probe" | "retry" }
  | { kind: "escalate"; why: "limit_reached" | "refused" | "daily_cap" }
  /** No nudge would help. */
  | { kind: "tell" }
  /** Too old to nudge unasked. */
  | { kind: "list" };

export interface Circumstances {
  /** When Kiki first saw the stall. */
  seenAt?: Date;
  retryAsked?: boolean;
  paused?: boolean;
  /** The last time that Paperclip could not be reached. */
  outage?: { from: Date; to: Date };
}

const OLD_AFTER = 7 * DAY;

export function isNudgeable(diagnosis: Diagnosis): boolean {
  return diagnosis.kind === "stall" && (diagnosis.cause === "silent" || diagnosis.cause === "parked");
}

/** When the daily cap next has room, if it has none now. With a `limit` of 0, a lead can still retry. */
export function cappedUntil({ today }: Count, { limit }: ReaperPolicy): Date | undefined {
  const oldest = limit > 0 ? today.at(-2 * limit) : undefined;
  return oldest && later(oldest, DAY);
}

export function nextStep(
  diagnosis: Diagnosis,
  count: Count,
  given: Circumstances,
  policy: ReaperPolicy,
  now: Date,
): Step {
  if (diagnosis.kind !== "stall") {
    if (diagnosis.kind === "quiet" && count.last?.refusal && !count.escalatedAt && !given.paused)
      return { kind: "escalate", why: "refused" };
    return { kind: "wait", why: "no_stall", until: "until" in diagnosis ? diagnosis.until : undefined };
  }
  const capped = cappedUntil(count, policy);
  if (given.paused) return { kind: "wait", why: "paused" };
  if (!isNudgeable(diagnosis)) return { kind: "tell" };
  if (count.last?.inDoubt) return { kind: "wait", why: "answer" };
  if (given.retryAsked && !capped) return { kind: "nudge", as: "retry" };
  if (count.escalatedAt) return inCooldown(count, count.escalatedAt, policy, now);
  if (count.last?.refusal) return { kind: "escalate", why: "refused" };
  if (!count.last && elapsed(diagnosis.since, given.seenAt ?? now) > OLD_AFTER) return { kind: "list" };

  const until = count.last && answerDue(count.last.at, policy, given.outage);
  if (until && now < until) return { kind: "wait", why: "answer", until };
  if (count.nudges.length >= policy.limit) return { kind: "escalate", why: "limit_reached" };
  return capped ? { kind: "escalate", why: "daily_cap" } : { kind: "nudge", as: "nudge" };
}

function inCooldown(count: Count, escalatedAt: Date, policy: ReaperPolicy, now: Date): Step {
  if (policy.limit === 0) return { kind: "wait", why: "cooldown" };
  const rested = later(count.probes.at(-1)?.at ?? escalatedAt, policy.cooldown * 2 ** count.probes.length);
  const capped = cappedUntil(count, policy);
  const until = capped && capped > rested ? capped : rested;
  return now < until ? { kind: "wait", why: "cooldown", until } : { kind: "nudge", as: "probe" };
}

/** An agent cannot answer while Paperclip is down, so that time is added. */
function answerDue(askedAt: Date, { silentAfter }: ReaperPolicy, outage: Circumstances["outage"]): Date {
  const due = later(askedAt, silentAfter);
  if (!outage || outage.to <= askedAt || outage.from >= due) return due;
  return later(due, elapsed(outage.from > askedAt ? outage.from : askedAt, outage.to));
}
