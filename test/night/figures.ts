import { median } from "../../src/base/median.ts";
import type { Night } from "./run.ts";

const MOST_DMS_PER_CAUSE = 1.2;
const MOST_PRESSES = 2;

/** The goals that a night missed. */
export function misses(night: Night): string[] {
  const { dms, rootCauses } = night;
  const presses = median(night.presses) ?? 0;
  const listed = (what: string, found: string[]) => found.map((one) => `${what}: ${one.split("\n")[0]}`);
  return [
    ...listed("Unseen in the morning", night.unseen),
    ...listed("Unfinished", night.unfinished),
    ...listed("A notice about healthy work", night.aboutHealthyWork),
    ...listed("A false all-clear", night.falseAllClears),
    ...listed("Undone", night.undone),
    ...(dms > MOST_DMS_PER_CAUSE * rootCauses ? [`${dms} DMs for ${rootCauses} root causes`] : []),
    ...(presses > MOST_PRESSES ? [`A median of ${presses} presses for each root cause`] : []),
  ];
}

export function figuresOf(nights: Night[]): Record<string, number | undefined> {
  const sum = (figure: (night: Night) => number) => nights.reduce((total, night) => total + figure(night), 0);
  const rootCauses = sum((night) => night.rootCauses);
  return {
    Nights: nights.length,
    "Nights that met every goal": nights.filter((night) => misses(night).length === 0).length,
    "Issues planted": sum(({ issues }) => issues),
    "Root causes that needed a person": rootCauses,
    "Open issues unseen in the morning": sum(({ unseen }) => unseen.length),
    "Issues unfinished after the lead's pass": sum(({ unfinished }) => unfinished.length),
    "Notices about healthy work": sum(({ aboutHealthyWork }) => aboutHealthyWork.length),
    "False all-clears": sum(({ falseAllClears }) => falseAllClears.length),
    "Things that a nudge undid": sum(({ undone }) => undone.length),
    "DMs for each root cause": Number((sum(({ dms }) => dms) / rootCauses).toFixed(2)),
    "Presses for each root cause, median": median(nights.flatMap(({ presses }) => presses)),
    "Runs that Kiki caused without progress": sum(({ futileRuns }) => futileRuns),
  };
}
