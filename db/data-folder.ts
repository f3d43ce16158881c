import { closeSync, existsSync, mkdirSync, openSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { tryLock } from "fs-native-extensions";
import { errorText, UserError } from "../src/base/errors.ts";

export function databaseFolder(dataFolder: string): string {
  return join(dataFolder, "database");
}

/** What Kiki may still write on the disk that holds the folder. */
export function freeBytes(dataFolder: string): number {
  const { bavail, bsize } = statfsSync(dataFolder);
  return bavail * bsize;
}

/** Kiki's image and Podman set the first. */
const SET_IN_CONTAINERS = ["container", "KUBERNETES_SERVICE_HOST", "RAILWAY_PROJECT_ID"];
const TMPFS = 0x01021994;

/** Whether Kiki runs in a container, and the folder would end with it. */
export function isOffVolume(dataFolder: string): boolean {
  if (!SET_IN_CONTAINERS.some((name) => process.env[name])) return false;
  const folder = nearestExisting(dataFolder);
  return statSync(folder).dev === statSync("/").dev || statfsSync(folder).type === TMPFS;
}

export function nearestExisting(folder: string): string {
  return existsSync(folder) ? folder : nearestExisting(dirname(folder));
}

export class FolderInUseError extends UserError {
  constructor(folder: string) {
    super(
      `Another Kiki process is using the data folder ${folder}. Stop it first, or set KIKI_DATA_DIR to another folder.`,
    );
  }
}

/** Claims the data folder and returns its release. The kernel holds the lock, so `kill -9` frees it. */
export function lockFolder(folder: string): () => void {
  const descriptor = openLockFile(folder);
  if (tryLock(descriptor)) return () => closeSync(descriptor);
  closeSync(descriptor);
  throw new FolderInUseError(folder);
}

function openLockFile(folder: string): number {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return openSync(join(folder, "lock"), "a+", 0o600);
  } catch (error) {
    throw new UserError(
      `The data folder ${folder} cannot be written (${errorText(error)}). Set KIKI_DATA_DIR to one that can.`,
    );
  }
}
