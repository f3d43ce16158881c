import type { Database } from "../db/database.ts";
import type { Locks } from "../db/locks.ts";
import type { Log } from "./base/log.ts";
import type { Clock } from "./base/time.ts";
import type { Company } from "./config/company.ts";
import type { Paperclip } from "./paperclip/client.ts";
import type { Slack } from "./slack/client.ts";
import type { Roster } from "./slack/roster.ts";

/** All that a use case needs to act for one company. */
export interface CompanyContext {
  company: Company;
  db: Database;
  locks: Locks;
  paperclip: Paperclip;
  slack: Slack;
  roster: Roster;
  log: Log;
  now: Clock;
  /** Sends saved messages now, rather than at the delivery job's next turn. */
  wakeCourier: () => void;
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
