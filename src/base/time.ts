export type Clock = () => Date;

export interface TimeOfDay {
  hour: number;
  minute: number;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function later(from: Date, milliseconds: number): Date {
  return new Date(from.getTime() + milliseconds);
}

export function elapsed(from: Date, to: Date): number {
  return to.getTime() - from.getTime();
}

export function earliest(a: Date, b: Date): Date {
  return a <= b ? a : b;
}

export function latest(first: Date, ...others: Date[]): Date {
  return new Date(others.reduce((last, at) => Math.max(last, at.getTime()), first.getTime()));
}

/** When Slack took a message or an event, by its own clock. */
export function timeOfTs(ts: string): Date {
  return new Date(Number(ts) * SECOND);
}

/** "2026-03-01 09:30 UTC", for where the reader's time zone is not known. */
export function formatUtc(at: Date): string {
  return `${at.toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

/** "2026-03-01 09:30:00 UTC". A task's title ends in it, so that the task can be found again. */
export function formatUtcSeconds(at: Date): string {
  return `${at.toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

/** A span as people read it: "45 s", "30 min", "2 h", "3 d". Rounded down, so it never overstates. */
export function formatSpan(milliseconds: number): string {
  const span = Math.max(0, milliseconds);
  if (span < MINUTE) return `${Math.floor(span / SECOND)} s`;
  if (span < 2 * HOUR && span !== HOUR) return `${Math.floor(span / MINUTE)} min`;
  if (span < 2 * DAY) return `${Math.floor(span / HOUR)} h`;
  return `${Math.floor(span / DAY)} d`;
}
