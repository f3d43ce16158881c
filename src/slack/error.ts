import { WebAPIPlatformError, WebAPIRateLimitedError, WebAPIRequestError } from "@slack/web-api";
import { z } from "zod";
import { errorText, type Outcome, outcomeOfNetworkError, ServiceError } from "../base/errors.ts";

// Slack's reference warns that part of the work may have been done before these.
const MAY_HAVE_WORKED = new Set(["internal_error", "fatal_error", "request_timeout", "service_unavailable"]);
const TRY_LATER = new Set(["ratelimited", "rate_limited", "team_added_to_org"]);

const refusalSchema = z.object({
  error: z.string().catch(""),
  needed: z.string().optional().catch(undefined),
  errors: z
    .array(z.object({ message: z.string(), pointer: z.string() }))
    .optional()
    .catch(undefined),
});

export class SlackError extends ServiceError {
  override name = "SlackError";

  constructor(
    readonly method: string,
    /** Slack's error code, such as `channel_not_found`, or what went wrong on the way. */
    readonly reason: string,
    outcome: Outcome,
    /** What `blocks.validate` found, and where. */
    readonly details = "",
  ) {
    super(`Slack's ${method} failed: ${reason}`, outcome);
  }
}

export function toSlackError(method: string, error: unknown): SlackError {
  if (error instanceof WebAPIRateLimitedError) return new SlackError(method, "ratelimited", "not_sent");
  if (error instanceof WebAPIRequestError) {
    return new SlackError(method, errorText(error.original), outcomeOfNetworkError(error.original));
  }
  if (!(error instanceof WebAPIPlatformError)) return new SlackError(method, errorText(error), "unknown");
  const { error: code, needed, errors = [] } = refusalSchema.parse(error.data);
  if (TRY_LATER.has(code)) return new SlackError(method, code, "not_sent");
  // The client reports a reply that is not JSON, such as a proxy's error page, as an error code.
  if (MAY_HAVE_WORKED.has(code) || !/^\w+$/.test(code))
    return new SlackError(method, code.slice(0, 200), "unknown");
  return new SlackError(
    method,
    needed ? `${code} (${needed})` : code,
    "refused",
    errors.map(({ message, pointer }) => `${message} at ${pointer}`).join("; "),
  );
}

export function isSlackRefusal(error: unknown, ...reasons: string[]): error is SlackError {
  if (!(error instanceof SlackError) || error.outcome !== "refused") return false;
  return reasons.length === 0 || reasons.includes(error.reason);
}
