import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { backupName, readBackup, writeBackup } from "../../db/backup/files.ts";
import { FolderInUseError } from "../../db/data-folder.ts";
import { restoreStore } from "../../db/open-store.ts";
import { inspect, readAudit, takeBackup } from "../app/socket/inspect.ts";
import { UserError } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { later } from "../base/time.ts";
import { databaseName, type Environment, loadEnvironment } from "../config/environment.ts";
import { duration } from "../config/fields.ts";
import { issuePrefixOf, typedWords } from "../slack/commands/typed-text.ts";

export interface AuditOptions {
  company?: string;
  since?: string;
}

function nothingStored(env: Environment): UserError {
  return new UserError(
    `Kiki has stored nothing in ${databaseName(env)}. Run this in the bot's folder, or with its KIKI_DATA_DIR or DATABASE_URL.`,
  );
}

export async function backUp(place: string, force: boolean): Promise<void> {
  const isFolder = /[\\/]$/.test(place) || (existsSync(place) && statSync(place).isDirectory());
  const file = isFolder ? join(place, backupName(new Date())) : place;
  if (existsSync(file) && !force) throw new UserError(`${file} exists. Name another file, or add --force.`);
  // The file is put in place by a rename, which would replace a device or a pipe.
  if (existsSync(file) && !statSync(file).isFile()) throw new UserError(`${file} is not a regular file.`);
  const env = loadEnvironment();
  const backup = await takeBackup(env);
  if (!backup) throw nothingStored(env);
  await writeBackup(file, backup.bytes);
  console.log(`Backed up ${plural(backup.rows, "row")} from ${databaseName(env)} to ${file}`);
}

export async function restore(file: string): Promise<void> {
  const env = loadEnvironment();
  const backup = await readBackup(file);
  const aside = await restoreStore(env, backup, new Date()).catch((error) => {
    if (!(error instanceof FolderInUseError)) throw error;
    throw new UserError(`A Kiki process is using ${databaseName(env)}. Stop it, and try again.`);
  });
  console.log(`Restored ${plural(backup.rows, "row")}, as of ${backup.takenAt}, to ${databaseName(env)}.`);
  if (aside) console.log(`What was there before is kept in ${aside}`);
}

export async function printAudit(typed: string | undefined, options: AuditOptions): Promise<void> {
  const issue = typed && typedWords(typed).join(" ").toUpperCase();
  if (issue !== undefined && !issuePrefixOf(issue)) {
    throw new UserError(`"${typed}" is not an issue. Name one by its identifier, such as ACM-7.`);
  }
  const span = duration.optional().safeParse(options.since);
  if (!span.success) throw new UserError(`--since: ${span.error.issues[0]?.message}`);
  const since = span.data ? later(new Date(), -span.data).toISOString() : undefined;
  const env = loadEnvironment();
  const lines = await inspect(env, readAudit, { issue, company: options.company, since });
  if (!lines) throw nothingStored(env);
  for (const line of lines) console.log(line);
}
