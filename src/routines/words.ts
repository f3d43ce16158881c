import { capitalised, oneLine, plural, sentences } from "../base/text.ts";
import { formatUtc } from "../base/time.ts";
import { CANNOT_RUN } from "../paperclip/agents.ts";
import { statusWords } from "../paperclip/issues.ts";
import type { Routine } from "../paperclip/routines.ts";
import { CAUSES, problemOf, type Stall } from "../reaper/causes.ts";
import type { CompanyFacts } from "../reaper/facts.ts";
import type { Halt } from "../reaper/halt.ts";
import {
  agentOf,
  type Failure,
  hasWorked,
  isOverBudget,
  overdueAt,
  type RoutineFacts,
  whyAgentCannot,
} from "./judge.ts";
import { STOPPED } from "./timers.ts";

// All plain text, for Slack and the terminal alike. Slack shows its times in the reader's zone.

/** Each follows a routine's name. */
export const SUMMARIES: Record<Failure["kind"], string> = {
  missed: "did not run",
  refused: "did not run",
  given_up: "was not done",
  unfinished: "does not finish",
  doomed: "cannot run",
  never: "will never run",
  unproven: "has not worked yet",
};

export function nameOf({ title }: Routine): string {
  return `“${oneLine(title, 80)}”`;
}

export function whatHappened({ kind, at, issues = [] }: Failure): string {
  const time = `at ${formatUtc(at)}`;
  const [issue] = issues;
  return {
    missed: `It was due ${time}, and Paperclip did not start it.`,
    refused: `Paperclip could not start it ${time}.`,
    given_up: `Its firing ${time}, ${issue?.identifier}, is ${statusWords(issue?.status ?? "")}, and no person decided that.`,
    unfinished: `${plural(issues.length, "firing")} in a row stalled. The latest of them is ${issue?.identifier}.`,
    doomed: "Paperclip will drop each of its firings.",
    never: "Paperclip has no next time for it. Set its schedule again there.",
    unproven: `It failed ${time}, and ${issue ? `${issue.identifier} is a new try` : "has not run since"}.`,
  }[kind];
}

/** The best that the evidence gives, which can be nothing. */
export function reasonFor(routine: Routine, failure: Failure, company: CompanyFacts): string | undefined {
  const why = whyAgentCannot(routine, company);
  const name = oneLine(agentOf(routine, company)?.name ?? "Its agent", 80);
  if (why) return `${name} ${CANNOT_RUN[why]}.`;
  if (isOverBudget(routine, company)) return "A spent budget stops it.";
  if (failure.kind === "missed")
    return overdueAt(routine, failure.at) ? "Its scheduler may have stopped." : "It gave no reason.";
  if (failure.kind !== "refused" || !failure.said) return undefined;
  if (/not invokable/.test(failure.said)) return `Its agent could not run then. ${name} can run now.`;
  return `It said: “${oneLine(failure.said, 300)}”.`;
}

export function lastWorked({ firings }: RoutineFacts): string {
  const worked = firings.find(hasWorked);
  return worked
    ? `It last worked at ${formatUtc(worked.triggeredAt)}.`
    : "Paperclip lists no firing that worked.";
}

export function routineProblem(facts: RoutineFacts & { failure: Failure }, company: CompanyFacts): string {
  const { routine, failure } = facts;
  return sentences(whatHappened(failure), reasonFor(routine, failure, company), lastWorked(facts));
}

export function timerWords(stall: Stall): { summary: string; problem: string } {
  const { agent, cause, kind, since } = stall;
  const time = `at ${formatUtc(since)}`;
  if (cause === "silent") {
    const problem =
      kind === STOPPED.overdue
        ? `${agent} was due to run ${time}, and Paperclip did not start it. Its scheduler may have stopped.`
        : `The timer of ${agent} came round ${time}, and Paperclip made no run of it. It gave no reason.`;
    return { summary: `The timer of ${agent} has stopped`, problem };
  }
  const summary = capitalised(CAUSES[cause].summary(stall));
  if (cause !== "agent_unavailable") return { summary, problem: problemOf(stall) };
  const repair = kind === "no_manager" && "Set whom it reports to in Paperclip.";
  return { summary, problem: sentences(`${summary}, so its timer did not run ${time}.`, repair) };
}

export const HALTS: Record<Halt["why"], { summary: string; problem(since: string): string; ending: string }> =
  {
    drain: {
      summary: "Paperclip starts no runs",
      problem: (since) =>
        `Paperclip has been draining since ${since}, as before an upgrade, and starts no run. Whoever runs Paperclip can end the drain, or restart it.`,
      ending: "Paperclip's drain has ended.",
    },
    refusing: {
      summary: "Paperclip starts no runs",
      problem: (since) =>
        `Paperclip answers, but at least since ${since} it has refused to start agents that can run, and does not say why. It does that while it is set up for a restore, or as a preview. Ask whoever runs Paperclip to look at it.`,
      ending: "Kiki no longer holds back, and will tell you if Paperclip refuses again.",
    },
    scheduler: {
      summary: "Paperclip's scheduler has stopped",
      problem: (since) =>
        `Paperclip answers, but has not started what has been due since ${since}. Ask whoever runs Paperclip to restart it, and to check that HEARTBEAT_SCHEDULER_ENABLED is not false.`,
      ending: "No routine or timer is overdue any more.",
    },
  };
