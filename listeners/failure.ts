import { ServiceError, UserError } from "../src/base/errors.ts";
import type { Log } from "../src/base/log.ts";
import type { Reply } from "../src/slack/controls.ts";
import { escaped } from "../src/slack/text.ts";

/** What to tell someone whose request failed. */
export function explainFailure(log: Log, err: unknown): Reply {
  if (err instanceof UserError) return escaped(err.message);
  log.warn({ err }, "A request from Slack failed");
  const cause = err instanceof ServiceError ? `${escaped(err.message, 500)}.` : "The cause is in Kiki's log.";
  return `Kiki could not finish that. ${cause} Check the current state, then try again.`;
}
