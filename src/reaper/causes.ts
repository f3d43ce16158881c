import { z } from "zod";
import { dollars, plural, sentences, times } from "../base/text.ts";
import { DAY, formatUtc, MINUTE } from "../base/time.ts";

// All that Kiki says and offers for each cause of a stall. `diagnose.ts` names an issue's own cause, and
// `next-move.ts` those that lie between issues.

const CAUSE_NAMES = [
  "agent_unavailable",
  "held",
  "hung",
  "queued",
  "looping",
  "login",
  "quota",
  "crashing",
  "parked",
  "silent",
  "dead_end",
  "deadlock",
  "unassigned",
  "unknown",
] as const;

export const stallSchema = z.object({
  cause: z.enum(CAUSE_NAMES),
  since: z.coerce.date(),
  /** Stalls with the same root share one notice. */
  root: z.string(),
  agent: z.string(),
  agentId: z.string().nullish(),
  /** Which kind of that cause it is. */
  kind: z.string().optional(),
  /** What the words need to name: another issue or agent, or what Paperclip said. */
  detail: z.string().optional(),
  /** The run that hangs or stopped. */
  runId: z.string().optional(),
  /** The blocker whose removal would end it. */
  blockerId: z.string().optional(),
  runs: z.number().optional(),
  costUsd: z.number().optional(),
  /** When it ends by itself. */
  until: z.coerce.date().optional(),
  /** The agent's last comments, output or error, without secrets. */
  said: z.array(z.string()).default([]),
  /** Remedies that would be refused, such as a new assignee during a review stage. */
  barred: z.array(z.string()).default([]),
});

export type Stall = z.output<typeof stallSchema>;
export type Cause = Stall["cause"];

export type Remedy =
  | "reply"
  | "retry"
  | "retry_all"
  | "reassign"
  | "assign"
  | "stop"
  | "vouch"
  | "pause"
  | "resume"
  | "remove_blocker"
  | "start_blocker"
  | "cancel";

/** Its words are plain text. A time in them is written by `formatUtc`, and Slack shows it in the reader's zone. */
interface CauseRow {
  /** For lists and reports. It completes "The issue is …". */
  label: string;
  /** What Kiki does by itself: climb the ladder, try again at a set time, or only tell the leads. */
  kiki: "nudges" | "tries_later" | "tells";
  /** For a lock screen. `agent` may name several. */
  summary(stall: Stall): string;
  /** What is wrong, and what would help. */
  problem(stall: Stall): string;
  /** Best first. */
  remedies(stall: Stall): Remedy[];
  /** How soon to read the issue again, for what no list shows, such as a document or a run's output. */
  lookAgain(silentAfter: number): number;
}

const SOON = (silentAfter: number): number => Math.min(silentAfter, 5 * MINUTE);
const USUALLY = (silentAfter: number): number => silentAfter;
/** Where the end of the trouble shows in the list of issues or of agents. */
const RARELY = (): number => DAY;

/** Each follows an agent's name. */
export const CANNOT_RUN: Record<string, string> = {
  paused: "is paused",
  terminated: "was terminated",
  over_budget: "has spent its budget",
  unapproved: "is a hire that is not approved yet",
  no_manager: "cannot run without a manager",
  wakes_off: "cannot be woken",
  daily_cap: "has reached its daily limit",
};

const REPAIRS: Record<string, string> = {
  paused: "Once it is resumed, Kiki restarts its work.",
  terminated: "Give its work to another agent.",
  no_manager:
    "A manager above it was terminated. Set whom it reports to in Paperclip, or give its work to another agent.",
  wakes_off: "Turn on “wake on demand” in its Paperclip settings, or give its work to another agent.",
};

const HELD_UNTIL: Record<string, string> = {
  process_alive:
    "Paperclip starts no other, because that run's process has not ended. End it on Paperclip's machine.",
  reviewing:
    "It was reviewing, and Paperclip lets nobody restart that from outside without skipping the review. Open it in Paperclip, and decide the review there.",
};

const GAVE_UP_BECAUSE: Record<string, string> = {
  missing_disposition: ", because its runs ended without saying whether the work is done",
  stranded_assigned_issue: ", because no run would start",
};

