import { fingerprint } from "../base/fingerprint.ts";
import { formatUtc, latest, MINUTE, SECOND } from "../base/time.ts";
import { afterObserving, type Span } from "../board/coverage.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import { type Agent, type Unavailability, unavailability } from "../paperclip/agents.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";
import { type Firing, isOwn, type Routine } from "../paperclip/routines.ts";
import type { CompanyFacts } from "../reaper/facts.ts";
import type { StallReading } from "../reaper/reading.ts";
import { nextFiring, schedulesOf, slotAfter } from "./slots.ts";
import type { Spell } from "./state.ts";

// Judges a routine by its outcome. A firing that has made an issue is the reaper's to watch.

/** What a company's routines and timers are judged against. */
export interface Setting {
  company: CompanyFacts;
  policy: Pick<ReaperPolicy, "silentAfter" | "hungAfter">;
  now: Date;
  unobserved: readonly Span[];
  readings: ReadonlyMap<string, StallReading>;
  /** The keys of other flows' standing notices, and the issues that they name. */
  told: ReadonlySet<string>;
  clearedAt?: Date;
}

export interface RoutineFacts {
  routine: Routine;
  /** Newest first. Empty while its row says all. */
  firings: Firing[];
  /** An agent cancelled its last firing, or put it in the backlog. */
  wasGivenUp: boolean;
}

export interface Failure {
  /** `unproven` failed earlier, and nothing has worked since. `doomed` and `never` cannot fire when they should. */
  kind: "missed" | "refused" | "given_up" | "unfinished" | "doomed" | "never" | "unproven";
  at: Date;
  /** Paperclip's words, or the agent's. */
  said?: string;
  /** Those of the firings that it is about, newest first. */
  issues?: NonNullable<Firing["issue"]>[];
}

/** `words` is plain text, for the end of a notice. */
export type Verdict = { is: "on" | "off"; words: string } | { is: "failing"; failure: Failure };

/** The reasons that Paperclip gives for a firing that it skipped as it was told to. */
export const SKIPPED_BY_CHOICE: Record<string, string> = {
  paused: "Its project was paused.",
  no_external_activity: "It is set to run only when something has happened, and nothing had.",
};

/** Paperclip's scheduler takes a turn every 30 s, and fires one routine after the other. */
export function graceOf({ silentAfter }: Pick<ReaperPolicy, "silentAfter">): number {
  return Math.max(45 * SECOND, Math.min(3 * MINUTE, silentAfter));
}

export function isPast(due: Date, { unobserved, policy, now }: Setting): boolean {
  return due < now && afterObserving(unobserved, due, graceOf(policy)) <= now;
}

/** Undefined unless a person has stopped it. */
export function whyOff(routine: Routine, { pause, projects }: CompanyFacts): string | undefined {
  const project = projects.find(({ id }) => id === routine.projectId);
  if (routine.status !== "active") return "It is paused.";
  if (routine.triggers.length > 0 && !routine.triggers.some(({ enabled }) => enabled))
    return "Its triggers are turned off.";
  if (pause && pause !== "budget") return "The company is paused.";
  return project?.pausedAt && project.pauseReason !== "budget" ? "Its project is paused." : undefined;
}

export function agentOf({ assigneeAgentId }: Routine, { agents }: CompanyFacts): Agent | undefined {
  return agents.find(({ id }) => id === assigneeAgentId);
}

/** A terminated agent is no longer listed. */
export function whyAgentCannot(routine: Routine, company: CompanyFacts): Unavailability | undefined {
  const agent = agentOf(routine, company);
  return agent ? unavailability(agent) : "terminated";
}

export function isOverBudget(routine: Routine, company: CompanyFacts): boolean {
  const project = company.projects.find(({ id }) => id === routine.projectId);
  const stops = [company.pause, project?.pausedAt && project.pauseReason];
  return stops.includes("budget") || whyAgentCannot(routine, company) === "over_budget";
}

/** Paperclip takes up a slot before all that can go wrong with it, so this is never the routine's fault. */
export function overdueSince(routine: Routine, setting: Setting, isHalted: boolean): Date | undefined {
  const due = nextFiring(routine);
  if (!due || whyOff(routine, setting.company)) return undefined;
  // A routine that is resumed has an old slot, for a moment.
  return isPast(isHalted ? due : latest(due, routine.updatedAt), setting) ? due : undefined;
}

/** The first slot since its last firing or edit, or since `after`, that has passed with no trace. */
export function missedSlot(routine: Routine, setting: Setting, after = new Date(0)): Date | undefined {
  const firedAt = latest(after, routine.lastRun?.triggeredAt ?? after);
  const overdue = overdueSince(routine, setting, false);
  if (overdue && overdue > firedAt) return overdue;
  const slot = slotAfter(routine, latest(firedAt, routine.updatedAt));
  return slot && isPast(slot, setting) ? slot : undefined;
}

export function hasWorked({ issue }: Firing): boolean {
  return issue?.status === "done";
}

