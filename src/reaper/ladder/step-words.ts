import { oneLine, plural, sentences, times } from "../../base/text.ts";
import type { ReaperPolicy } from "../../config/reaper-settings.ts";
import type { Diagnosis } from "../diagnosis/diagnose.ts";
import type { Count } from "./count.ts";
import { cappedUntil, type Step } from "./next-step.ts";

/** Completes "Kiki will …" and "Kiki would …". */
export function describeStep(step: Step, diagnosis: Diagnosis, count: Count, policy: ReaperPolicy): string {
  const nudge = `nudge the agent (${count.nudges.length + 1} of ${policy.limit})`;
  switch (step.kind) {
    case "nudge":
      return { nudge, probe: "probe the agent once more", retry: "ask the agent afresh" }[step.as];
    case "escalate":
      return "stop nudging and tell the leads";
    case "list":
      return "list it for a lead to revive, as it is over 7 days old";
    case "tell":
      return "send no nudge, as only a person can clear this";
  }
  if (step.why === "paused") return "do nothing until someone runs /kiki resume";
  if (count.escalatedAt && diagnosis.kind !== "excused" && diagnosis.kind !== "unwatched")
    return policy.limit === 0
      ? "leave it to the leads"
      : "leave it to the leads, and probe once after the cooldown";
  if (step.why === "no_stall" && diagnosis.kind === "running") return "tell the leads if the run hangs";
  if (step.why === "no_stall" && diagnosis.kind !== "quiet") return "leave it alone";
  const spent = count.nudges.length >= policy.limit || cappedUntil(count, policy);
  return `${spent ? "tell the leads" : nudge} if it stays silent`;
}

/** What Kiki has tried in this count. */
export function describeAttempts(count: Count, agent: string, policy: ReaperPolicy): string {
  const asked = [...count.nudges, ...count.probes].filter(({ refusal }) => !refusal);
  const runs = asked.filter(({ restarted }) => restarted).length;
  const some = runs === asked.length ? `${runs === 1 ? "its" : "each"} run` : plural(runs, "run");
  const result = runs === 0 ? "no run was seen" : `${some} ended without progress`;
  const cutShort = count.nudges.length < policy.limit && cappedUntil(count, policy);
  return sentences(
    asked.length > 0 && `Kiki asked ${agent} ${times(asked.length)}; ${result}.`,
    count.last?.refusal && `Paperclip refused Kiki's request: “${oneLine(count.last.refusal, 200)}”.`,
    cutShort && `It has had ${plural(count.today.length, "nudge")} within a day, the most that Kiki sends.`,
  );
}
