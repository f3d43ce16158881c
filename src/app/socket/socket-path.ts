import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** In the data folder. Only its owner may enter it. */
export function socketFolder(dataFolder: string): string {
  return join(dataFolder, "control");
}

/** A socket's path may be only about 100 bytes long, so it is reached through a short-lived link. */
export async function withSocketPath<T>(dataFolder: string, use: (path: string) => Promise<T>): Promise<T> {
  const shortcut = mkdtempSync(join(tmpdir(), "kiki-"));
  try {
    symlinkSync(socketFolder(dataFolder), join(shortcut, "to"));
    return await use(join(shortcut, "to", "socket"));
  } finally {
    rmSync(shortcut, { recursive: true });
  }
}
