import { z } from "zod";
import { dump } from "../../../db/backup/dump.ts";
import { type Backup, verifyBackup } from "../../../db/backup/format.ts";
import type { Database } from "../../../db/database.ts";
import { readStore } from "../../../db/open-store.ts";
import type { Environment } from "../../config/environment.ts";
import { auditFilterSchema, auditLines } from "../../operations/audit.ts";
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

export const inspections: AnyOperation[] = [readDump, readAudit];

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