/** With `awaitsScheduler`, the notice about Paperclip has its missed slots. */
export function judgeRoutine(
  facts: RoutineFacts,
  setting: Setting,
  spell?: Spell,
  awaitsScheduler = false,
): Verdict {
  const { routine, firings } = facts;
  const off = whyOff(routine, setting.company);
  if (off) return { is: "off", words: off };
  const at = awaitsScheduler ? undefined : missedSlot(routine, setting);
  const failure = at
    ? ({ kind: "missed", at } as const)
    : (failedFiring(facts, setting) ?? unfinished(facts, setting) ?? cannotFire(routine, setting));
  if (failure) return { is: "failing", failure };

  const failedAt = spell?.failedAt;
  if (!failedAt) return { is: "on", words: "It can run again." };
  const worked = firings.find((firing) => hasWorked(firing) && firing.triggeredAt >= failedAt);
  if (worked) {
    const words = `It works again: its firing at ${formatUtc(worked.triggeredAt)}, ${worked.issue?.identifier}, is done.`;
    return { is: "on", words };
  }
  const issues = openIssuesOf(firings.slice(0, 1));
  if (issues.some(({ id }) => setting.told.has(id)))
    return { is: "on", words: `This goes on in the message about ${issues[0]?.identifier}.` };
  return { is: "failing", failure: { kind: "unproven", at: failedAt, issues } };
}

function openIssuesOf(firings: Firing[]): NonNullable<Firing["issue"]>[] {
  return firings.flatMap(({ issue }) => (issue && OPEN_STATUSES.includes(issue.status) ? issue : []));
}

function failedFiring({ routine, wasGivenUp }: RoutineFacts, { company }: Setting): Failure | undefined {
  const { lastRun } = routine;
  if (!lastRun) return undefined;
  const { issue, status, failureReason, triggeredAt: at } = lastRun;
  if (issue) return wasGivenUp ? { kind: "given_up", at, issues: [issue] } : undefined;
  // Paperclip skips for a project that its budget has stopped as for one that a person has paused.
  const isChoice =
    failureReason === "paused" ? !isOverBudget(routine, company) : (failureReason ?? "") in SKIPPED_BY_CHOICE;
  const hasFailed = status === "failed" || (status === "skipped" && failureReason && !isChoice);
  return hasFailed ? { kind: "refused", at, said: failureReason ?? undefined } : undefined;
}

/** Each firing of a frequent routine is overtaken by the next before the reaper would tell anyone. */
function unfinished({ firings }: RoutineFacts, setting: Setting): Failure | undefined {
  const { readings, told, clearedAt = new Date(0) } = setting;
  const alike = firings.filter((firing) => isOwn(firing) && firing.job === firings[0]?.job);
  const worked = alike.findIndex(hasWorked);
  const since = alike.slice(0, worked < 0 ? undefined : worked).filter((one) => one.triggeredAt > clearedAt);
  const stalled = since.filter(({ issue }) => {
    const { move, open } = readings.get(issue?.id ?? "") ?? {};
    return move?.whose === "aside" ? move.overtaken === "idle" : open && open.stall.cause !== "not_started";
  });
  const issues = openIssuesOf(stalled);
  if (!stalled[0] || issues.length < 2 || openIssuesOf(since).some(({ id }) => told.has(id)))
    return undefined;
  const reading = readings.get(issues[0]?.id ?? "");
  const said = (reading?.open?.stall.said ?? reading?.said)?.at(-1);
  return { kind: "unfinished", at: stalled[0].triggeredAt, issues, said };
}

/** Paperclip leaves no trace of these slots, and a monthly one is better mended before it is lost. */
function cannotFire(routine: Routine, { company, now }: Setting): Failure | undefined {
  if (schedulesOf(routine).length === 0) return undefined;
  if (whyAgentCannot(routine, company) === "terminated") return { kind: "doomed", at: now };
  return nextFiring(routine) ? undefined : { kind: "never", at: now };
}

/** Routines that fail for one reason share a notice. */
export function rootOf(routine: Routine, { kind, said }: Failure, company: CompanyFacts): string {
  if (!["missed", "refused", "doomed"].includes(kind)) return routine.id;
  if (whyAgentCannot(routine, company)) return `agent:${routine.assigneeAgentId}`;
  return said ? `said:${fingerprint(said.replace(/[\da-f-]*\d[\da-f-]*/gi, ""), 12)}` : "unexplained";
}

/** Paperclip has yet to take up that slot. */
export function overdueAt(routine: Routine, slot: Date): boolean {
  return (nextFiring(routine) ?? Infinity) <= slot;
}

/** A new firing may yet make it good. */
export function isUnderWay({ kind, issues = [] }: Failure): boolean {
  return kind === "unproven" && issues.length > 0;
}

/** Its agent cannot run, and the notice about that agent's issues names its routines too. */
export function isInAgentsNotice(routine: Routine, { company, told }: Setting): boolean {
  return whyAgentCannot(routine, company) !== undefined && told.has(`stall:agent:${routine.assigneeAgentId}`);
}
