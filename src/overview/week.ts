import { plural } from "../base/text.ts";
import { DAY, formatSpan, later } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { proposalCounts } from "../proposals/funnel.ts";
import { causeLabel } from "../reaper/causes.ts";
import { type StallFigures, stallFigures } from "../reaper/figures.ts";
import { type Block, header, section } from "../slack/blocks.ts";
import { barChart } from "./bars.ts";

export async function weekBlocks(ctx: CompanyContext): Promise<Block[]> {
  const to = ctx.now();
  const from = later(to, -7 * DAY);
  const counts = await proposalCounts(ctx, from);
  const steps = (["proposed", "approved", "assigned", "done", "rejected"] as const).map(
    (step) => [step, counts[step]] as const,
  );
  return [
    header("The last 7 days"),
    ...stallCharts(await stallFigures(ctx, { from, to })),
    section(steps.some(([, count]) => count > 0) ? `*Proposals*\n${barChart(steps)}` : "No proposals."),
  ];
}

function stallCharts(figures: StallFigures): Block[] {
  const { stalls, recovered, recoveredAlone, stillOpen, medianRecovery } = figures;
  if (stalls === 0) return [section("No stalls.")];
  const causes = figures.byCause.map(({ cause, count }) => [causeLabel(cause), count] as const);
  const endings = barChart([
    ["without a person", recoveredAlone],
    ["with a person", recovered - recoveredAlone],
    ["ended otherwise", stalls - recovered - stillOpen],
    ["still open", stillOpen],
  ]);
  const median = medianRecovery === undefined ? "" : `, in a median of ${formatSpan(medianRecovery)}`;
  return [
    section(`*${plural(stalls, "stall")}*\n${barChart(causes)}`),
    section(`*${plural(recovered, "recovery", "recoveries")}*${median}\n${endings}`),
  ];
}
