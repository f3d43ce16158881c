import { unlessMissing } from "../paperclip/error.ts";
import { hasLabel } from "../paperclip/issue-detail.ts";
import { findChains } from "./chains.ts";
import { findCostlyIssues } from "./costly-issues.ts";
import { findIdleTimers } from "./idle-timers.ts";
import { findLongRuns } from "./long-runs.ts";
import { findUnowned } from "./unowned.ts";
import { isAllowed, type Survey, type Waste, type WasteKind } from "./waste.ts";

const FINDERS: Record<WasteKind, (survey: Survey) => Promise<Waste[]>> = {
  chain: findChains,
  long_run: findLongRuns,
  costly: findCostlyIssues,
  unowned: findUnowned,
  idle: findIdleTimers,
};

/** Without what a person has allowed. A release that lacks a route loses only the kind that needs it. */
export async function findWaste(survey: Survey, kind: WasteKind): Promise<Waste[]> {
  const { ignoreLabel } = survey.company.reaper;
  return ((await unlessMissing(FINDERS[kind](survey))) ?? []).filter(
    (waste) => !isAllowed(survey, waste) && !(waste.issue && hasLabel(waste.issue, ignoreLabel)),
  );
}
