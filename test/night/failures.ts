import { readRecording } from "../paperclip/recorded/read.ts";
import type { AgentOptions } from "../sandbox/paperclip/agent.ts";
import { billed } from "../sandbox/paperclip/asks.ts";
import { quotaSpent, type Step } from "../sandbox/paperclip/script.ts";
import type { Program, ProviderFault } from "./scenario.ts";

// Scripted agents fail as the real programs did when they were recorded, and Paperclip reads that for itself.

type Refusal = ProviderFault | "overload";

const RECORDED: Record<Refusal, string> = {
  login: "expired-login",
  quota: "usage-limit",
  credit: "no-credit",
  model: "unknown-model",
  overload: "overload",
};

export const RUN_COST_USD = 1;

export const HIRED_AS: Record<Program, AgentOptions> = {
  "claude-cli": billed(RUN_COST_USD),
  "claude-acp": { adapter: "claude_local", engine: "acp" },
  "codex-acp": {
    adapter: "codex_local",
    engine: "acp",
    adapterConfig: { env: { OPENAI_API_KEY: "made-up-key" } },
  },
};

/** Under ACP, all that is left of a failure. */
function categoryOf(program: Program, refusal: Refusal): string | undefined {
  return /terminal (\w+) failure/.exec(readRecording(program, RECORDED[refusal]).run.error)?.[1];
}

export function failure(program: Program, refusal: Refusal, resetsAt = new Date()): Step {
  const category = categoryOf(program, refusal);
  if (category) return { do: "fail", text: category };
  if (refusal === "quota") return quotaSpent(resetsAt);
  return { do: "fail", text: readRecording(program, RECORDED[refusal]).run.resultJson.result };
}

/** The failures that cannot be told from this one, as some program reports them in the same words. */
export function lookalikes(program: Program, refusal: Refusal): Refusal[] {
  const category = categoryOf(program, refusal);
  return (Object.keys(RECORDED) as Refusal[]).filter(
    (other) =>
      category && (["claude-acp", "codex-acp"] as const).some((one) => categoryOf(one, other) === category),
  );
}
