import * as events from "./events.ts";
import {
  ACP_CATEGORIES,
  acpCategoryIn,
  CODES,
  type Fault,
  OWN_CODES,
  type Signs,
  STATUSES,
  WORDING,
} from "./faults.ts";

// What Kiki knows of each agent program. To add one, give it a row, and put its recorded runs in
// test/paperclip/recorded. A program without a row is read by what they all share.

interface Program {
  /**
   * Paperclip continues a `conversation`, so a comment resumes a run that was cut off. To run the others again
   * could repeat what they did. A `script` has no model, so all that it prints is its work.
   */
  runsAs: "conversation" | "remote" | "script";
  /** What it prints on its own engine. Under ACP all print alike. */
  events?: events.EventShape[];
  /** `codes`, `wording` and `categories` are tried before those that all programs share. */
  codes?: Signs;
  wording?: Signs;
  categories?: Record<string, Fault[]>;
  /** What it prints at each start. Paperclip takes the first line for the error, and the true one follows. */
  banner?: RegExp;
  /** A sentence, if it has a known reason to hang. */
  whyItHangs?: string;
}

/** By Paperclip's `adapterType`. */
const PROGRAMS: Record<string, Program> = {
  claude_local: {
    runsAs: "conversation",
    events: events.CLAUDE_EVENTS,
    codes: [[/^claude_cli_version_incompatible$/, "setup"]],
    categories: { limit: ["quota", "credit"], service: ["overload", "unreachable"] },
  },
  codex_local: {
    runsAs: "conversation",
    events: events.CODEX_EVENTS,
    categories: { request: ["rejected"] },
    whyItHangs: "Codex also waits like this while it cannot reach its provider.",
  },
  cursor: { runsAs: "conversation", events: events.CLAUDE_EVENTS },
  gemini_local: {
    runsAs: "conversation",
    events: events.GEMINI_EVENTS,
    banner: /^(YOLO mode is enabled|Loaded cached credentials).*\n?/gm,
    wording: [
      [/check your plan and billing/i, "quota"],
      [/ACP startup timed out/, "login", "slow_start"],
      [/specify the GEMINI_API_KEY|set an auth method/i, "login"],
      [/fetch failed/, "unreachable"],
      [/requested entity was not found/i, "model"],
    ],
  },
  grok_local: { runsAs: "conversation", events: events.GROK_EVENTS },
  hermes_local: { runsAs: "conversation" },
  kimi_local: { runsAs: "conversation", events: events.KIMI_EVENTS },
  opencode_local: {
    runsAs: "conversation",
    events: events.OPENCODE_EVENTS,
    whyItHangs: "OpenCode also waits like this when it has hit its provider's limit.",
  },
  pi_local: {
    runsAs: "conversation",
    events: events.PI_EVENTS,
    wording: [[/^Pi returned no models/, "login"]],
  },
  paperclip_runner: { runsAs: "conversation" },
  cursor_cloud: { runsAs: "remote", events: events.CURSOR_CLOUD_EVENTS },
  hermes_gateway: {
    runsAs: "remote",
    events: events.GATEWAY_EVENTS,
    codes: [
      [/_(url_missing|url_invalid|key_missing|remote_denied|runs_unsupported)$/, "setup"],
      [/_connect_failed$/, "unreachable"],
    ],
  },
  openclaw_gateway: {
    runsAs: "remote",
    events: events.GATEWAY_EVENTS,
    codes: [[/_(url_missing|url_invalid|url_protocol|pairing_required)$/, "setup"]],
    wording: [
      [/^unauthorized|gateway token (mismatch|missing)/i, "login"],
      [/^(connect|getaddrinfo) E[A-Z_]+ /, "unreachable"],
    ],
  },
  process: { runsAs: "script" },
  http: { runsAs: "script" },
};

export const EVENT_SHAPES = [
  ...new Set([events.ACP_EVENTS, ...Object.values(PROGRAMS).map((row) => row.events ?? [])].flat()),
];

export function programOf(adapterType = ""): Program {
  return PROGRAMS[adapterType] ?? { runsAs: "script" };
}

/** Whether a person's comment lifts the hold on a run that was cut off. If not, only a statement does. */
export function resumesAtAComment(adapterType: string): boolean {
  return programOf(adapterType).runsAs === "conversation";
}

export interface Failure {
  /** All that it can have been. There are several where Paperclip gives only a category. */
  faults: Fault[];
  /** What is worth quoting. Secrets are still in it. */
  error: string;
}

const LONGEST_ERROR = 4000;

export function readFailure(
  adapterType: string | undefined,
  code: string,
  reported: string,
  stderr = "",
): Failure {
  const { codes = [], wording = [], categories, banner } = programOf(adapterType);
  const category = acpCategoryIn(reported);
  if (category) return { faults: categories?.[category] ?? ACP_CATEGORIES[category] ?? ["crash"], error: "" };
  const isBanner = banner && reported.search(banner) === 0;
  const error = isBanner
    ? stderr.replace(banner, "")
    : reported.replace(/^\w+ run failed: subtype=\w+(: |$)/, "");
  const faults =
    faultsBy([...codes, ...OWN_CODES], code) ??
    faultsBy([...wording, ...WORDING], error.slice(0, LONGEST_ERROR)) ??
    faultsBy(CODES, code) ??
    faultsBy(STATUSES, error);
  // Of a script, Paperclip reports no more than that.
  const isOnlyCode = stderr && /^Process exited with code \S+$/.test(error);
  return { faults: faults ?? ["crash"], error: isOnlyCode ? `${error}: ${stderr}` : error };
}

function faultsBy(signs: Signs, text: string): Fault[] | undefined {
  const [pattern, ...faults] = signs.find(([sign]) => sign.test(text)) ?? [];
  return pattern && faults;
}
