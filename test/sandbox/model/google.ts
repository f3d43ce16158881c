import type { Json } from "../paperclip/request.ts";
import { type Dialect, fragments, type Refusal, secondsUntil, textIn } from "./dialect.ts";

// The statuses are those of the Gemini API's troubleshooting guide. The sentences are as users have reported them.

const OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const REFUSALS = {
  "no-key": [403, "PERMISSION_DENIED", "Method doesn't allow unregistered callers."],
  "refused-key": [400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."],
  "expired-login": [401, "UNAUTHENTICATED", "Request had invalid authentication credentials."],
  "usage-limit": [429, "RESOURCE_EXHAUSTED", OVER_QUOTA],
  "rate-limit": [429, "RESOURCE_EXHAUSTED", OVER_QUOTA],
  "no-credit": [429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."],
  overload: [503, "UNAVAILABLE", "The model is overloaded. Please try again later."],
  "too-long": [
    400,
    "INVALID_ARGUMENT",
    "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576).",
  ],
  "unknown-model": [
    404,
    "NOT_FOUND",
    "models/gemini-2.5-pro is not found for API version v1beta, or is not supported for generateContent.",
  ],
} as const;

export const google: Dialect = {
  route: /:streamGenerateContent$/,

  read({ systemInstruction, contents, tools }) {
    const news = contents.slice(contents.findLastIndex(({ role }: Json) => role === "model") + 1);
    const kind = news.at(-1)?.parts.some((part: Json) => part.functionResponse) ? "command-result" : "prompt";
    const all = textIn([systemInstruction, contents]);
    return { all, news: textIn(news), kind: tools?.length ? kind : "aside" };
  },

  speak({ thought, words, command }) {
    const parts = [
      ...(thought ? [{ text: thought, thought: true }] : []),
      ...fragments(words).map((text) => ({ text })),
      ...(command ? [{ functionCall: { name: "run_shell_command", args: { command } } }] : []),
    ];
    const usageMetadata = { promptTokenCount: 900, candidatesTokenCount: 40, totalTokenCount: 940 };
    const events = parts.map((part) => {
      const end = part === parts.at(-1) && { finishReason: "STOP" };
      return { candidates: [{ content: { role: "model", parts: [part] }, ...end }], usageMetadata };
    });
    return { events };
  },

  refuse(refusal, resetsAt) {
    const [code, status, message] = REFUSALS[refusal];
    return {
      status: code,
      body: { error: { code, message, status, details: detailsOf(refusal, resetsAt) } },
    };
  },
};

function detailsOf(refusal: Refusal, resetsAt: Date): object[] | undefined {
  const detail = (type: string, fields: object) => ({
    "@type": `type.googleapis.com/google.rpc.${type}`,
    ...fields,
  });
  const quota = (period: string) =>
    detail("QuotaFailure", { violations: [{ quotaId: `GenerateRequestsPer${period}PerProjectPerModel` }] });
  if (refusal === "refused-key") return [detail("ErrorInfo", { reason: "API_KEY_INVALID" })];
  if (refusal === "usage-limit") return [quota("Day")];
  if (refusal !== "rate-limit") return undefined;
  return [quota("Minute"), detail("RetryInfo", { retryDelay: `${secondsUntil(resetsAt)}s` })];
}
