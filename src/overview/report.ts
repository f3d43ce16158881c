import { UserError } from "../base/errors.ts";
import { DAY, formatSpan, later } from "../base/time.ts";
import { readDuration } from "../config/fields.ts";
import { readCostsByAgent, spendWords, totalOf } from "../paperclip/costs.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { inSight, sightName } from "../projects/sight.ts";
import { funnelSection, proposalFunnel } from "../proposals/funnel.ts";
import { stallFigures, stallSection } from "../reaper/figures.ts";
import { waitFigures, waitWords } from "../requests/waits.ts";
import { section, sections } from "../slack/blocks.ts";
import type { Subcommand } from "../slack/commands/subcommand.ts";
import { inline } from "../slack/text.ts";
import { finishedIds, readResults, resultCounts, resultLines } from "./results.ts";

const MOST_LISTED = 15;
const UNREAD =
  ":warning: Paperclip did not answer, so Kiki cannot tell what was finished, and counts nothing as done.";

const NAMED_PERIODS = new Map([
  ["", 7 * DAY],
  ["day", DAY],
  ["week", 7 * DAY],
  ["month", 30 * DAY],
]);

export function spanTyped(args: string): number {
  const typed = args.toLowerCase().replace(/^(last|past) /, "");
  const span = NAMED_PERIODS.get(typed) ?? readDuration(typed);
  if (!span) throw new UserError(`"${args}" is not a period. Write it like 24h, 7d or 4w.`);
  return span;
}

export const reportCommand: Subcommand = {
  name: "report",
  takes: "[PERIOD]",
  summary:
    "What was finished and spent, what stalled and what waited for people, for the last 7 days or a period such as 24h or 30d.",
  access: "read",
  shows: "this channel",
  async run({ ctx, args }) {
    const span = spanTyped(args);
    const to = ctx.now();
    const period = { from: later(to, -span), to };
    const text = `${inline(sightName(ctx))}: the last ${formatSpan(span)}`;
    const results = await unlessUnavailable(readResults(ctx, period));
    const work = results
      ? [`${resultCounts(results).join(", ")}.`, ...resultLines(ctx, results, MOST_LISTED)]
      : [UNREAD];
    const costs = await unlessUnavailable(readCostsByAgent(ctx.paperclip, ctx.company.id, period.from, to));
    const spend = section(
      `*Spend*\n${costs ? `${spendWords(totalOf(costs))}. \`/kiki spend\` says on what.` : "Paperclip did not say."}`,
    );
    const stalls = stallSection(await stallFigures(ctx, period));
    const waits = section(`*Waiting for people*\n${waitWords(ctx, await waitFigures(ctx, period.from))}`);
    const proposals = funnelSection(await proposalFunnel(ctx, period.from, finishedIds(results)));
    // Spend and waits are counted for the whole company.
    const rest = inSight(ctx, null) ? [spend, ...stalls, waits] : stalls;
    return { text, blocks: [...sections([`*${text}*`, ...work]), ...rest, ...proposals] };
  },
};
