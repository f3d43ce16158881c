import type { Refusal } from "../../sandbox/model/dialect.ts";
import { type GatewayPlay, startGateway } from "../../sandbox/model/gateway.ts";
import { finishes, hangs, idles, LAST_WORDS, refuses } from "../../sandbox/model/minds.ts";
import type { Company } from "../../sandbox/paperclip/company.ts";
import type { RealAgentOptions } from "../../sandbox/paperclip/real-agent.ts";

/** An agent that is set to fail in one way. */
export type Planted = {
  agentId: string;
  resetsAt?: Date;
  otherHosts?: string[];
  isHung?: () => boolean;
  stop?: () => void;
};
export type Plant = (company: Company) => Promise<Planted>;

type Kind = Pick<RealAgentOptions, "program" | "engine">;

function plantsOf(kind: Kind): Record<string, Plant> {
  const hire =
    (options: Partial<RealAgentOptions>): Plant =>
    async (company) => {
      const { id, model } = await company.hireRealAgent({ mind: idles, ...kind, ...options });
      return { agentId: id, otherHosts: model.otherHosts };
    };
  const refuse = (refusal: Refusal, login?: "subscription") => hire({ mind: refuses(refusal), login });
  const limit =
    (refusal: Refusal, minutes: number, login?: "subscription"): Plant =>
    async (company) => {
      const resetsAt = new Date((Math.ceil(Date.now() / 60_000) + minutes) * 60_000);
      return { ...(await hire({ mind: refuses(refusal, resetsAt), login })(company)), resetsAt };
    };
  const missing = "/missing/program";
  return {
    success: hire({ mind: finishes }),
    hang: async (company) => {
      const { id, model } = await company.hireRealAgent({ mind: hangs, ...kind });
      return { agentId: id, isHung: () => model.questions.length > 1 };
    },
    "refused-key": refuse("refused-key"),
    "expired-login": refuse("expired-login", "subscription"),
    "no-key": hire({ login: "none", mind: refuses("no-key") }),
    "usage-limit": limit("usage-limit", 180, "subscription"),
    "rate-limit": limit("rate-limit", 1),
    "no-credit": refuse("no-credit"),
    overload: refuse("overload"),
    "too-long": refuse("too-long"),
    "unknown-model": refuse("unknown-model"),
    "program-missing": hire({ adapterConfig: { command: missing, agentCommand: missing } }),
    unreachable: async (company) => {
      const { id, model } = await company.hireRealAgent({ mind: idles, ...kind });
      await model.stop();
      return { agentId: id };
    },
  };
}

function withModel(program: Kind["program"], model: string): Plant {
  return async (company) => ({
    agentId: (await company.hireRealAgent({ program, mind: idles, adapterConfig: { model } })).id,
  });
}

function gateway(play: GatewayPlay, isDown = false): Plant {
  return async (company) => {
    const { url, stop } = await startGateway(play);
    if (isDown) stop();
    const { id } = await company.request("POST", `/companies/${company.id}/agents`, {
      name: "Builder",
      adapterType: "hermes_gateway",
      adapterConfig: { apiBaseUrl: url, apiKey: "made-up-key" },
    });
    return { agentId: id, stop };
  };
}

const failsWith = (error: string) => gateway({ words: "", end: { status: "failed", error } });

// OpenCode shortens a long conversation and asks again, which a model that always refuses makes endless.
const { "too-long": _, ...opencode } = plantsOf({ program: "opencode" });

export const PLANTS: Record<string, Record<string, Plant>> = {
  "claude-acp": plantsOf({ program: "claude" }),
  "codex-acp": plantsOf({ program: "codex" }),
  "claude-cli": plantsOf({ program: "claude", engine: "cli" }),
  "codex-cli": plantsOf({ program: "codex", engine: "cli" }),
  // Under ACP, this Gemini refuses to be given any model.
  "gemini-acp": { ...plantsOf({ program: "gemini" }), "named-model": withModel("gemini", "gemini-2.5-pro") },
  "gemini-cli": plantsOf({ program: "gemini", engine: "cli" }),
  opencode,
  pi: { ...plantsOf({ program: "pi" }), "unlisted-model": withModel("pi", "anthropic/claude-retired") },
  "hermes-gateway": {
    success: gateway({ words: "The work is finished.", end: { status: "completed" } }),
    hang: gateway({ words: LAST_WORDS }),
    "refused-key": gateway({ status: 401, error: "Invalid API key" }),
    "rate-limit": gateway({ status: 429, error: "Too many runs", headers: { "retry-after": "60" } }),
    overload: gateway({ status: 503, error: "Service unavailable" }),
    "no-credit": failsWith("Your credit balance is too low to access the Anthropic API."),
    unreachable: gateway({ words: "" }, true),
  },
};
