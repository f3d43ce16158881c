import { dollars, oneLine, sentences } from "../../base/text.ts";
import type { Unavailability } from "../../paperclip/agents.ts";
import type { Facts } from "../facts.ts";
import { agentName } from "../words.ts";
import type { History } from "./history.ts";
import type { TracedRun } from "./run-origins.ts";

const UNAVAILABLE: Record<Unavailability, string> = {
  paused: "is paused.",
  over_budget: "is over its budget. Raise that in Paperclip.",
  terminated: "is terminated.",
  unapproved: "is a hire that still needs approval in Paperclip.",
  wakes_off: "has wakes turned off. Turn on “wake on demand” in Paperclip.",
};

const PARKED_BECAUSE: Record<string, string> = {
  missing_disposition: "its runs ended without setting a status",
  stranded_assigned_issue: "it could not get a run going",
  workspace_validation: "its workspace is not usable",
  configuration_validation: "its agent's configuration is not usable",
};

export function agentEvidence(facts: Pick<Facts, "agent">, why: Unavailability): string {
  return `${agentName(facts)} ${UNAVAILABLE[why]}`;
}

export function heldEvidence(facts: Facts): string {
  const hold = facts.issue.executionBlocker?.recoveryActionId
    ? "Its run stopped midway, and Paperclip starts no other until a person says what that run did."
    : "Paperclip starts no run, because the last one's process has not ended.";
  return sentences(hold, errorOf(facts));
}

export function loopEvidence(runs: TracedRun[]): string {
  const cost = runs.reduce((sum, { costUsd }) => sum + costUsd, 0);
  return `${runs.length} runs within 6 h left nothing but comments, and ${cost > 0 ? `cost ${dollars(cost)}` : "reported no cost"}.`;
}

export function silenceEvidence(facts: Facts, { lastSignal }: History): string {
  const { issue, skippedWake } = facts;
  const because = PARKED_BECAUSE[issue.activeRecoveryAction?.kind ?? ""];
  return sentences(
    issue.status === "blocked"
      ? `Paperclip's recovery gave up and marked it blocked${because ? `: ${because}` : ""}.`
      : `The last signal: ${lastSignal.what}.`,
    errorOf(facts),
    skippedWake && `Paperclip skipped the last wake (${oneLine(skippedWake, 100)}).`,
  );
}

function errorOf({ runError }: Facts): string | undefined {
  return runError && `The run's error: “${oneLine(runError, 200)}”.`;
}
