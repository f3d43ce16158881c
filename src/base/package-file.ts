import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const root = dirname(createRequire(import.meta.url).resolve("kiki/package.json"));

/** The path of a file that ships with Kiki, from the source tree and from the build alike. */
export function packageFile(path: string): string {
  return join(root, path);
}
