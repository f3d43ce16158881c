import type { Database } from "../db/database.ts";
import type { Locks } from "../db/locks.ts";
import type { Log } from "./base/log.ts";
import type { Clock } from "./base/time.ts";
import type { BoardCopy } from "./board/mirror.ts";
import type { Polled } from "./board/poll.ts";
import type { Company } from "./config/company.ts";
import type { Paperclip } from "./paperclip/client.ts";
import type { KnownIssues } from "./projects/known-issues.ts";
import type { Sight } from "./projects/sight.ts";
import type { CompanyFacts } from "./reaper/facts.ts";
import type { SeenRequests } from "./requests/poll.ts";
import type { SeenSchedules } from "./routines/read.ts";
import type { Slack } from "./slack/client.ts";
import type { Roster } from "./slack/roster.ts";
import type { SeenWaste } from "./waste/waste.ts";

/** All that a use case needs to act for one company. */
export interface CompanyContext {
  company: Company;
  db: Database;
  locks: Locks;
  paperclip: Paperclip;
  slack: Slack;
  roster: Roster;
  /** Set while Kiki answers one reader or writes for one channel. Lists then hold only what is in it. */
  sight?: Sight;
  log: Log;
  now: Clock;
  /** Sends saved messages now, rather than at the delivery job's next turn. */
  wakeCourier: () => void;
  /** Shared with transactions, so a rollback does not undo a change to it. */
  memory: Memory;
}

/** What one process remembers of a company between turns. It only spares work, and starts empty. */
export interface Memory {
  board?: BoardCopy;
  knownIssues?: KnownIssues;
  /** The poll that waits for its turn. Whoever asks meanwhile shares it. */
  waitingPoll?: Promise<Polled>;
  /** What has fallen due since then is new, even if a full or slow sweep or an outage came between. */
  newStallsReadAt?: Date;
  /** The stalls' notices are up to date until then, so a quiet sweep need not go over the board. */
  stallNoticesCurrentUntil?: Date;
  /** What the last sweep read, so that other jobs need not ask again. */
  swept?: { company: CompanyFacts; at: Date };
  schedules?: SeenSchedules;
  requests?: SeenRequests;
  waste?: SeenWaste;
  /** The people whose DMs have been searched for notices that the database lacks. */
  searchedDms?: Set<string>;
  /** Slack held messages that the database lacked, so those whom a request can name may hold more. */
  mayLackDms?: boolean;
  /** Slack holds no card of an issue that the database lacks. */
  searchedForCards?: boolean;
}

/** The running bot, as its entry points see it. */
export interface Kiki {
  companies: CompanyContext[];
  slack: Slack;
  log: Log;
}

/** Commits a change of state together with the messages and audit entries that tell of it. */
export async function inTransaction<T>(
  ctx: CompanyContext,
  work: (tx: CompanyContext) => Promise<T>,
): Promise<T> {
  const result = await ctx.db.transaction((db) => work({ ...ctx, db, wakeCourier: () => {} }));
  ctx.wakeCourier();
  return result;
}
