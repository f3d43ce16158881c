import { z } from "zod";
import { dump } from "../../../db/backup/dump.ts";
import { type Backup, verifyBackup } from "../../../db/backup/format.ts";
import type { Database } from "../../../db/database.ts";
import { readStore } from "../../../db/open-store.ts";
import { runningSnoozes } from "../../../db/reaper/snoozes.ts";
import type { Environment } from "../../config/environment.ts";
import { auditFilterSchema, auditLines } from "../../operations/audit.ts";
import type { CompanyEntry } from "../company-entry.ts";
import { lastDirectory } from "../directory.ts";
import { knownIdsSchema, readKnownIds } from "../known-names.ts";
import type { AnyOperation, Operation } from "./operation.ts";
import { hereOrInBot } from "./perform.ts";

/** An operation that needs only the database, as it is stored. */
interface Inspection<Input, Output> extends Operation<Input, Output> {
  read(db: Database, input: Input): Promise<Output>;
}

function inspection<Input, Output>(parts: Omit<Inspection<Input, Output>, "run">): Inspection<Input, Output> {
  return { ...parts, run: ({ store }, input) => parts.read(store.db, input) };
}

/** The command writes the file, not the bot, which may be confined to its data folder. */
const readDump = inspection({
  name: "backup",
  input: z.object({}),
  output: z.string().optional(),
  read: async (db) => (await dump(db, new Date()))?.toString("base64"),
});

export const readAudit = inspection({
  name: "audit",
  input: auditFilterSchema,
  output: z.array(z.string()),
  read: auditLines,
});

const rememberedSchema = z.object({
  nameInSettings: z.string(),
  companyId: z.string(),
  ids: knownIdsSchema.optional(),
  snoozes: z.array(z.tuple([z.string(), z.coerce.date()])),
});

/** What the names in a company's settings meant at the last start, and what is snoozed there. */
export type Remembered = z.output<typeof rememberedSchema>;

const readRemembered = inspection({
  name: "remembered",
  input: z.object({ paperclipUrl: z.string(), names: z.array(z.string()) }),
  output: z.array(rememberedSchema),
  async read(db, { paperclipUrl, names }) {
    const remembered: Remembered[] = [];
    for (const nameInSettings of names) {
      const company = await lastDirectory(db, paperclipUrl, nameInSettings);
      if (!company) continue;
      const ids = await readKnownIds({ db, company });
      const snoozes = [...(await runningSnoozes({ db, company }, new Date()))];
      remembered.push({ nameInSettings, companyId: company.id, ids, snoozes });
    }
    return remembered;
  },
});

export const inspections: AnyOperation[] = [readDump, readAudit, readRemembered];

/** Undefined where Kiki has never run. */
export function inspect<Input, Output>(
  env: Environment,
  operation: Inspection<Input, Output>,
  input: Input,
): Promise<Output | undefined> {
  return hereOrInBot<Input, Output | undefined>(env, operation, input, () =>
    readStore(env, (db) => operation.read(db, input)),
  );
}

export async function takeBackup(env: Environment): Promise<Backup | undefined> {
  const dumped = await inspect(env, readDump, {});
  return dumped ? verifyBackup("The new backup", Buffer.from(dumped, "base64")) : undefined;
}

/** By each company's name in the settings. One for which Kiki has never started is left out. */
export async function rememberedOf(
  env: Environment,
  entries: CompanyEntry[],
): Promise<Map<string, Remembered>> {
  const names = entries.map(({ settings }) => settings.company);
  const found = await inspect(env, readRemembered, { paperclipUrl: env.PAPERCLIP_URL, names });
  return new Map(found?.map((one) => [one.nameInSettings, one]));
}
