import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { HOUR, later, MINUTE } from "../../src/base/time.ts";
import type { Paperclip } from "../../src/paperclip/client.ts";
import { readFailure, resumesAtAComment } from "../../src/paperclip/programs/programs.ts";
import { resetNamedIn } from "../../src/paperclip/programs/reset-time.ts";
import { lastLinesIn } from "../../src/paperclip/programs/transcript.ts";
import { readLastLines, readLife, readRunEnding } from "../../src/paperclip/run-output.ts";
import type { Run } from "../../src/paperclip/runs.ts";
import type { Json } from "../sandbox/paperclip/request.ts";

const START = new Date("2027-01-04T08:00Z");

/** Serves one run. A line of its log is an event, or text, a minute after the one before. */
function serving(run: Json, lines: Json[] = [], url = "http://127.0.0.1:3100") {
  const content = logOf(lines);
  const state = {
    ...{ createdAt: START, startedAt: START, lastOutputAt: later(START, lines.length * MINUTE) },
    ...{ lastOutputBytes: content.length, ...run },
  };
  const get = async (path: string, schema: Json, query: Json) =>
    schema.parse(
      path.endsWith("/log") ? { content: content.slice(query.offset) } : JSON.parse(JSON.stringify(state)),
    );
  return { url, get } as unknown as Paperclip;
}

function logOf(lines: Json[]) {
  return lines
    .map((line, index) => {
      const chunk = line.stderr ?? (typeof line === "string" ? line : `${JSON.stringify(line)}\n`);
      const stream = line.stderr ? "stderr" : "stdout";
      return `${JSON.stringify({ ts: later(START, (index + 1) * MINUTE), stream, chunk })}\n`;
    })
    .join("");
}

// These are worded after the adapters' source and the providers' documents. `recorded.test.ts` has real runs.
// biome-ignore format: one case to a line
const FAILURES = [
  ["claude_local", "adapter_failed", "Claude exited with code 1: Error: EDQUOT: disk quota exceeded, write", "machine"],
  ["claude_local", "provider_quota", "EDQUOT: disk quota exceeded, write", "machine"],
  ["claude_local", "adapter_failed", "Claude exited with code 1: Error: connect ECONNREFUSED ledger:5432", "crash"],
  ["claude_local", "adapter_failed", "API Error: Server is temporarily limiting requests (not your usage limit)", "overload"],
  ["claude_local", "adapter_failed", "API Error: 400 `tool_use` ids were found without `tool_result` blocks", "rejected"],
  ["claude_local", "adapter_failed", "API Error: 403 This organization has been disabled.", "login"],
  ["claude_local", "claude_cli_version_incompatible", "Update Claude Code", "setup"],
  ["claude_local", "workspace_validation_failed", "git: Authentication required for origin", "setup"],
  ["claude_local", "acpx_turn_failed", "ACP agent reported a terminal unknown failure.", "crash"],
  ["claude_local", "acpx_session_init_failed", "Failed to spawn agent command: claude-agent-acp", "program"],
  ["claude_local", "acpx_timeout", "Timed out while it read about the usage limit", "crash"],
  ["codex_local", "acpx_turn_failed", "ACP agent reported a terminal connection failure.", "unreachable"],
  ["codex_local", "refresh_token_reused", "Your refresh token was already used.", "login"],
  ["codex_local", "codex_transient_upstream", "Please try again later.", "overload"],
  ["codex_local", "configuration_incomplete", "The model `gpt-9` does not exist", "model"],
  ["cursor", "adapter_failed", "Authentication required. Please run 'agent login' first.", "login"],
  ["cursor", "adapter_failed", "Cannot use this model: gpt-9. Available models: auto", "model"],
  ["cursor", "adapter_failed", 'Command not found in PATH: "agent"', "program"],
  ["cursor_cloud", "adapter_failed", "CURSOR_API_KEY is required for cursor_cloud.", "login"],
  ["cursor_cloud", "adapter_failed", "cursor_cloud requires repoUrl in adapterConfig or workspace context.", "setup"],
  ["gemini_local", "adapter_failed", "You exceeded your current quota, please check your plan and billing details.", "quota"],
  ["gemini_local", "adapter_failed", "RESOURCE_EXHAUSTED: Your prepayment credits are depleted.", "credit"],
  ["gemini_local", "gemini_network_unavailable", "fetch failed", "unreachable"],
  ["gemini_local", "acpx_session_config_failed", 'Agent rejected session/set_config_option for "model": "Method not found"', "setup"],
  ["grok_local", "adapter_failed", "Your team has either used all available credits or reached its monthly spending limit.", "credit"],
  ["grok_local", "adapter_failed", "This model's maximum prompt length is 131072 but the request contains 140000 tokens.", "too_long"],
  ["grok_local", "adapter_failed", "Incorrect API key provided: xa***", "login"],
  ["hermes_local", "adapter_failed", "Error code: 402 - Insufficient credits. Add more at openrouter.ai", "credit"],
  ["hermes_local", "adapter_failed", "Error code: 401 - No auth credentials found", "login"],
  ["hermes_local", "adapter_failed", "Error code: 429 - Provider returned error", "quota"],
  ["kimi_local", "kimi_auth_required", "Run kimi login", "login"],
  ["opencode_local", "adapter_failed", "You exceeded your current quota, please check your plan and billing details.", "credit"],
  ["opencode_local", "adapter_failed", "OpenCode requires `adapterConfig.model` in provider/model format.", "setup"],
  ["pi_local", "adapter_failed", "Configured Pi model is unavailable: openai/gpt-9. Available models: openai/gpt-5", "model"],
  ["hermes_gateway", "hermes_gateway_api_base_url_missing", "Hermes gateway adapter requires apiBaseUrl.", "setup"],
  ["openclaw_gateway", "openclaw_gateway_pairing_required", "pairing required", "setup"],
  ["openclaw_gateway", "openclaw_gateway_request_failed", "unauthorized: gateway token mismatch", "login"],
  ["openclaw_gateway", "openclaw_gateway_request_failed", "connect ECONNREFUSED 127.0.0.1:18789", "unreachable"],
  ["openclaw_gateway", "openclaw_gateway_wait_error", "The AI service is temporarily overloaded.", "overload"],
  ["paperclip_runner", "native_provider_usage_limit", "The run failed.", "quota"],
  ["http", "adapter_failed", "HTTP invoke failed with status 503", "crash"],
  ["process", "adapter_failed", "Process exited with code 1", "crash"],
  ["a_plugin", "adapter_failed", "Your credit balance is too low.", "credit"],
] as const;

