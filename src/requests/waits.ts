import { listRequestWaits } from "../../db/requests.ts";
import { median } from "../base/median.ts";
import { plural, sentences } from "../base/text.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { issueLink } from "../slack/issue-link.ts";

/** How long agents waited for people. Times are in milliseconds. It names no person. */
export interface WaitFigures {
  /** Requests that were answered or ended otherwise. */
  settled: number;
  answeredInSlack: number;
  median?: number;
  longest?: { wait: number; identifier: string | null };
  stillWaiting: number;
  oldest?: { wait: number; identifier: string | null };
}

export async function waitFigures(ctx: CompanyContext, since: Date): Promise<WaitFigures> {
  const now = ctx.now();
  const waits = (await listRequestWaits(ctx, since))
    .map((row) => ({ ...row, wait: Math.max(0, elapsed(row.askedAt, row.settledAt ?? now)) }))
    .sort((a, b) => b.wait - a.wait);
  const settled = waits.filter(({ settledAt }) => settledAt);
  const waiting = waits.filter(({ settledAt }) => !settledAt);
  return {
    settled: settled.length,
    answeredInSlack: settled.filter(({ verb }) => verb).length,
    median: median(settled.map(({ wait }) => wait)),
    longest: settled[0],
    stillWaiting: waiting.length,
    oldest: waiting[0],
  };
}

/** The figures as mrkdwn, for the report. */
export function waitWords(ctx: CompanyContext, figures: WaitFigures): string {
  const { settled, answeredInSlack, median = 0, longest, stillWaiting, oldest } = figures;
  const span = ({ wait, identifier }: NonNullable<WaitFigures["longest"]>): string =>
    `${formatSpan(wait)}${identifier ? ` (${issueLink(ctx, identifier)})` : ""}`;
  const spans =
    longest &&
    (settled === 1 ? span(longest) : `${formatSpan(median)} as a median, and at most ${span(longest)}`);
  return (
    sentences(
      spans &&
        `${plural(settled, "request")} ended, ${answeredInSlack} of them with an answer in Slack. Agents waited ${spans}.`,
      oldest &&
        `${plural(stillWaiting, "request still waits", "requests still wait")}, the oldest for ${span(oldest)}.`,
    ) || "No agent waited for a person."
  );
}
