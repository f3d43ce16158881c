/**
 * What is known about a failed call:
 * - `not_sent`: it had no effect, and may work later.
 * - `refused`: it had no effect, and would be refused again.
 * - `unknown`: it may have taken effect. Look before repeating it.
 */
export type Outcome = "not_sent" | "refused" | "unknown";

/** A failed call to Paperclip or Slack. */
export abstract class ServiceError extends Error {
  constructor(
    message: string,
    readonly outcome: Outcome,
  ) {
    super(message);
  }
}

const NEVER_CONNECTED = new Set([
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "EHOSTUNREACH",
  "ENETUNREACH",
  "UND_ERR_CONNECT_TIMEOUT",
]);

export function outcomeOfNetworkError(error: unknown): Outcome {
  if (!(error instanceof Error)) return "unknown";
  if ("code" in error && NEVER_CONNECTED.has(String(error.code))) return "not_sent";
  return outcomeOfNetworkError(error.cause);
}
