import { plural } from "../base/text.ts";
import { DAY, elapsed, formatSpan, later, SECOND } from "../base/time.ts";
import type { Company } from "../config/company.ts";
import type { CompanyContext } from "../context.ts";
import type { UnreadableRow } from "../paperclip/fields.ts";
import { type MirrorState, openMirror } from "./mirror.ts";

const SPANS_KEPT = 100;
const SPANS_KEPT_FOR = 14 * DAY;

export interface Span {
  from: Date;
  to: Date;
}

/** How fresh and how whole Kiki's knowledge of the board is. */
export interface Coverage {
  /** Why no list may pass for complete, as a sentence of plain text. Undefined if one may. */
  caveat?: string;
  /** Undefined until the whole board has been read once. */
  polledAt?: Date;
  /** Set while Paperclip cannot be read. Its reason is outside text. */
  failure?: MirrorState["failure"];
  unreadable: UnreadableRow[];
  /** When Paperclip was down or Kiki was not running, oldest first. A span that still lasts ends now. */
  unobserved: Span[];
}

/** Asks Paperclip nothing. */
export async function readCoverage(ctx: CompanyContext): Promise<Coverage> {
  const { board, state } = await openMirror(ctx);
  const now = ctx.now();
  const unreadable = board.unreadable();
  return {
    caveat: caveatOf(state, unreadable.length, ctx.company, now),
    polledAt: state.polledAt,
    failure: state.failure,
    unreadable,
    unobserved: unobservedUntil(state, ctx.company, now),
  };
}

function caveatOf(state: MirrorState, unreadable: number, company: Company, now: Date): string | undefined {
  const { polledAt, failure } = state;
  if (failure) {
    return `Kiki has not been able to read Paperclip for ${formatSpan(elapsed(failure.since, now))}, so this may be out of date.`;
  }
  if (!polledAt) return "Kiki has not read all the issues yet, so this may be incomplete.";
  if (isOverdue(polledAt, company, now)) {
    return `Kiki last read Paperclip ${formatSpan(elapsed(polledAt, now))} ago, so this may be out of date.`;
  }
  return unreadable > 0
    ? `Kiki cannot read ${plural(unreadable, "issue")}, so this may be incomplete.`
    : undefined;
}

/** The saved spans, and the one from the last poll until `now` if polls failed or did not happen. */
export function unobservedUntil(state: MirrorState, company: Company, now: Date): Span[] {
  const { polledAt, failure, unobserved } = state;
  const lastSeen =
    polledAt && failure && !isOverdue(polledAt, company, failure.since) ? failure.since : polledAt;
  const from = lastSeen ?? failure?.since;
  if (!from || from >= now || !(failure || isOverdue(from, company, now))) return unobserved;
  const recent = unobserved.filter(({ to }) => elapsed(to, now) < SPANS_KEPT_FOR);
  return [...recent, { from, to: now }].slice(-SPANS_KEPT);
}

/** The reaper polls at each sweep, and a sweep can be slow. */
function isOverdue(polledAt: Date, { reaper }: Company, now: Date): boolean {
  return elapsed(polledAt, now) > 4 * reaper.every + 30 * SECOND;
}

/** When Kiki will have watched for `duration` since `from`, if it misses nothing more. */
export function afterObserving(unobserved: readonly Span[], from: Date, duration: number): Date {
  let end = later(from, duration);
  for (const span of unobserved) {
    if (span.to > from && span.from < end)
      end = later(end, elapsed(span.from > from ? span.from : from, span.to));
  }
  return end;
}