// biome-ignore format: one case to a line
const RESETS = [
  ["resets 4am (UTC)", "2027-01-05T04:00Z"],
  ["resets 11:30pm (Europe/Berlin)", "2027-01-04T22:30Z"],
  ["resets Jan 9, 4am (America/New_York)", "2027-01-09T09:00Z"],
  ["resets Jan 9 at 12pm (UTC)", "2027-01-09T12:00Z"],
  ["or try again at 6:00 PM.", "2027-01-04T09:00Z"],
  ["or try again at Jan 6th, 2027 10:00 AM.", "2027-01-06T01:00Z"],
  ["try again in 2 hours 5 minutes.", "2027-01-04T10:05Z"],
  ["Your quota will reset after 3h2m0s.", "2027-01-04T11:02Z"],
  ["Try again in ~90 min.", "2027-01-04T09:30Z"],
  ["or try again at 10:00 AM.", undefined],
  ["resets 4am (Mars/Olympus)", undefined],
  ["resets Feb 30, 4am (UTC)", undefined],
  ["resets Jan 2, 4am (UTC)", undefined],
  ["Please retry in 250ms.", undefined],
] as const;

const said = (text: string) => ({ type: "acpx.text_delta", text, channel: "output" });
const STATUS = { type: "acpx.status", text: "session updated", tag: "session_info_update" };
const openclaw = (stream: string, data: Json) =>
  `[openclaw-gateway:event] run=1 stream=${stream} data=${JSON.stringify(data)}\n`;

// biome-ignore format: one case to a line
const LOGS: [string, Json[], string][] = [
  ["Grok", [{ type: "thought", data: "Hm" }, { type: "text", data: "No " }, { type: "text", data: "rate." }], "No rate."],
  ["Cursor", [{ type: "system", subtype: "init" }, { type: "assistant", message: { content: [{ text: "No rate." }] } }], "No rate."],
  ["Kimi", [{ role: "assistant", content: "No rate.", tool_calls: [{ function: { name: "Shell" } }] }, { role: "tool", content: "41" }], "No rate.\n(uses Shell)"],
  ["OpenClaw", ['[openclaw-gateway] outbound headers (redacted): {"x":"y"}\n', openclaw("assistant", { delta: "No " }), openclaw("assistant", { delta: "rate." }), openclaw("tool", { name: "exec" })], "No rate.\n(uses exec)"],
  ["a script", ["Loading ", "rates\n", { stderr: "No rate for DE\n" }, '["DE"]\n'], 'Loading rates\nNo rate for DE\n["DE"]'],
  ["an event in two chunks", ['{"type":"acpx.text_delta",', { stderr: "[paperclip] note\n" }, '"text":"No rate."}\n'], "No rate."],
  ["half of an event", ['xt":"cut off","channel":"output"}\n', said("No rate.")], "No rate."],
  ["events that nobody knows", [{ type: "novel", body: { deep: [1] } }, said("No rate.")], "No rate."],
  ["many tools after the words", [said("No rate."), ...[1, 2, 3, 4].map((n) => ({ type: "acpx.tool_call", name: `ls ${n}` }))], "No rate.\n(uses ls 3)\n(uses ls 4)"],
];

