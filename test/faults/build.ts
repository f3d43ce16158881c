import { execFile } from "node:child_process";
import { cp, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { packageFile } from "../../src/base/package-file.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { type Mutation, mutate } from "./mutations.ts";

const SOURCES = ["src", "listeners", "schedulers", "db"];
const SUPPORT = ["package.json", "tsconfig.json", "tsconfig.build.json", "slack-manifest.json"];

/** Builds a copy of Kiki in a throwaway folder, and returns its entry file. */
export async function buildKiki(mutation?: Mutation): Promise<string> {
  const folder = kikiFolder();
  for (const name of [...SOURCES, ...SUPPORT])
    await cp(packageFile(name), join(folder, name), { recursive: true });
  await symlink(packageFile("node_modules"), join(folder, "node_modules"));
  if (mutation) {
    const file = join(folder, mutation.file);
    await writeFile(file, mutate(await readFile(file, "utf8"), mutation));
  }
  await promisify(execFile)(
    packageFile("node_modules/.bin/tsc"),
    ["-p", "tsconfig.build.json", "--noCheck"],
    { cwd: folder },
  );
  return join(folder, "dist/src/cli/main.js");
}
