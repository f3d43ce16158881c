import { randomUUID } from "node:crypto";
import type { Json } from "../paperclip/request.ts";
import { type Dialect, type Event, epochSeconds, fragments, secondsUntil, textIn } from "./dialect.ts";

// The statuses are those of OpenAI's guide to its error codes. It has neither a subscription's errors nor
// those that arrive within a stream, which are as users have reported them.

const REFUSALS = {
  "no-key": [401, "invalid_request_error", null, "Missing bearer or basic authentication in header"],
  "refused-key": [
    401,
    "invalid_request_error",
    "invalid_api_key",
    "Incorrect API key provided: made-up-***. You can find your API key at https://platform.openai.com/account/api-keys.",
  ],
  "expired-login": [
    401,
    "invalid_request_error",
    "token_expired",
    "Provided authentication token is expired. Please try signing in again.",
  ],
  "usage-limit": [429, "usage_limit_reached", null, "The usage limit has been reached"],
  "rate-limit": [
    429,
    "tokens",
    "rate_limit_exceeded",
    "Rate limit reached for {model} on tokens per min (TPM): Limit 30000, Used 29000, Requested 9000.",
  ],
  "no-credit": [
    429,
    "insufficient_quota",
    "insufficient_quota",
    "You exceeded your current quota, please check your plan and billing details.",
  ],
  overload: [
    503,
    "service_unavailable_error",
    "server_is_overloaded",
    "Our servers are currently overloaded. Please try again later.",
  ],
  "too-long": [
    200,
    "invalid_request_error",
    "context_length_exceeded",
    "Your input exceeds the context window of this model. Please adjust your input and try again.",
  ],
  "unknown-model": [
    404,
    "invalid_request_error",
    "model_not_found",
    "The model `{model}` does not exist or you do not have access to it.",
  ],
} as const;

export const openai: Dialect = {
  route: /\/v1\/responses$/,

  read({ instructions, input, tools }) {
    const isModels = ({ role, type }: Json) => role === "assistant" || type === "function_call";
    const news = input.slice(input.findLastIndex(isModels) + 1);
    const kind = news.some(({ role }: Json) => role === "user") ? "prompt" : "command-result";
    return { all: textIn([instructions, input]), news: textIn(news), kind: tools?.length ? kind : "aside" };
  },

  speak({ thought, words, command }) {
    const id = randomUUID().slice(-12);
    const events: Event[] = [{ type: "response.created", response: { id: `resp_${id}` } }];
    const stream = (item: object, whole: object, deltas: Event[] = []) =>
      events.push({ type: "response.output_item.added", item }, ...deltas, {
        type: "response.output_item.done",
        item: { ...item, ...whole },
      });

    if (thought) {
      const delta = { type: "response.reasoning_summary_text.delta", item_id: `rs_${id}`, summary_index: 0 };
      stream(
        { type: "reasoning", id: delta.item_id, summary: [] },
        { summary: [{ type: "summary_text", text: thought }] },
        fragments(thought).map((text) => ({ ...delta, delta: text })),
      );
    }
    stream(
      { type: "message", id: `msg_${id}`, role: "assistant", content: [] },
      { content: [{ type: "output_text", text: words }] },
      fragments(words).map((delta) => ({ type: "response.output_text.delta", item_id: `msg_${id}`, delta })),
    );
    if (command) {
      stream(
        { type: "function_call", id: `fc_${id}`, call_id: `call_${id}`, name: "exec_command", arguments: "" },
        { arguments: JSON.stringify({ cmd: command, login: false, yield_time_ms: 30_000 }) },
      );
    }
    const usage = { input_tokens: 900, output_tokens: 40, total_tokens: 940 };
    return { events: [...events, { type: "response.completed", response: { id: `resp_${id}`, usage } }] };
  },

  refuse(refusal, resetsAt, { model }) {
    const [status, type, code, sentence] = REFUSALS[refusal];
    const message = sentence.replace("{model}", model);
    if (status === 200) {
      const response = { id: "resp_failed", status: "failed", error: { code, message } };
      return { events: [{ type: "response.failed", response }] };
    }
    const reset = { resets_at: epochSeconds(resetsAt), resets_in_seconds: secondsUntil(resetsAt) };
    const details = refusal === "usage-limit" ? { plan_type: "plus", ...reset } : { param: null, code };
    return { status, body: { error: { message, type, ...details } } };
  },
};
