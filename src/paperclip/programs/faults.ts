// Why a run can fail, and how providers and Paperclip say so whichever program it was.

export const FAULTS = [
  "login",
  "credit",
  "quota",
  "overload",
  "unreachable",
  "slow_start",
  "model",
  "program",
  "setup",
  "too_long",
  /** The provider will not take this request, whoever sends it and when. */
  "rejected",
  /** Its disk or memory is full. */
  "machine",
  "crash",
] as const;

export type Fault = (typeof FAULTS)[number];

/** The first pattern that fits decides, and has all that it can mean. */
export type Signs = [RegExp, ...Fault[]][];

/** Whether it ends without a person. */
export function passesByItself(fault: Fault): boolean {
  return ["quota", "overload", "unreachable", "slow_start"].includes(fault);
}

/** Paperclip's own findings. Their text can quote git or the system, so it is not read as a provider's. */
export const OWN_CODES: Signs = [
  [
    /^(workspace_validation_failed|adapter_engine_unavailable|acpx_(backend_missing|session_config_failed))$/,
    "setup",
  ],
  [/^(process_lost|server_shutdown_interrupted|max_turns_exhausted)$|timeout$/, "crash"],
];

/** This goes before the other codes, which Paperclip guesses from the same text with less care. */
export const WORDING: Signs = [
  [/\bE(DQUOT|NOSPC|NOMEM)\b|disk quota|no space left on device/i, "machine"],
  [/command (not found in PATH|is not executable)|not installed or not on PATH/i, "program"],
  [/failed to (start command|spawn agent command)/i, "program"],
  [/working directory (does not exist|is not|must be)|requires `?(adapterConfig|repoUrl)/i, "setup"],
  [
    /(prompt|input|conversation) (is )?too long|maximum (context|prompt) length|request_too_large/i,
    "too_long",
  ],
  [/context[ _](length|window)|input token count.{0,40}exceeds/i, "too_long"],
  [/not your usage limit|at capacity|no capacity available/i, "overload"],
  [/hit your ([\w-]+ ){0,3}limit|usage[ _](limit|cap)|(hour|weekly|session) limit reached/i, "quota"],
  [/credit balance|insufficient[ _](quota|credit|balance|funds)|payment required|billing_error/i, "credit"],
  [/(out of|no|any|more|all available) credits|credits are depleted/i, "credit"],
  // Google uses OpenAI's sentence for an empty account for a limit that resets.
  [/RESOURCE_EXHAUSTED|ai\.google\.dev|exhausted your (daily )?(quota|capacity)/i, "quota"],
  [/check your plan and billing/i, "credit"],
  [/quota (limit )?exceeded|rate[ _-]?limit|too many requests|out of extra usage/i, "quota"],
  [/model[ _]not[ _]found|(unknown|invalid|unsupported) model|issue with the selected model/i, "model"],
  [/\bmodels?\b.{0,100}\b(not found|does not exist|is not supported|is unavailable)/i, "model"],
  [/not_found_error.{0,40}model|cannot use this model|^model: \S+$/i, "model"],
  [
    /(invalid|incorrect|missing|no) (x-)?api[ _-]?key|api[ _]key (is )?(not valid|invalid|missing|required)/i,
    "login",
  ],
  [
    /_API_KEY is required|authentication[ _](error|required|credentials)|failed to authenticate|not logged in/i,
    "login",
  ],
  [/(oauth|access|refresh|authentication) token.{0,30}(expired|revoked|invalid)|401 unauthorized/i, "login"],
  [/overloaded|high demand/i, "overload"],
  [/(unable to|cannot) connect to api|^connection error|error sending request for url/i, "unreachable"],
  [/api error: (connection|request timed out)|stream disconnected before completion/i, "unreachable"],
];

export const CODES: Signs = [
  [/_auth_(required|missing|failed)$|^refresh_token_/, "login"],
  [/^provider_quota$|_usage_limit$|_rate_limited$/, "quota"],
  [/_transient_upstream$|_upstream_error$/, "overload"],
  [/_network_unavailable$/, "unreachable"],
  [/^model_not_found$/, "model"],
  [/^configuration_incomplete$/, "setup"],
];

/** A provider's refusal in words that are not known. The same request would meet it again. */
export const STATUSES: Signs = [
  [/(api error|error code|(unexpected|last) status):? 40[13]\b/i, "login"],
  [/(api error|error code|(unexpected|last) status):? 402\b/i, "credit"],
  [/(api error|error code|(unexpected|last) status):? 429\b/i, "quota"],
  [/(api error|error code|(unexpected|last) status):? 5\d\d\b/i, "overload"],
  [/(api error|error code|(unexpected|last) status):? 4(00|04|13|22)\b/i, "rejected"],
];

/** Under ACP, Paperclip drops the provider's words and keeps one of these. Each has all that it can mean. */
export const ACP_CATEGORIES: Record<string, Fault[]> = {
  access: ["login"],
  limit: ["quota", "credit", "too_long"],
  service: ["overload", "login", "model"],
  request: ["too_long", "model", "rejected"],
  connection: ["unreachable"],
};

export function acpCategoryIn(error: string): string | undefined {
  return /ACP agent reported a terminal (access|limit|service|request|connection|unknown) failure/.exec(
    error,
  )?.[1];
}
