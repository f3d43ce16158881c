import { accessSync, constants } from "node:fs";
import { latestBackup } from "../../../db/backup/files.ts";
import { isOffVolume, nearestExisting } from "../../../db/data-folder.ts";
import { takeBackup } from "../../app/socket/inspect.ts";
import { errorText } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { databaseName, type Environment, variableError } from "../../config/environment.ts";
import type { Report } from "./report.ts";

/** Taking a backup reads every row, and changes nothing. */
export async function checkDatabase(report: Report, env: Environment): Promise<void> {
  const read = await report.check(
    "Database",
    () => {
      if (!env.DATABASE_URL) requireWritable(env.KIKI_DATA_DIR);
      return takeBackup(env);
    },
    (backup) =>
      backup
        ? `read all ${plural(backup.rows, "row")} of ${databaseName(env)}`
        : `the first start will set up ${databaseName(env)}`,
  );
  if (!env.DATABASE_URL && isOffVolume(env.KIKI_DATA_DIR)) {
    report.warn(
      "Volume",
      `${env.KIKI_DATA_DIR} is not on one, so the database and its backups end with this container. Mount a volume there, or set DATABASE_URL.`,
    );
  }
  if (!read || env.DATABASE_URL) return;
  const latest = await latestBackup(env.KIKI_DATA_DIR);
  if (latest) report.ok("Backups", `the latest is of ${latest.takenAt}`);
  else
    report.warn(
      "Backups",
      'there is none. The bot takes one at its start and every hour; "kiki backup" takes one now.',
    );
}

function requireWritable(folder: string): void {
  try {
    accessSync(`${nearestExisting(folder)}/`, constants.W_OK);
  } catch (error) {
    throw variableError(
      "KIKI_DATA_DIR",
      `${folder} cannot be written (${errorText(error)}). Set a folder that can.`,
    );
  }
}
