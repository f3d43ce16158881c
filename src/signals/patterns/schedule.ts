import { offsetAt } from "../../base/schedule.ts";
import { DAY, SECOND } from "../../base/time.ts";
import { type Pattern, type Weekday, weekdays } from "../findings.ts";
import { type Observation, Trait } from "../observation.ts";
import { improbability, Poll } from "./poll.ts";

const SECONDS_PER_DAY = 86_400;

/** Returns a function from a moment to the whole hours since 1970 on that zone's wall clock. */
function localHoursIn(timezone: string): (seconds: number) => number {
  const secondsAhead = (seconds: number): number => offsetAt(timezone, new Date(seconds * SECOND)) / SECOND;
  // Asking Intl is slow, so it is asked per message only on the days when clocks change.
  const steadyOffsets = new Map<number, number | "changes">();
  return (seconds) => {
    const day = Math.floor(seconds / SECONDS_PER_DAY);
    let offset = steadyOffsets.get(day);
    if (offset === undefined) {
      const atStart = secondsAhead(day * SECONDS_PER_DAY);
      offset = atStart === secondsAhead((day + 1) * SECONDS_PER_DAY) ? atStart : "changes";
      steadyOffsets.set(day, offset);
    }
    return Math.floor((seconds + (offset === "changes" ? secondsAhead(seconds) : offset)) / 3600);
  };
}

/** 0 is Monday. 1 January 1970 was a Thursday. */
function weekdayOf(localDay: number): number {
  return (localDay + 3) % 7;
}

/** Messages come in bursts, so each test also counts the distinct hours or dates behind them. */
class Timing {
  readonly poll = new Poll<number>();
  readonly occasions = new Set<number>();

  add(message: Observation, occasion: number, option: number): void {
    this.poll.add(message, option);
    this.occasions.add(occasion);
  }

  trials(perOccasion: number): number {
    return Math.min(this.poll.effectiveSize(), perOccasion * this.occasions.size);
  }
}

/** The run of hours that most exceeds a trickle of messages. */
function busiestRun(shares: Map<number, number>): { start: number; length: number } {
  let best = { start: 0, length: 24, excess: 0 };
  for (let start = 0; start < 24; start++) {
    let excess = 0;
    for (let length = 1; length < 24; length++) {
      excess += (shares.get((start + length - 1) % 24) ?? 0) - 0.03;
      if (excess > best.excess) best = { start, length, excess };
    }
  }
  return best;
}

function workingHours(hours: Timing, dates: number, timezone: string): Pattern | undefined {
  const { start, length } = busiestRun(hours.poll.commonShares());
  if (dates < 5 || length < 3 || length > 13) return undefined;
  const agreed = hours.poll.agreement((hour) => (hour - start + 24) % 24 < length, 0.75);
  if (!agreed || improbability(agreed.share, length / 24, hours.trials(1)) < 12) return undefined;
  const { share, ...evidence } = agreed;
  const end = ((start + length - 1) % 24) + 1;
  return { kind: "working_hours", value: { start, end, timezone, share }, ...evidence };
}

/** The weekdays that stand clear of the others. If one lies in between, the evidence is mixed. */
function busyDays(shares: Map<number, number>): number[] {
  const ranked = [...shares];
  const count = ranked.findIndex(([, share], index) => (ranked[index + 1]?.[1] ?? 0) < 0.4 * share) + 1;
  return count < 7 ? ranked.slice(0, count).map(([day]) => day) : [];
}

function named(days: number[]): Weekday[] {
  return weekdays.filter((_, index) => days.includes(index));
}

function workingDays(activity: Timing, timezone: string): Pattern | undefined {
  const days = busyDays(activity.poll.commonShares());
  const agreed = activity.poll.agreement((day) => days.includes(day), 0.85);
  if (!agreed || days.length < 3) return undefined;
  // A few lively days fall on some weekdays by chance. A working week repeats, and has few gaps.
  const weeksSeen = activity.occasions.size / days.length;
  const weeks = (Date.parse(agreed.period.to) - Date.parse(agreed.period.from)) / (7 * DAY);
  if (weeksSeen < Math.max(2, Math.min(6, 0.6 * weeks))) return undefined;
  if (improbability(agreed.share, days.length / 7, activity.trials(4)) < 9) return undefined;
  const { share, ...evidence } = agreed;
  return { kind: "working_days", value: { days: named(days), timezone, share }, ...evidence };
}

function releaseDays(releases: Timing, activity: Timing, timezone: string): Pattern | undefined {
  const days = busyDays(releases.poll.commonShares());
  const agreed = releases.poll.agreement((day) => days.includes(day), 0.75);
  if (!agreed || releases.occasions.size < 3 * days.length) return undefined;
  // Releasing on the days when everyone works is no habit.
  const usual = activity.poll.shares();
  const expected = days.reduce((sum, day) => sum + (usual.get(day) ?? 0), 0);
  if (expected > 0.9 || improbability(agreed.share, expected, releases.trials(2)) < 8) return undefined;
  const { share, ...evidence } = agreed;
  return { kind: "release_days", value: { days: named(days), timezone, share }, ...evidence };
}

export function schedulePatterns(
  messages: readonly Observation[],
  timezone: string,
): (Pattern | undefined)[] {
  const localHours = localHoursIn(timezone);
  const [hours, activity, releases] = [new Timing(), new Timing(), new Timing()];
  for (const message of messages) {
    const hour = localHours(message.at);
    const day = Math.floor(hour / 24);
    hours.add(message, hour, hour % 24);
    activity.add(message, day, weekdayOf(day));
    if (message.marks & Trait.announcesRelease) releases.add(message, day, weekdayOf(day));
  }
  return [
    workingHours(hours, activity.occasions.size, timezone),
    workingDays(activity, timezone),
    releaseDays(releases, activity, timezone),
  ];
}
