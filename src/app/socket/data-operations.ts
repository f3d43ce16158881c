import { z } from "zod";
import { dump } from "../../../db/backup/dump.ts";
import type { Database } from "../../../db/database.ts";
import { auditFilterSchema, auditLines } from "../../operations/audit-lines.ts";
import type { AnyOperation, Operation } from "./operation.ts";

/** An operation that needs only to read the database, and so can do without opening it for work. */
export interface Reading<Input, Output> extends Operation<Input, Output> {
  read(db: Database, input: Input): Promise<Output>;
}

function reading<Input, Output>(parts: Omit<Reading<Input, Output>, "run">): Reading<Input, Output> {
  return { ...parts, run: ({ store }, input) => parts.read(store.db, input) };
}

/** The command writes the file, not the bot, which may be confined to its data folder. */
export const readDump = reading({
  name: "backup",
  input: z.object({}),
  output: z.string().optional(),
  read: async (db) => (await dump(db, new Date()))?.toString("base64"),
});

export const readAudit = reading({
  name: "audit",
  input: auditFilterSchema,
  output: z.array(z.string()),
  read: auditLines,
});

export const dataOperations: AnyOperation[] = [readDump, readAudit];
