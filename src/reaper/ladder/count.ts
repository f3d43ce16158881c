import type { Attempt } from "../../../db/reaper/attempts.ts";
import type { AttemptKind } from "../../../db/schema/reaper.ts";
import { DAY, later } from "../../base/time.ts";
import type { History } from "../diagnosis/history.ts";
import type { Note } from "../markers.ts";

interface CountedAttempt {
  number: number;
  kind: AttemptKind;
  at: Date;
  refusal?: string;
  restarted: boolean;
  /** It may yet arrive, or turn out not to have. */
  inDoubt: boolean;
}

/** Where an issue stands on the ladder. */
export interface Count {
  /** Names this count. Progress, a new assignee or a retry begins another. */
  ref: string;
  nudges: CountedAttempt[];
  probes: CountedAttempt[];
  last?: CountedAttempt;
  escalatedAt?: Date;
  /** The count that ended in the handover with which this one began. */
  handedOver?: Count & { fromAgentId?: string };
  wasEverHandedOver: boolean;
  /** The times of its nudges in the last day, oldest first, whatever reset the count. */
  today: Date[];
  nextNumber: number;
}

export function nextAttemptNumber(attempts: { number: number }[]): number {
  return 1 + Math.max(0, ...attempts.map(({ number }) => number));
}

/**
 * Joins what Paperclip holds, which survives Kiki's database, with what Kiki saved, which includes
 * attempts of unknown outcome.
 */
export function countOf(history: History, saved: Attempt[], notes: Note[], now: Date): Count {
  const seen = new Map(history.attempts.map((attempt) => [attempt.number, attempt]));
  const intents = new Map(saved.map((attempt) => [attempt.number, attempt]));
  const all = [...saved, ...[...seen.values()].filter(({ number }) => !intents.has(number))]
    .map(
      ({ number, kind, at }): CountedAttempt => ({
        number,
        kind,
        at: intents.get(number)?.at ?? at,
        refusal: intents.get(number)?.refusal ?? undefined,
        inDoubt: intents.get(number)?.pending === true && !seen.has(number),
        restarted: history.runs.some(({ attempt }) => attempt === number),
      }),
    )
    .sort((a, b) => a.number - b.number);
  const isNudge = ({ kind }: CountedAttempt): boolean => kind === "nudge" || kind === "retry";
  const whole = {
    wasEverHandedOver: all.some(({ kind }) => kind === "handover"),
    today: all
      .filter((one) => (isNudge(one) || one.kind === "probe") && one.at > later(now, -DAY))
      .map(({ at }) => at),
    nextNumber: nextAttemptNumber(all),
  };

  // A change of assignee begins a count only if it arrived. Order among Paperclip's events goes by its clock.
  const unanswered = all.filter(({ number, kind, at }) => {
    const arrivedAt = seen.get(number)?.at;
    return kind !== "reassign" && (arrivedAt || kind !== "handover") && (arrivedAt ?? at) > history.start.at;
  });

  function lastCountIn(attempts: CountedAttempt[]): Count {
    const from = attempts.findLastIndex(({ kind }) => kind === "retry" || kind === "handover");
    const opener = attempts[from];
    const own = attempts.slice(Math.max(0, from));
    const ref = `${history.start.id}.${opener?.number ?? 0}`;
    const fromAgentId = seen.get(opener?.number ?? 0)?.edit?.formerAgentId ?? undefined;
    return {
      ...whole,
      ref,
      nudges: own.filter(isNudge),
      probes: own.filter(({ kind }) => kind === "probe"),
      last: own.at(-1),
      escalatedAt: notes.find((note) => note.kind === "escalated" && note.ref === ref)?.at,
      handedOver:
        opener?.kind === "handover" ? { ...lastCountIn(attempts.slice(0, from)), fromAgentId } : undefined,
    };
  }
  return lastCountIn(unanswered);
}
