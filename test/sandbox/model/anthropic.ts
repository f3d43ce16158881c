import { randomUUID } from "node:crypto";
import type { Json } from "../paperclip/request.ts";
import { type Dialect, type Event, epochSeconds, fragments, secondsUntil, textIn } from "./dialect.ts";

// The statuses, types and envelope are those of platform.claude.com/docs/en/api/errors.
// That page has neither the sentences nor a subscription's headers, which are as users have reported them.

const REFUSALS = {
  "no-key": [401, "authentication_error", "x-api-key header is required"],
  "refused-key": [401, "authentication_error", "invalid x-api-key"],
  "expired-login": [
    401,
    "authentication_error",
    "OAuth token has expired. Please obtain a new token or refresh your existing token.",
  ],
  "usage-limit": [
    429,
    "rate_limit_error",
    "This request would exceed your account's rate limit. Please try again later.",
  ],
  "rate-limit": [
    429,
    "rate_limit_error",
    "This request would exceed the rate limit for your organization of 30,000 input tokens per minute.",
  ],
  "no-credit": [
    400,
    "invalid_request_error",
    "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits.",
  ],
  overload: [529, "overloaded_error", "Overloaded"],
  "too-long": [400, "invalid_request_error", "prompt is too long: 214310 tokens > 200000 maximum"],
  "unknown-model": [404, "not_found_error", "model: {model}"],
} as const;

export const anthropic: Dialect = {
  route: /\/v1\/messages$/,

  read({ system, messages, tools }) {
    const news = messages.slice(messages.findLastIndex(({ role }: Json) => role === "assistant") + 1);
    const lastBlocks = [news.findLast(({ role }: Json) => role === "user")?.content].flat();
    const isResult = lastBlocks.some((block) => block?.type === "tool_result");
    const isPrompted = lastBlocks.some((block) => block?.text && !block.text.startsWith("<system-reminder>"));
    const kind = isResult && !isPrompted ? "command-result" : "prompt";
    return { all: textIn([system, messages]), news: textIn(news), kind: tools?.length ? kind : "aside" };
  },

  speak({ thought, words, command }, { model, tools }) {
    const blocks: [start: object, deltas: object[]][] = [];
    if (thought) {
      const pieces = fragments(thought).map((thinking) => ({ type: "thinking_delta", thinking }));
      const signature = { type: "signature_delta", signature: "unsigned" };
      blocks.push([{ type: "thinking", thinking: "", signature: "" }, [...pieces, signature]]);
    }
    blocks.push([{ type: "text", text: "" }, fragments(words).map((text) => ({ type: "text_delta", text }))]);
    if (command) {
      const { name } = tools.find((tool: Json) => /^bash$/i.test(tool.name));
      const input = JSON.stringify({ command, description: "Run a command" });
      blocks.push([
        { type: "tool_use", id: newId("toolu"), name, input: {} },
        [{ type: "input_json_delta", partial_json: input }],
      ]);
    }
    const message = { id: newId("msg"), type: "message", role: "assistant", model, content: [] };
    const events: Event[] = [
      { type: "message_start", message: { ...message, usage: { input_tokens: 900, output_tokens: 1 } } },
      ...blocks.flatMap(([start, deltas], index) => [
        { type: "content_block_start", index, content_block: start },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      {
        type: "message_delta",
        delta: { stop_reason: command ? "tool_use" : "end_turn", stop_sequence: null },
        usage: { output_tokens: 40 },
      },
      { type: "message_stop" },
    ];
    return { events };
  },

  refuse(refusal, resetsAt, { model }) {
    const [status, type, sentence] = REFUSALS[refusal];
    const error = { type, message: sentence.replace("{model}", model) };
    const headers = {
      ...(status === 429 && { "retry-after": String(secondsUntil(resetsAt)) }),
      ...(refusal === "usage-limit" && {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": String(epochSeconds(resetsAt)),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
      }),
    };
    return { status, headers, body: { type: "error", error, request_id: newId("req") } };
  },
};

function newId(prefix: string): string {
  return `${prefix}_${randomUUID().slice(-12)}`;
}