describe("a failure", () => {
  it.for(FAILURES)("of %s with %s, “%s”, is %s", ([adapter, code, error, fault]) => {
    expect(readFailure(adapter, code, error).faults).toEqual([fault]);
  });

  it.for(RESETS)("that says “%s” at 17:00 in Tokyo resets at %s", ([words, at]) => {
    expect(resetNamedIn(words, START, "Asia/Tokyo")).toEqual(at && new Date(at));
  });

  const run = { runId: "run", status: "failed", errorCode: "provider_quota", finishedAt: START } as Run;

  it("has no reset where Paperclip only guessed one", async () => {
    const resultJson = { retryNotBefore: later(START, HOUR), recoveryClassification: "provider_quota" };
    const ending = await readRunEnding(
      serving({ error: "Usage limit reached", resultJson }),
      run,
      "pi_local",
    );
    expect(ending).toMatchObject({ faults: ["quota"], resetsAt: undefined });
  });

  it("resets as many seconds later as a gateway says", async () => {
    const paperclip = serving({ error: "HTTP 429", resultJson: { retryNotBefore: "3600" } });
    expect(await readRunEnding(paperclip, run, "hermes_gateway")).toMatchObject({
      resetsAt: later(START, HOUR),
    });
  });

  it("of a script has what it printed, where Paperclip has only its exit code", () => {
    expect(readFailure("process", "adapter_failed", "Process exited with code 1", "No such host")).toEqual({
      faults: ["crash"],
      error: "Process exited with code 1: No such host",
    });
  });

  it("of Gemini to start in time can be its login, or pass", () => {
    const error = "Gemini CLI ACP startup timed out before initialize completed.";
    expect(readFailure("gemini_local", "acpx_auth_required", error).faults).toEqual(["login", "slow_start"]);
  });

  it("has no reset where it names no zone, and Paperclip is on another machine", async () => {
    const error = "You've hit your usage limit. Try again at Jan 6th, 2027 10:00 AM.";
    const ending = await readRunEnding(serving({ error }, [], "https://paperclip.test"), run, "codex_local");
    expect(ending).toMatchObject({ faults: ["quota"], resetsAt: undefined });
  });

  it("can be resumed by a comment only where Paperclip keeps a conversation", () => {
    const adapters = ["cursor", "pi_local", "cursor_cloud", "hermes_gateway", "process", "a_plugin"];
    expect(adapters.filter(resumesAtAComment)).toEqual(["cursor", "pi_local"]);
  });
});

describe("a log", () => {
  it.for(LOGS)("of %s has its words", ([, lines, words]) => {
    expect(lastLinesIn(logOf(lines), 3)).toBe(words);
  });

  it("has the same words wherever its chunks were cut", () => {
    const whole = [said("No "), STATUS, said("rate.")].map((one) => `${JSON.stringify(one)}\n`).join("");
    const property = fc.property(fc.uniqueArray(fc.nat(whole.length)), (cuts) => {
      const ends = [...cuts.sort((a, b) => a - b), whole.length];
      expect(lastLinesIn(logOf(ends.map((end, n) => whole.slice(ends[n - 1] ?? 0, end))), 3)).toBe(
        "No rate.",
      );
    });
    fc.assert(property, { seed: 1 });
  });

  it("keeps no part of a secret in a command that is cut short", () => {
    const name = `${"x".repeat(80)} ghp_${"a1B2".repeat(9)}`;
    expect(lastLinesIn(logOf([{ type: "acpx.tool_call", name }]), 3)).not.toContain("a1B2");
  });

  it("says nothing against a run whose output goes elsewhere", async () => {
    const lastOutputAt = later(START, 5 * HOUR);
    const paperclip = serving({ lastOutputAt }, ["[paperclip] Starting\n"]);
    expect((await readLife(paperclip, "run", "paperclip_runner", START)).at).toEqual(lastOutputAt);
  });

  // biome-ignore format: one case to a line
  it.for<[string, string, Json, boolean]>([
    ["a status line", "codex_local", STATUS, false],
    ["a reconnection", "codex_local", { type: "error", message: "Reconnecting... 2/5" }, false],
    ["a retry", "claude_local", { type: "system", subtype: "api_retry", error: "overloaded" }, false],
    ["a warning", "gemini_local", { stderr: "Attempt 3 failed. Retrying with backoff...\n" }, false],
    ["a failed poll", "hermes_gateway", { stderr: "[hermes-gateway] status poll failed\n" }, false],
    ["a thought", "codex_local", { ...said("Hm"), channel: "thought" }, true],
    ["an event that nobody knows", "paperclip_runner", { type: "novel" }, true],
    ["a warning", "a_plugin", { stderr: "Still at it\n" }, true],
  ])("that repeats %s of %s for hours shows life or not", async ([, adapter, line, isLife]) => {
    const paperclip = serving({}, [said("No rate."), ...Array(600).fill(line)]);
    const printedAt = later(START, 601 * MINUTE);
    expect(await readLife(paperclip, "run", adapter, later(printedAt, -HOUR))).toEqual({
      at: isLife ? printedAt : later(START, MINUTE),
      printedAt,
    });
    if (!isLife) expect(await readLastLines(paperclip, "run", 8)).toMatch(/^No rate\./);
  });
});
