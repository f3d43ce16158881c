import { nextSlot } from "../base/schedule.ts";
import { later } from "../base/time.ts";
import type { Routine } from "../paperclip/routines.ts";

// When a routine is to fire. Paperclip's own `nextRunAt` moves on even when a slot is dropped.

type Trigger = Routine["triggers"][number];

/** Enough for Friday the 13th, and for the 29th of February on a given weekday. */
const MOST_LEAPS = 100;

export function schedulesOf({ triggers }: Routine): Trigger[] {
  return triggers.filter(({ kind, enabled }) => kind === "schedule" && enabled);
}

/** By Paperclip's own account. It lies in the past while Paperclip has not got round to it. */
export function nextFiring(routine: Routine): Date | undefined {
  return first(schedulesOf(routine).map(({ nextRunAt }) => nextRunAt));
}

export function slotAfter(routine: Routine, after: Date): Date | undefined {
  return first(schedulesOf(routine).map((trigger) => slotOfTrigger(trigger, after)));
}

function first(times: (Date | null | undefined)[]): Date | undefined {
  return times.flatMap((time) => time ?? []).sort((a, b) => Number(a) - Number(b))[0];
}

/** Paperclip wants both the day of the month and the weekday to fit, where cron takes either. */
function slotOfTrigger({ cronExpression, timezone, nextRunAt }: Trigger, after: Date): Date | undefined {
  const [minute, hour, day, month, weekday] = (cronExpression ?? "").trim().split(/\s+/);
  const next = (days: string, from: Date): Date =>
    nextSlot(`${minute} ${hour} ${days}`, timezone ?? "UTC", from);
  try {
    let slot = next(`${day} ${month} *`, after);
    for (let leaps = 0; leaps < MOST_LEAPS; leaps++) {
      const onWeekday = next(`* ${month} ${weekday}`, later(slot, -1));
      if (Number(onWeekday) === Number(slot)) return slot;
      slot = next(`${day} ${month} *`, later(onWeekday, -1));
    }
  } catch {
    // A schedule that only Paperclip can read is judged by its word.
  }
  return nextRunAt && nextRunAt > after ? nextRunAt : undefined;
}
