import { and, desc, eq, isNotNull, isNull } from "drizzle-orm";
import { z } from "zod";
import type { CompanyScope, Database } from "./database.ts";
import { companyState } from "./schema/company-state.ts";
import { messages } from "./schema/messages.ts";

export async function readState<T>(
  { db, company }: CompanyScope,
  name: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const [row] = await db
    .select({ stored: companyState.stored })
    .from(companyState)
    .where(and(eq(companyState.companyId, company.id), eq(companyState.name, name)));
  return row && schema.parse(row.stored.value);
}

export async function writeState({ db, company }: CompanyScope, name: string, value: unknown): Promise<void> {
  await db
    .insert(companyState)
    .values({ companyId: company.id, name, stored: { value } })
    .onConflictDoUpdate({ target: [companyState.companyId, companyState.name], set: { stored: { value } } });
}

const companySchema = z.object({ id: z.string(), name: z.string(), issuePrefix: z.string() });

/** The companies that Kiki has started for, without asking Paperclip. */
export async function knownCompanies(db: Database): Promise<z.output<typeof companySchema>[]> {
  const rows = await db.select().from(companyState).where(eq(companyState.name, "directory"));
  const companies = rows.map(({ stored }) => companySchema.parse(stored.value));
  return [...new Map(companies.map((company) => [company.id, company])).values()];
}

/** The ids of all that have had a message, whether or not the settings still name them. */
export async function companiesInUse(db: Database): Promise<string[]> {
  return (await db.selectDistinct({ id: messages.companyId }).from(messages)).map(({ id }) => id);
}

/** The scope of what belongs to no company. */
function ofKiki(db: Database): CompanyScope {
  return { db, company: { id: "kiki" } };
}

const recoverySchema = z.object({
  at: z.coerce.date(),
  /** What was wrong, such as "is missing". */
  state: z.string(),
  /** Absent if there was no backup, so that Kiki began empty. */
  backupTakenAt: z.coerce.date().optional(),
  setAsideAs: z.string().optional(),
});

/** The last time that Kiki replaced a damaged embedded database by itself. */
export type Recovery = z.output<typeof recoverySchema>;

export function saveRecovery(db: Database, recovery: Recovery): Promise<void> {
  return writeState(ofKiki(db), "recovery", recovery);
}

export function lastRecovery(db: Database): Promise<Recovery | undefined> {
  return readState(ofKiki(db), "recovery", recoverySchema);
}

/** Any replica's socket counts. */
export function saveSocketOpen(db: Database, at: Date): Promise<void> {
  return writeState(ofKiki(db), "socket-open", at);
}

export function socketLastOpen(db: Database): Promise<Date | undefined> {
  return readState(ofKiki(db), "socket-open", z.coerce.date());
}

/** Undefined unless Kiki has run for the company. `channelId` is where it last posted. */
export async function earlierRun({ db, company }: CompanyScope): Promise<{ channelId?: string } | undefined> {
  if ((await db.$count(companyState, eq(companyState.companyId, company.id))) === 0) return undefined;
  const [last] = await db
    .select({ channelId: messages.channelId })
    .from(messages)
    .where(
      and(
        eq(messages.companyId, company.id),
        isNull(messages.userId),
        isNull(messages.threadOf),
        isNotNull(messages.channelId),
      ),
    )
    .orderBy(desc(messages.position))
    .limit(1);
  return { channelId: last?.channelId ?? undefined };
}
