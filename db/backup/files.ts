import { createReadStream, existsSync, readdirSync } from "node:fs";
import { mkdir, open, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import writeFileAtomic from "write-file-atomic";
import { errorText, UserError } from "../../src/base/errors.ts";
import { type Backup, HEADER_BYTES, headerOf, verifyBackup } from "./format.ts";

const ROTATING = /^kiki-\d{4}-\d\d-\d\dT\d{6}Z\.backup\.gz$/;
const KEPT = [
  { periods: 24, periodOf: (name: string): string => name.slice(0, "kiki-2000-01-01T00".length) },
  { periods: 7, periodOf: (name: string): string => name.slice(0, "kiki-2000-01-01".length) },
];

/** Sorts by time, and is a valid file name everywhere. */
export function stamp(at: Date): string {
  return at.toISOString().replace(/:|\.\d+/g, "");
}

export function backupName(at: Date): string {
  return `kiki-${stamp(at)}.backup.gz`;
}

export function backupFolder(dataFolder: string): string {
  return join(dataFolder, "backups");
}

export async function readBackup(file: string): Promise<Backup> {
  try {
    headerOf(file, await buffer(createReadStream(file, { end: HEADER_BYTES })));
    return await verifyBackup(file, await readFile(file));
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`${file} cannot be read: ${errorText(error)}.`);
  }
}

/** Whole or not at all, only for its owner, and on the disk when this returns. */
export async function writeBackup(file: string, bytes: Buffer): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFileAtomic(file, bytes, { mode: 0o600 });
    // Windows cannot sync a folder.
    if (process.platform === "win32") return;
    const folder = await open(dirname(file), "r");
    await folder.sync().finally(() => folder.close());
  } catch (error) {
    throw new UserError(`${file} cannot be written: ${errorText(error)}.`);
  }
}

/** Newest first. Files that a person put there are not among them. */
function rotatingNames(dataFolder: string): string[] {
  const folder = backupFolder(dataFolder);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => ROTATING.test(name))
    .sort()
    .reverse();
}

/** Adds one, and keeps the last of each of the 24 latest hours and 7 latest days that have any. */
export async function addRotatingBackup(dataFolder: string, bytes: Buffer, now: Date): Promise<void> {
  const folder = backupFolder(dataFolder);
  await writeBackup(join(folder, backupName(now)), bytes);
  const names = rotatingNames(dataFolder);
  const kept = KEPT.flatMap(({ periods, periodOf }) =>
    names.filter((name, index) => periodOf(name) !== periodOf(names[index - 1] ?? "")).slice(0, periods),
  );
  for (const name of names) {
    if (!kept.includes(name) && name !== backupName(now)) await rm(join(folder, name));
  }
}

/** The newest rotating backup that is whole. */
export async function latestBackup(
  dataFolder: string,
): Promise<{ file: string; takenAt: string } | undefined> {
  for (const name of rotatingNames(dataFolder)) {
    const file = join(backupFolder(dataFolder), name);
    const backup = await readBackup(file).catch(() => undefined);
    if (backup) return { file, takenAt: backup.takenAt };
  }
  return undefined;
}