const DEAD_ENDS: Record<string, string> = {
  cancelled: "was cancelled",
  backlog: "is in the backlog",
  hidden: "is hidden",
};

const UNASSIGNED_BECAUSE: Record<string, string> = {
  dropped: "An agent gave it up, and no other will pick it up unasked.",
  awaited: "Agents' work waits for it.",
  critical: "It is critical.",
};

export const CAUSES: Record<Cause, CauseRow> = {
  agent_unavailable: {
    label: "without a working agent",
    kiki: "tells",
    lookAgain: RARELY,
    summary: ({ agent, kind }) => `${agent} ${CANNOT_RUN[kind ?? ""] ?? "cannot run"}`,
    problem: (stall) =>
      sentences(
        `${CAUSES.agent_unavailable.summary(stall)}.`,
        REPAIRS[stall.kind ?? ""],
        stall.until && `It can run again ${at(stall.until)}, and Kiki then restarts its work.`,
      ),
    remedies: ({ kind }) => (kind === "paused" ? ["resume", "reassign", "reply"] : ["reassign", "reply"]),
  },
  held: {
    label: "stopped midway",
    kiki: "tells",
    lookAgain: USUALLY,
    summary: ({ agent }) => `${agent} stopped midway`,
    problem: ({ agent, since, kind }) =>
      `${agent}'s run stopped midway ${at(since)}. ` +
      (HELD_UNTIL[kind ?? ""] ?? "Paperclip starts no other until a person says what that run did."),
    remedies: ({ kind }) => (kind ? ["reply"] : ["vouch", "reply"]),
  },
  hung: {
    label: "hung",
    kiki: "tells",
    lookAgain: SOON,
    summary: ({ agent, kind }) => `${agent}'s run ${kind === "never_started" ? "does not start" : "hangs"}`,
    problem: ({ agent, since, kind }) =>
      kind === "never_started"
        ? `${agent}'s run has been waiting to start since ${formatUtc(since)}.`
        : `${agent}'s run has printed nothing since ${formatUtc(since)}.`,
    remedies: () => ["stop", "reassign", "reply"],
  },
  queued: {
    label: "waiting behind a hung run",
    kiki: "tells",
    lookAgain: SOON,
    summary: ({ agent }) => `${agent}'s run hangs`,
    problem: ({ agent }) => `It cannot start while another run of ${agent} hangs.`,
    remedies: () => ["stop", "reassign", "reply"],
  },
  looping: {
    label: "going in circles",
    kiki: "tells",
    lookAgain: USUALLY,
    summary: ({ agent }) => `${agent} is going in circles`,
    problem: ({ runs = 0, since, costUsd, detail }) =>
      `${plural(runs, "run")} by ${detail} since ${formatUtc(since)} left nothing but comments and handovers` +
      (costUsd ? `, and cost ${dollars(costUsd)}.` : "."),
    remedies: () => ["pause", "reassign", "reply"],
  },
  login: {
    label: "stopped by a sign-in or set-up",
    kiki: "tells",
    lookAgain: USUALLY,
    summary: ({ agent, kind }) =>
      kind === "setup" ? `the set-up of ${agent} needs repair` : `${agent} cannot sign in`,
    problem: ({ agent, since, kind, detail }) =>
      kind === "setup"
        ? sentences(
            `No run of ${agent} has got going since ${formatUtc(since)}.`,
            detail,
            "Repair the set-up in Paperclip, then press Retry all.",
          )
        : `The provider has refused the login of ${agent} since ${formatUtc(since)}. Renew the login where the agents run, then press Retry all.`,
    remedies: () => ["retry_all", "reply"],
  },
  quota: {
    label: "stopped by the provider's limit",
    kiki: "tries_later",
    lookAgain: USUALLY,
    summary: ({ agent }) => `${agent} hit the provider's usage limit`,
    problem: ({ agent, since, until }) =>
      `${agent} hit the provider's usage limit ${at(since)}. ` +
      (until ? `It resets ${at(until)}.` : "The provider did not say when it resets."),
    remedies: () => ["retry_all", "reassign", "reply"],
  },
  crashing: {
    label: "crashing",
    kiki: "nudges",
    lookAgain: USUALLY,
    summary: ({ agent }) => `the runs of ${agent} keep crashing`,
    problem: ({ agent, runs = 1, since }) =>
      `Runs of ${agent} have crashed ${times(runs)} since ${formatUtc(since)}.`,
    remedies: () => ["reply", "retry", "reassign"],
  },
  parked: {
    label: "no longer retried by Paperclip",
    kiki: "nudges",
    lookAgain: USUALLY,
    summary: ({ agent }) => `no progress from ${agent}`,
    problem: ({ agent, since, kind, said }) =>
      `${agent} has made no progress since ${formatUtc(since)}. ` +
      // The agent's own words say more than Paperclip's guess.
      `Paperclip stopped retrying${(said.length === 0 && GAVE_UP_BECAUSE[kind ?? ""]) || ""}.`,
    remedies: () => ["reply", "retry", "reassign"],
  },
  silent: {
    label: "silent",
    kiki: "nudges",
    lookAgain: USUALLY,
    summary: ({ agent }) => `no progress from ${agent}`,
    problem: ({ agent, since, detail }) =>
      sentences(
        `${agent} has made no progress since ${formatUtc(since)}.`,
        detail && `Paperclip skipped its last run (${detail}).`,
      ),
    remedies: () => ["reply", "retry", "reassign"],
  },
  dead_end: {
    label: "blocked by an issue that nobody will do",
    kiki: "tells",
    lookAgain: RARELY,
    summary: ({ kind, detail }) => `blocked by ${detail}, which ${DEAD_ENDS[kind ?? ""] ?? "is not open"}`,
    problem: ({ kind, detail }) =>
      `The work waits for ${detail}, which ${DEAD_ENDS[kind ?? ""] ?? "is not open"}, so it will never go on by itself.`,
    remedies: ({ kind }) =>
      kind === "hidden"
        ? ["remove_blocker", "cancel", "reply"]
        : ["remove_blocker", "start_blocker", "cancel", "reply"],
  },
  deadlock: {
    label: "in a circle of issues that wait for each other",
    kiki: "tells",
    lookAgain: RARELY,
    summary: () => "issues wait for each other",
    problem: ({ detail }) => `These issues wait for each other, so none can finish: ${detail}`,
    remedies: () => ["remove_blocker", "reply"],
  },
  unassigned: {
    label: "without an assignee",
    kiki: "tells",
    lookAgain: RARELY,
    summary: () => "nobody is assigned",
    problem: ({ since, kind }) =>
      sentences(`Nobody has been assigned since ${formatUtc(since)}.`, UNASSIGNED_BECAUSE[kind ?? ""]),
    remedies: () => ["assign", "reply"],
  },
  unknown: {
    label: "unexplained",
    kiki: "tells",
    lookAgain: USUALLY,
    summary: ({ kind }) => (kind === "unreadable" ? "Kiki cannot read it" : "it needs a look in Paperclip"),
    problem: ({ kind, detail }) =>
      kind === "unreadable"
        ? `Kiki keeps failing to read it, so a stall there would go unseen: ${detail}`
        : `${detail} Kiki cannot tell what would help, so open it in Paperclip.`,
    remedies: () => ["reply"],
  },
};

function at(time: Date): string {
  return `at ${formatUtc(time)}`;
}

/** The provider refuses the run, so one trial shows whether all that share the cause can go on. */
export function isProvidersRefusal(cause: string): boolean {
  return cause === "login" || cause === "quota";
}

export function remediesFor(stall: Stall): Remedy[] {
  return CAUSES[stall.cause].remedies(stall).filter((remedy) => !stall.barred.includes(remedy));
}

export function problemOf(stall: Stall): string {
  return CAUSES[stall.cause].problem(stall);
}

/** Takes a stored name, which an earlier or later release may have written. */
export function causeLabel(cause: string): string {
  return CAUSES[stallSchema.shape.cause.catch("unknown").parse(cause)].label;
}
