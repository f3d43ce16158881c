import { lt } from "drizzle-orm";
import { DAY, later } from "../src/base/time.ts";
import { pruneAwaitedReplies } from "./awaited-words.ts";
import type { CompanyScope } from "./database.ts";
import { pruneDrafts } from "./drafts.ts";
import { dropOldBlocks } from "./messages.ts";
import { pruneOrders } from "./orders.ts";
import { pruneStallHistory } from "./reaper/stalls.ts";
import { pruneRequests } from "./requests.ts";
import { ofCompany } from "./rows.ts";
import { auditEntries } from "./schema/audit.ts";

const HISTORY_KEPT = 365 * DAY;

/** Proposals, reviews, rules and messages are never pruned: their keys are what stops a second post. */
export async function pruneHistory(scope: CompanyScope, now: Date): Promise<void> {
  const before = later(now, -HISTORY_KEPT);
  await scope.db.delete(auditEntries).where(ofCompany(scope, auditEntries, lt(auditEntries.at, before)));
  await dropOldBlocks(scope, now);
  await pruneStallHistory(scope, before);
  await pruneOrders(scope, before, now);
  await pruneDrafts(scope, before, now);
  await pruneRequests(scope, before);
  await pruneAwaitedReplies(scope, later(now, -7 * DAY));
}
