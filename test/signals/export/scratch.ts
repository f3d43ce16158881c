import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { bytesOf, type Files, writeZip } from "../zip.ts";

const scratch = mkdtempSync(join(tmpdir(), "kiki-export-"));
afterAll(() => rmSync(scratch, { recursive: true }));

export function asFolder(files: Files): string {
  const folder = mkdtempSync(join(scratch, "folder-"));
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytesOf(content));
  }
  return folder;
}

export function asZip(files: Files, compress = true): Promise<string> {
  return writeZip(join(asFolder([]), "export.zip"), files, compress);
}
