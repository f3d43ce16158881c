import { nudgesIn } from "../../db/reaper/nudges.ts";
import { stallsSeenIn } from "../../db/reaper/stalls.ts";
import { median } from "../base/median.ts";
import { dollars, plural } from "../base/text.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { rowsInSight } from "../projects/sight.ts";
import { type Block, fields, section } from "../slack/blocks.ts";
import { causeLabel } from "./causes.ts";

/** Of the stalls that were seen in a period, and the nudges that were sent in it. */
export interface StallFigures {
  stalls: number;
  /** The most frequent first. */
  byCause: { cause: string; count: number }[];
  recovered: number;
  /** With no lead's button and no person's comment or edit. */
  recoveredAlone: number;
  escalated: number;
  stillOpen: number;
  /** Those whose issue is done by now. */
  completed: number;
  /** Milliseconds from the stall's beginning to progress. */
  medianRecovery?: number;
  nudges: number;
  /** The runs that those nudges caused, with Paperclip's follow-ups, and what they reported as their cost. */
  runs: number;
  costUsd: number;
}

export async function stallFigures(
  ctx: CompanyContext,
  period: { from: Date; to: Date },
): Promise<StallFigures> {
  const stalls = await rowsInSight(ctx, await stallsSeenIn(ctx, period));
  const nudges = (await rowsInSight(ctx, await nudgesIn(ctx, period))).filter(
    ({ refusal }) => refusal === null,
  );
  const recovered = stalls.filter(({ ending }) => ending === "recovered");
  const causes = [...new Set(stalls.map(({ cause }) => cause))].sort();
  return {
    stalls: stalls.length,
    byCause: causes
      .map((cause) => ({ cause, count: stalls.filter((stall) => stall.cause === cause).length }))
      .sort((a, b) => b.count - a.count),
    recovered: recovered.length,
    recoveredAlone: recovered.filter(({ withPerson }) => !withPerson).length,
    escalated: stalls.filter(({ escalatedAt }) => escalatedAt).length,
    stillOpen: stalls.filter(({ endedAt }) => !endedAt).length,
    completed: stalls.filter(({ closedAs }) => closedAs === "done").length,
    medianRecovery: median(
      recovered.flatMap(({ beganAt, endedAt }) => (endedAt ? elapsed(beganAt, endedAt) : [])),
    ),
    nudges: nudges.length,
    runs: nudges.reduce((sum, { runs }) => sum + runs, 0),
    costUsd: nudges.reduce((sum, { costUsd }) => sum + costUsd, 0),
  };
}

export function nudgeCostWords({ nudges, runs, costUsd }: StallFigures): string {
  const cost = costUsd > 0 ? `which cost ${dollars(costUsd)}` : "with no cost reported";
  return `${plural(nudges, "nudge")} caused ${plural(runs, "run")}, ${cost}`;
}

export function stallSection(figures: StallFigures): Block[] {
  const { stalls, byCause, medianRecovery, nudges } = figures;
  const spent = nudgeCostWords(figures);
  if (stalls === 0)
    return [section(`*Stalls*\nNone was seen.${nudges > 0 ? ` On earlier ones, ${spent}.` : ""}`)];
  const share = (count: number): string => `${count} of ${stalls} (${Math.round((100 * count) / stalls)}%)`;
  const causes = byCause.map(({ cause, count }) => `${count} ${causeLabel(cause)}`).join(", ");
  return [
    section(`*Stalls*\n${plural(stalls, "stall")}: ${causes}.`),
    fields({
      "Recovered without a person": share(figures.recoveredAlone),
      "Median time to recovery":
        medianRecovery === undefined ? "None has recovered" : formatSpan(medianRecovery),
      "Brought to the leads": share(figures.escalated),
      "Still open": share(figures.stillOpen),
      "Later completed": share(figures.completed),
      Nudges: nudges > 0 ? spent : "None",
    }),
  ];
}
