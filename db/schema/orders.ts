import { isNotNull } from "drizzle-orm";
import {
  bigserial,
  doublePrecision,
  index,
  integer,
  json,
  primaryKey,
  text,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import { kiki, timeColumn } from "./kiki.ts";

// Times inside JSON are milliseconds since 1970.

/** These are numbered for each issue, and their comment ends in a marker, so that nudges can be counted. */
export const NUMBERED = ["nudge", "probe", "retry", "handover", "reassign", "reply"] as const;
export type NumberedKind = (typeof NUMBERED)[number];
export type OrderKind = NumberedKind | "move" | "stop" | "task" | "assign" | "reopen" | "review" | "answer";

export interface Placement {
  status: string;
  assigneeAgentId: string | null;
  assigneeUserId: string | null;
}

export interface Move extends Partial<Placement> {
  priority?: string;
  withoutBlockerId?: string;
}

/** What the order was decided on. If the issue no longer shows it, nothing is sent. */
export interface Expected {
  /** Default: any open one. */
  statuses?: string[];
  assigneeAgentId?: string | null;
  updatedAt?: number;
  /** Of the title and description. */
  textHash?: string;
  stageId?: string;
  /** It has not been closed again since. */
  closedAt?: number;
}

export interface Change {
  /** A `wake` is to start a run. A `verdict` decides a review, so it may do what the others must not. */
  do: "move" | "wake" | "verdict";
  move?: Move;
  expect?: Expected;
  /** Kiki's own words to the agent. A person's follow them. */
  say?: string;
  /** Files on the issue that a comment names to the agent. */
  attachmentIds?: string[];
  /** The agent's saved conversation on this issue is dropped first. */
  afresh?: true;
  /** For a verdict on a review that Paperclip holds to have no reviewer. */
  isStalledReview?: true;
}

export interface Task {
  title: string;
  /** Reaches the agent's prompt, up to 12,000 characters. */
  description: string;
  projectId?: string;
  /** Default: `todo`. In the backlog, it starts no run. */
  status?: "todo" | "backlog";
  priority?: string;
  /** Tells the agent to only answer. */
  workMode?: "ask";
  assigneeAgentId?: string;
}

export interface Creation {
  do: "create";
  task: Task;
  /** A unique word in the first line of its description. Without one, the title must be unique. */
  mark?: string;
}

/** Unless a stop is `forGood`, the reaper may restart the work. */
export type Action = Change | { do: "stop"; runId: string; forGood?: true } | Creation;

/** The call that carries an order. `unpark`, `retry_now` and `rerun` keep the accounts that a run uses. */
export type Route =
  "comment" | "move" | "stalled_review" | "wake" | "unpark" | "retry_now" | "rerun" | "create";

export interface LostRace {
  wrote: Partial<Placement>;
  restore: Partial<Placement>;
}

/** `words` are sentences of plain text. */
export type Outcome = { words: string } & (
  | {
      is:
        | "applied"
        | "started"
        | "not_needed"
        | "not_sent"
        | "closed_first"
        | "refused"
        | "undone"
        | "taken_back"
        | "joined";
    }
  | { is: "no_run" | "run_refused" }
  | { is: "created"; issue: { id: string; identifier: string } }
);

/** Paperclip has it, and a run is to begin. */
export interface Landed {
  is: "landed";
  /** On Paperclip's clock. A run that began later has it. */
  since: number;
  seenAt: number;
  commentId?: string;
  /** Empty for an answer that its flow gave Paperclip by itself. */
  tried: Route[];
  /** Why the last of those started nothing. */
  refusal?: string;
}

export interface Sending {
  is: "sending";
  route: Route;
  /** On Paperclip's clock. What it logs later may be this write. */
  since: number;
  /** Until then, not finding the write proves nothing. */
  mayLandUntil: number;
  read: Partial<Placement>;
  /** Set if this is the wake after a write that started no run. */
  after?: Landed;
}

/** A write crossed someone else's. Once that is put back, Kiki is `guarding` against Paperclip's recovery. */
export interface Undoing {
  is: "undoing" | "guarding";
  race: LostRace;
  editId: string;
  since: number;
  seenAt: number;
}

export type OrderState =
  | { is: "queued" }
  | { is: "behind_run"; runId: string; agent: string; canInterrupt: boolean; seenAt: number }
  | { is: "interrupting"; seenAt: number }
  | Sending
  | Landed
  | { is: "run_queued"; since: number; seenAt: number }
  | Undoing
  | { is: "ended"; outcome: Outcome };

/** How the person who gave an order hears what became of it. */
export interface Receipt {
  /** The issue, as mrkdwn. */
  heading: string;
  /** What holds once it has landed, in plain text. */
  done?: string;
  /** What holds if it comes to nothing, where something was changed before it. */
  notDone?: string;
  /** The order's own are dropped at its end. */
  hasWords?: boolean;
  /** The notice that the press took. */
  noticeKey?: string;
}

/** Each thing that is to happen to an issue, saved before anything is sent. */
export const orders = kiki.table(
  "orders",
  {
    companyId: text().notNull(),
    key: text().notNull(),
    /** An issue's orders are carried out in this order. */
    position: bigserial({ mode: "number" }).notNull(),
    /** Null for a new issue, and for the answer to an approval that is about none. */
    issueId: text(),
    kind: text().$type<OrderKind>().notNull(),
    /** A Slack member. Null for what Kiki does by itself. */
    by: text(),
    /** Dropped at the end, as are the words, unless they can still reopen the issue. */
    action: json().$type<Action>(),
    words: text(),
    /** For the issue's timeline. It completes "A person …" or "Kiki …". */
    did: text(),
    /** The orders of one press share a message. */
    pressId: text(),
    receipt: json().$type<Receipt>(),
    at: timeColumn().notNull(),

    state: json().$type<OrderState>().notNull(),
    /** Counts the changes of the row, so that only one process makes each. */
    revision: integer().notNull().default(0),
    /** Null once it has ended. */
    dueAt: timeColumn(),
    /** Writes in a row that came to nothing, though Paperclip was up. */
    lostWrites: integer().notNull().default(0),
    /** Steps in a row that failed, for any reason. */
    failures: integer().notNull().default(0),
    /** The first that was taken, and who was to run. */
    route: text().$type<Route>(),
    agentId: text(),

    /** Counts up for each issue. It is given up if the order came to nothing. */
    number: integer(),
    /** Set if no comment marks the order: the agent's first run after this time is its run. */
    wakesAfter: timeColumn(),
    runs: integer().notNull().default(0),
    costUsd: doublePrecision().notNull().default(0),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.key] }),
    uniqueIndex("orders_number").on(table.companyId, table.issueId, table.number),
    index("orders_due").on(table.companyId).where(isNotNull(table.dueAt)),
    index("orders_at").on(table.companyId, table.at),
    index("orders_press").on(table.companyId, table.pressId),
  ],
);
