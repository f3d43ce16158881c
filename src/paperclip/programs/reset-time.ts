import { nextSlot } from "../../base/schedule.ts";
import { DAY, HOUR, later, MINUTE, SECOND } from "../../base/time.ts";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND };
/** No provider's window is longer, so a later time has been misread. */
const LONGEST_WINDOW = 32 * DAY;

/**
 * When a provider's error says that its limit resets. Codex names a time without a zone, on the clock of its
 * own machine: `localZone` is that zone, where it is known.
 */
export function resetNamedIn(error: string, failedAt: Date, localZone?: string): Date | undefined {
  const at = byClock(error, failedAt, localZone) ?? byDelay(error, failedAt);
  return at && at < later(failedAt, LONGEST_WINDOW) ? at : undefined;
}

/** Paperclip passes a gateway's `retry-after` header on as it is, so this is a time or a number of seconds. */
export function resetStatedAs(stated: string, failedAt: Date): Date {
  return /^\d+$/.test(stated) ? later(failedAt, Number(stated) * SECOND) : new Date(stated);
}

/** As in "resets 4am (UTC)", "resets Jan 5, 11:30pm (Europe/Berlin)" or "try again at Jan 5th, 2027 10:00 AM". */
function byClock(error: string, failedAt: Date, localZone: string | undefined): Date | undefined {
  const [, monthName, day, hour, minute = "0", half = "", named] =
    /(?:resets|try again) (?:at )?(?:([a-z]{3}) ([12]\d|3[01]|[1-9])\w{0,2},? (?:\d{4},? |at )?)?(1[0-2]|[1-9])(?::([0-5]\d))? ?([ap])m(?: \(([\w/+-]{1,40})\))?/i.exec(
      error,
    ) ?? [];
  const zone = named ?? localZone;
  if (!hour || !zone) return undefined;
  const time = `${Number(minute)} ${(Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0)}`;
  const date = monthName ? `${day} ${MONTHS.indexOf(monthName.toLowerCase()) + 1}` : "* *";
  try {
    const at = nextSlot(`${time} ${date} *`, zone, failedAt);
    // Codex leaves the date out only for the same day, so a time that has passed means another zone.
    return named || monthName || at < nextSlot("0 0 * * *", zone, failedAt) ? at : undefined;
  } catch {
    // No such zone or date.
    return undefined;
  }
}

/** As in "try again in 2 hours 5 minutes", "retry in 23.4s" or "reset after 3h2m1s". */
function byDelay(error: string, failedAt: Date): Date | undefined {
  const delay = /(?:try again|retry|resets?) (?:in|after) ~?((?:[\d.]{1,12} ?[a-z]{1,7} ?){1,4})/i.exec(
    error,
  )?.[1];
  const parts = [...(delay ?? "").matchAll(/([\d.]+) ?(?!ms|month)([dhms])/g)];
  const total = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
  return total > 0 ? later(failedAt, total) : undefined;
}
