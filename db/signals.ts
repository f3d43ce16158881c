import { randomBytes } from "node:crypto";
import { and, asc, eq, gt, inArray, notInArray, type SQL } from "drizzle-orm";
import type { CompanyScope } from "./database.ts";
import { ofCompany } from "./rows.ts";
import { signalSalts, signalThreads } from "./schema/signals.ts";

export type StoredThread = Omit<typeof signalThreads.$inferSelect, "companyId">;

// The embedded database runs on the bot's event loop, so no statement may be large.
const batch = 500;

function inChannel(scope: CompanyScope, channelId: string): SQL | undefined {
  return ofCompany(scope, signalThreads, eq(signalThreads.channelId, channelId));
}

/** Made on first use. Two processes that race get the same one. Who only reads gets one that is not kept. */
export async function signalSalt(
  { db, company }: CompanyScope,
  { readOnly }: { readOnly?: boolean },
): Promise<string> {
  const [known] = await db.select().from(signalSalts).where(eq(signalSalts.companyId, company.id));
  const salt = known?.salt ?? randomBytes(16).toString("hex");
  if (known || readOnly) return salt;
  const [row] = await db
    .insert(signalSalts)
    .values({ companyId: company.id, salt })
    .onConflictDoUpdate({ target: signalSalts.companyId, set: { companyId: company.id } })
    .returning();
  return row?.salt ?? salt;
}

export async function* storedThreads(scope: CompanyScope, channelId: string): AsyncGenerator<StoredThread[]> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: StoredThread[] = await scope.db
      .select()
      .from(signalThreads)
      .where(and(inChannel(scope, channelId), gt(signalThreads.ts, after)))
      .orderBy(asc(signalThreads.ts))
      .limit(batch);
    yield rows;
    after = rows[batch - 1]?.ts;
  }
}

export async function saveThread({ db, company }: CompanyScope, thread: StoredThread): Promise<void> {
  const { companyId, channelId, ts } = signalThreads;
  await db
    .insert(signalThreads)
    .values({ ...thread, companyId: company.id })
    .onConflictDoUpdate({ target: [companyId, channelId, ts], set: thread });
}

export async function forgetThreads(
  scope: CompanyScope,
  channelId: string,
  timestamps: string[],
): Promise<void> {
  for (let from = 0; from < timestamps.length; from += batch) {
    const some = inArray(signalThreads.ts, timestamps.slice(from, from + batch));
    await scope.db.delete(signalThreads).where(and(inChannel(scope, channelId), some));
  }
}

export async function forgetOtherChannels(scope: CompanyScope, channelIds: string[]): Promise<void> {
  await scope.db
    .delete(signalThreads)
    .where(ofCompany(scope, signalThreads, notInArray(signalThreads.channelId, channelIds)));
}
