import { type Backup, verifyBackup } from "../../../db/backup/format.ts";
import { FolderInUseError } from "../../../db/folder-lock.ts";
import { readStore } from "../../../db/open-store.ts";
import type { Environment } from "../../config/environment.ts";
import { type Reading, readDump } from "./data-operations.ts";
import { perform } from "./perform.ts";

/** Leaves the database exactly as it is, whether the bot runs or not. Undefined where it never has. */
export async function inspect<Input, Output>(
  env: Environment,
  reading: Reading<Input, Output>,
  input: Input,
): Promise<Output | undefined> {
  try {
    return await readStore(env, (db) => reading.read(db, input));
  } catch (error) {
    if (!(error instanceof FolderInUseError)) throw error;
    return perform(env, reading, input);
  }
}

export async function takeBackup(env: Environment): Promise<Backup | undefined> {
  const dumped = await inspect(env, readDump, {});
  return dumped ? verifyBackup("The new backup", Buffer.from(dumped, "base64")) : undefined;
}
