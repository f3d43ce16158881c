import { spawn } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";

/** The content of `kiki.yaml`: text is written as it is. */
export type KikiConfig = object | string;

let root: string | undefined;

/** A throwaway folder, removed when this process ends. */
export function kikiFolder(config?: KikiConfig): string {
  root ??= selfRemovingFolder();
  const folder = mkdtempSync(join(root, "k"));
  if (config !== undefined) writeConfig(folder, config);
  return folder;
}

export function writeConfig(folder: string, config: KikiConfig): void {
  writeFileSync(join(folder, "kiki.yaml"), typeof config === "string" ? config : stringify(config));
}

// Test workers are ended by a signal, which skips exit handlers. A pipe closes however its owner ends.
function selfRemovingFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "kiki-"));
  const janitor = spawn("sh", ["-c", 'read -r _; rm -rf "$0"; sleep 1; rm -rf "$0"', folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  janitor.unref();
  (janitor.stdin as Socket).unref();
  return folder;
}
