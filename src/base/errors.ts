/** A fault that the user can fix. Its message says how, and is shown without a stack trace. */
export class UserError extends Error {
  override name = "UserError";
}

/** The innermost cause's message: wrappers such as "fetch failed" or a query's text say less. */
export function errorText(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && error.errors.length > 0) return errorText(error.errors[0]);
  return error.cause ? errorText(error.cause) : error.message;
}

/** For work that runs side by side, and must all have ended before a failure is reported. */
export function throwFirstFailure(outcomes: PromiseSettledResult<unknown>[]): void {
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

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
