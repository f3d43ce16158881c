import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../src/base/errors.ts";
import { backupFolder, latestBackup } from "./backup/files.ts";

export function databaseFolder(dataFolder: string): string {
  return join(dataFolder, "database");
}

/** False before the first start. A database that is gone while its backups are there has been lost. */
export async function hasDatabase(dataFolder: string): Promise<boolean> {
  if (existsSync(databaseFolder(dataFolder))) return true;
  if (!(await latestBackup(dataFolder))) return false;
  throw await lossError(dataFolder, `is missing, though ${backupFolder(dataFolder)} holds backups of it`);
}

/** Says what has become of the embedded database, and names the way back. */
export async function lossError(dataFolder: string, state: string): Promise<UserError> {
  const latest = await latestBackup(dataFolder);
  const advice = latest
    ? `To restore the latest backup, of ${latest.takenAt}, run:\n  kiki restore ${shellWord(latest.file)}\nOr, to start empty,`
    : 'There is no backup beside it. Run "kiki restore FILE" if you have one. To start empty,';
  return new UserError(
    `The database ${databaseFolder(dataFolder)} ${state}. Kiki has left it as it is. ${advice} move ${dataFolder} away.`,
  );
}

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
