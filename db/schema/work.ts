import { isNotNull } from "drizzle-orm";
import { boolean, index, json, primaryKey, text } from "drizzle-orm/pg-core";
import type { Deliverable } from "../../src/base/deliverable.ts";
import { kiki, timeColumn } from "./kiki.ts";
import type { Payload, Place } from "./messages.ts";

// Times inside JSON are milliseconds since 1970.

export interface Subtask {
  id: string;
  identifier: string;
  title: string;
  status: string;
}

/** What Paperclip showed of an issue: all that its card needs. */
export interface Snapshot extends Subtask {
  /** `gone` if it is hidden, private or deleted. */
  status: string;
  priority: string;
  projectId: string | null;
  /** Who has it. A person has no `agentId`. */
  holder?: { name: string; agentId?: string; isTerminated?: boolean };
  /** The agent that did the work, whoever has it now. */
  worker?: { name: string; agentId: string; isTerminated?: boolean };
  /** Without `since`, it is queued. If the issue has let go of it, its end changes nothing in the issue's row. */
  liveRun?: { id?: string; agent: string; since?: number; endsUnseen?: boolean };
  latestWords?: { by: string; at: number; text: string };
  blockers: string[];
  hasPendingReview?: boolean;
  isChat?: boolean;
  /** At any depth, in any status. */
  subtasks: Subtask[];
  deliverables: Deliverable[];
  /** Absent until the issue has been read in full. */
  effort?: { runs: number; costUsd: number; tokens?: number; beganAt?: number };
  closedAt?: number;
}

/** Whom an issue or its subtasks wait for. */
export interface Waits {
  /** Mrkdwn. */
  lines: string[];
  /** Its agent has asked something, which a reply would cancel. */
  isAsking: boolean;
}

/** Each issue that has a card. */
export const workIssues = kiki.table(
  "work_issues",
  {
    companyId: text().notNull(),
    issueId: text().notNull(),
    /** The Slack member who gave or proposed it. */
    askedBy: text(),
    answerOnly: boolean().notNull().default(false),
    snapshot: json("reading").$type<Snapshot>().notNull(),
    /** The issue and its subtasks. A change of any of them, or a new child, calls for a new snapshot. */
    treeIds: text().array().notNull(),
    /** Null while only such a change does. */
    readAt: timeColumn(),
    waits: json().$type<Waits>(),
    /** Set while its cards are behind. */
    staleSince: timeColumn(),
    /** What was closed up to then has had its result. */
    toldUntil: timeColumn(),
    /** The doubts about its result that a person has accepted, separated by spaces. */
    acceptedDoubt: text(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.issueId] }),
    index("work_issues_read").on(table.companyId).where(isNotNull(table.readAt)),
    index("work_issues_stale").on(table.companyId).where(isNotNull(table.staleSince)),
  ],
);

/** What a flow keeps of its own on a card that it has handed over. */
export interface Frame {
  text: string;
  blocks: unknown[];
  /** They come first, and replace the card's own of the same label. */
  buttons: unknown[];
  payload: Payload;
  /** Each begins to follow the card when first named here. */
  involvedIds: string[];
}

/** Each place in Slack that shows an issue's card. */
export const workCards = kiki.table(
  "work_cards",
  {
    companyId: text().notNull(),
    /** Its message's key. */
    key: text().notNull(),
    issueId: text().notNull(),
    /** They are mentioned in its thread. */
    followerIds: text().array().notNull(),
    /** Set if only this member can see it. */
    dmOf: text(),
    frame: json().$type<Frame>(),
  },
  (table) => [
    primaryKey({ columns: [table.companyId, table.key] }),
    index("work_cards_issue").on(table.companyId, table.issueId),
  ],
);

/** A question on the side. It travels in a task of its own. */
export interface Question {
  /** Dropped once the task has it. */
  text: string;
  /** Plain text, such as "ACM-7". */
  about: string;
  /** A proposal's author may edit it. Anything else stays as it is. */
  subject: "proposal" | "issue" | "request";
  /** Default: the proposal's author, or the agent that has or did the issue. */
  agentId?: string;
  /** What the request says, and where the agent can read it. */
  request?: { title: string; path?: string };
  task?: { id: string; identifier: string };
}

/** Each person who has asked, replied or answered, until they have the agent's words. */
export const awaitedWords = kiki.table(
  "awaited_words",
  {
    companyId: text().notNull(),
    /** For a reply, its order's key. */
    key: text().notNull(),
    /** Null for a question about a request that has no issue. */
    issueId: text(),
    userId: text().notNull(),
    place: json().$type<Place>().notNull(),
    since: timeColumn().notNull(),
    question: json().$type<Question>(),
    /** The issue on which the words will stand. Null until a question has its task. */
    sourceId: text(),
    /** The time of the last comment that was passed on. */
    toldUntil: timeColumn(),
    /** Null while only a change of the source calls for a look. */
    lookAt: timeColumn(),
  },
  (table) => [primaryKey({ columns: [table.companyId, table.key] })],
);
