import type { ProxiedRequest } from "../../sandbox/proxy-rules.ts";

const PATTERNS = {
  card: /^POST \/api\/chat\.postMessage (?!.*thread_ts=).*kiki_key":"card:/s,
  escalation: /^POST \/api\/chat\.postMessage (?!.*thread_ts=).*kiki_key":"notice:stall:/s,
  request: /^POST \/api\/chat\.postMessage (?!.*thread_ts=).*kiki_key":"notice:request:/s,
  result: /^POST \/api\/chat\.postMessage .*kiki_key":"result:/s,
  "other post": /^POST \/api\/chat\.postMessage /,
  "private reply": /^POST \/api\/chat\.postEphemeral /,
  alarm: /^POST \/api\/chat\.(scheduleMessage|deleteScheduledMessage) /,
  edit: /^POST \/api\/chat\.update /,
  remedy:
    /^(?:PATCH|POST|PUT) \/api\/(?:issues|agents)\/.*(?:ledger\.example\.com|`kiki:(?:retry|reassign):)/s,
  // With a comment, or as a bare move.
  nudge: /^PATCH (?:.*`kiki:nudge:|\S+ \{"status":"(?:todo|in_progress)"\}$)/s,
  decision: /^PATCH .* in Slack by /s,
  cancel: /^PATCH .*"status":"cancelled"/s,
  assignment: /^PATCH /,
  answer: /^POST \S+\/(interactions|approvals)\//,
  "new work": /^POST \/api\/companies\/[\w-]+\/issues .*Given in Slack by/s,
  review: /^POST \/api\/companies\/[\w-]+\/issues /,
  note: /^PUT \S+\/documents\//,
  instructions: /^PUT /,
  wake: /^POST \S+\/wakeup /,
};

export type Write = keyof typeof PATTERNS;

/** What a request to Slack or Paperclip writes. Undefined for one that leaves nothing behind. */
export function writeIn({ method, path, body }: ProxiedRequest): Write | undefined {
  const text = `${method} ${path} ${path.includes("/chat.") ? decodeURIComponent(body) : body}`;
  return (Object.keys(PATTERNS) as Write[]).find((write) => PATTERNS[write].test(text));
}
