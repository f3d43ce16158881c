import { z } from "zod";
import { capitalised, dollars, plural, sentences, times } from "../base/text.ts";
import { DAY, formatUtc, MINUTE } from "../base/time.ts";
import { CANNOT_RUN } from "../paperclip/agents.ts";
import { FAULTS, type Fault } from "../paperclip/programs/faults.ts";

// All that Kiki says and offers for each cause of a stall. `diagnose.ts` names an issue's own cause, and
// `next-move.ts` those that lie between issues.

const CAUSE_NAMES = [
  "agent_unavailable",
  "not_started",
  "held",
  "hung",
  "queued",
  "looping",
  "login",
  "credit",
  "quota",
  "outage",
  "too_long",
  "refused",
  "crashing",
  "parked",
  "silent",
  "dead_end",
  "deadlock",
  "unassigned",
  "overwritten",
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
  /** All that its last run can have failed of, and when that was. */
  faults: z.array(z.enum(FAULTS)).optional(),
  failedAt: z.coerce.date().optional(),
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
  | "fresh"
  | "reassign"
  | "assign"
  | "stop"
  | "vouch"
  | "pause"
  | "resume"
  | "remove_blocker"
  | "start_blocker"
  | "put_back"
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

/** Each completes "That can mean …" and "It failed because of …". */
const MEANINGS: Record<Fault, string | undefined> = {
  login: "a refused key or an expired login",
  credit: "an account without credit",
  quota: "a usage limit",
  overload: "an overloaded provider",
  unreachable: "a provider or gateway that cannot be reached",
  slow_start: "a program that was slow to start",
  model: "a model that the provider does not know",
  program: "a missing program",
  setup: "a set-up that needs repair",
  too_long: "a conversation that has grown too long",
  rejected: "a request that the provider does not allow",
  machine: "a full disk or memory where the agents run",
  crash: undefined,
};

function meaningsOf({ faults = [] }: Stall): string {
  return new Intl.ListFormat("en", { type: "disjunction" }).format(
    faults.flatMap((one) => MEANINGS[one] ?? []),
  );
}

const SET_UP_REPAIRS: Record<string, string> = {
  model: "Its provider does not know its model. Choose another in Paperclip",
  program: "Its program is missing. Install it where the agents run",
  setup: "Repair the set-up in Paperclip",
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
  filed: "An agent filed it as critical, and no other will pick it up unasked.",
  critical: "It is critical.",
};

/** By the status that Paperclip wrote over. Each completes "It was …". */
export const OVERWRITTEN: Record<string, string> = {
  done: "marked done",
  cancelled: "cancelled",
  in_review: "sent to review",
  backlog: "moved to the backlog",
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
  not_started: {
    label: "not started by Paperclip",
    kiki: "tells",
    lookAgain: USUALLY,
    summary: () => "Paperclip is not starting work",
    problem: () =>
      "Paperclip answers, but is not starting work. That is no agent's fault. Kiki restarts this once Paperclip works again.",
    remedies: () => [],
  },
  held: {
    label: "stopped midway",
    kiki: "tells",
    lookAgain: USUALLY,
    summary: ({ agent, kind }) =>
      kind === "lease" ? "Paperclip has not cleared up after a run" : `${agent} stopped midway`,
    problem: (stall) =>
      stall.kind === "lease"
        ? `Paperclip still holds the environment lease of a run that ended ${at(stall.since)}, and starts no other on that work. That can happen when its server is killed. No agent is at fault, and no process is left to end. Whoever runs Paperclip has to release the lease.`
        : sentences(
            `${stall.agent}'s run stopped midway ${at(stall.since)}.`,
            meaningsOf(stall) && `It failed because of ${meaningsOf(stall)}, so see to that first.`,
            HELD_UNTIL[stall.kind ?? ""] ??
              "Paperclip starts no other until a person says what that run did.",
          ),
    remedies: ({ kind }) => (kind === "lease" ? [] : kind ? ["reply"] : ["vouch", "reply"]),
  },
  hung: {
    label: "hung",
    kiki: "tells",
    lookAgain: SOON,
    summary: ({ agent, kind }) =>
      kind === "never_started" ? `Paperclip does not start the work of ${agent}` : `${agent}'s run hangs`,
    problem: ({ agent, since, kind, detail }) =>
      kind === "never_started"
        ? `The work of ${agent} has been waiting to start since ${formatUtc(since)}. That is no agent's fault.`
        : sentences(
            `${agent}'s run has printed nothing ${kind === "only_status" ? "but status lines " : ""}since ${formatUtc(since)}.`,
            detail,
          ),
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
    summary: ({ agent, kind = "" }) =>
      SET_UP_REPAIRS[kind] ? `the set-up of ${agent} needs repair` : `${agent} cannot sign in`,
    problem: ({ agent, since, kind = "", detail }) =>
      SET_UP_REPAIRS[kind]
        ? sentences(
            `No run of ${agent} has got going since ${formatUtc(since)}.`,
            detail,
            `${SET_UP_REPAIRS[kind]}, then press Retry all.`,
          )
        : `The login of ${agent} has been refused since ${formatUtc(since)}: it has expired, or the key is wrong or missing. Renew the login where the agents run, then press Retry all.`,
    remedies: () => ["retry_all", "reply"],
  },
  credit: {
    label: "out of credit at the provider",
    kiki: "tells",
    lookAgain: USUALLY,
    summary: ({ agent }) => `no credit is left for ${agent}`,
    problem: ({ agent, since }) =>
      `The provider has had no credit left for ${agent} since ${formatUtc(since)}, and waiting will not help. Add credit there, then press Retry all.`,
    remedies: () => ["retry_all", "reassign", "reply"],
  },
  quota: {
    label: "stopped by the provider's limit",
    kiki: "tries_later",
    lookAgain: USUALLY,
    summary: ({ agent, faults }) =>
      `${agent} hit the provider's usage limit${faults?.includes("credit") ? ", or ran out of credit" : ""}`,
    problem: (stall) =>
      stall.faults?.includes("credit")
        ? `The provider has refused ${stall.agent} since ${formatUtc(stall.since)}. That can mean ${meaningsOf(stall)}, and Paperclip does not say which. A limit resets by itself. If you add credit, press Retry all.`
        : `${stall.agent} hit the provider's usage limit ${at(stall.since)}. ` +
          (stall.until ? `It resets ${at(stall.until)}.` : "Kiki cannot tell when it resets."),
    remedies: () => ["retry_all", "reassign", "reply"],
  },
  outage: {
    label: "waiting for its provider",
    kiki: "tries_later",
    lookAgain: SOON,
    summary: (stall) => `the provider of ${stall.agent} ${outageWords(stall)}`,
    problem: (stall) =>
      `The provider of ${stall.agent} ${outageWords(stall)}, and no run has worked since ${formatUtc(stall.since)}. That is no agent's fault.`,
    remedies: () => ["retry_all", "reassign", "reply"],
  },
  too_long: {
    label: "stopped by a conversation that is too long",
    kiki: "tells",
    lookAgain: USUALLY,
    summary: ({ agent }) => `the conversation of ${agent} is too long`,
    problem: ({ agent, since }) =>
      `The conversation of ${agent} on this issue has grown too long for its model, so every run has failed since ${formatUtc(since)}. A retry would fail too. In a fresh conversation, or with another agent, the work goes on from the issue's text, comments and files.`,
    remedies: () => ["fresh", "reassign"],
  },
  refused: {
    label: "refused by its provider",
    kiki: "tries_later",
    lookAgain: USUALLY,
    summary: ({ agent, faults }) =>
      faults?.includes("slow_start")
        ? `the program of ${agent} does not start`
        : `the provider refuses the runs of ${agent}`,
    problem: (stall) =>
      sentences(
        `${capitalised(CAUSES.refused.summary(stall))}, and no run has worked since ${formatUtc(stall.since)}.`,
        `That can mean ${meaningsOf(stall)}.`,
        stall.said.length === 0 && "Paperclip says no more.",
        "If you find it and repair it, press Retry all.",
      ),
    remedies: ({ faults = [] }) =>
      faults[0] === "too_long"
        ? ["fresh", "retry_all", "reassign", "reply"]
        : ["retry_all", "reassign", "reply", ...(faults.includes("too_long") ? (["fresh"] as const) : [])],
  },
  crashing: {
    label: "crashing",
    kiki: "nudges",
    lookAgain: USUALLY,
    summary: ({ agent, runs }) =>
      runs === 1 ? `the last run of ${agent} crashed` : `the runs of ${agent} keep crashing`,
    problem: ({ agent, runs = 1, since }) =>
      runs === 1
        ? `A run of ${agent} crashed ${at(since)}, and none has worked since.`
        : `Runs of ${agent} have crashed ${times(runs)} since ${formatUtc(since)}.`,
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
  overwritten: {
    label: "blocked by mistake",
    kiki: "tells",
    lookAgain: RARELY,
    summary: ({ kind = "" }) => `${OVERWRITTEN[kind]}, then blocked by mistake`,
    problem: ({ kind = "", since }) =>
      `It was ${OVERWRITTEN[kind]} ${at(since)}. Paperclip had not yet seen that, and blocked it. It needs no run, so Kiki starts none.`,
    remedies: () => ["put_back", "reply"],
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

function outageWords({ faults = [] }: Stall): string {
  if (!faults.includes("unreachable")) return "is overloaded or down";
  return faults.includes("overload") ? "is overloaded or cannot be reached" : "cannot be reached";
}

/** The provider refuses the run, so one trial shows whether all that share the cause can go on. */
export function isProvidersRefusal(cause: string): boolean {
  return ["login", "credit", "quota", "outage", "refused"].includes(cause);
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
