import { median } from "../../src/base/median.ts";
import type { Night } from "./judge.ts";

const MOST_DMS_PER_CAUSE = 1.2;
const MOST_PRESSES = 2;

/** The goals that a night missed. */
export function misses(night: Night): string[] {
  const { dms, hearings } = night;
  const presses = median(night.presses) ?? 0;
  const listed = (what: string, found: string[]) => found.map((one) => `${what}: ${one.split("\n")[0]}`);
  return [
    ...listed("Unseen in the morning", [...night.unseen, ...night.unseenOffBoard]),
    ...listed("Left to the lead, though a run would have done", night.leftToLead),
    ...listed("A notice with a wrong cause, or none", night.misnamed),
    ...listed("A notice for the wrong person", night.misrouted),
    ...listed("A result that was not heard once, and truly", night.misheard),
    ...listed("Runs in vain", night.wasteful),
    ...listed("Unfinished", [...night.unfinished, ...night.unrepaired]),
    ...listed("A notice about healthy work", night.aboutHealthyWork),
    ...listed("A false all-clear", night.falseAllClears),
    ...listed("Undone", night.undone),
    ...(dms > MOST_DMS_PER_CAUSE * hearings ? [`${dms} DMs where ${hearings} would do`] : []),
    ...(presses > MOST_PRESSES ? [`A median of ${presses} presses for each root cause`] : []),
  ];
}

export function figuresOf(nights: Night[]): Record<string, number | undefined> {
  const sum = (figure: (night: Night) => number) => nights.reduce((total, night) => total + figure(night), 0);
  const hearings = sum((night) => night.hearings);
  return {
    Nights: nights.length,
    "Nights that met every goal": nights.filter((night) => misses(night).length === 0).length,
    "Issues planted": sum(({ issues }) => issues),
    "Root causes that needed a person": sum(({ rootCauses }) => rootCauses),
    "Open issues unseen in the morning": sum(({ unseen }) => unseen.length),
    "Routines, timers, runaways and closed pull requests unseen": sum(
      ({ unseenOffBoard }) => unseenOffBoard.length,
    ),
    "Issues left to people that only needed a run": sum(({ leftToLead }) => leftToLead.length),
    "Issues unfinished after people's pass": sum(({ unfinished }) => unfinished.length),
    "Routines, timers, runaways and closed pull requests unrepaired": sum(
      ({ unrepaired }) => unrepaired.length,
    ),
    "Issues given from Slack": sum(({ given }) => given),
    "Those that were falsely done": sum(({ falselyDone }) => falselyDone),
    "Results not heard once, and truly": sum(({ misheard }) => misheard.length),
    "Notices for the wrong person": sum(({ misrouted }) => misrouted.length),
    "Notices with a wrong cause, or none": sum(({ misnamed }) => misnamed.length),
    "Notices about healthy work": sum(({ aboutHealthyWork }) => aboutHealthyWork.length),
    "False all-clears": sum(({ falseAllClears }) => falseAllClears.length),
    "Things that a nudge undid": sum(({ undone }) => undone.length),
    "DMs for each root cause and person told": hearings
      ? Number((sum(({ dms }) => dms) / hearings).toFixed(2))
      : undefined,
    "Notifications, with reminders and results": sum(({ notifications }) => notifications),
    "Presses for each root cause, median": median(nights.flatMap(({ presses }) => presses)),
    "Runs asked for in vain": sum(({ futileRuns }) => futileRuns),
    "Causes with more of those than allowed": sum(({ wasteful }) => wasteful.length),
  };
}
