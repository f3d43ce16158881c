import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { BaseSequencer, type TestSpecification } from "vitest/node";

// Which test files a command runs, and in what order. Both follow from the files' own text.

const root = fileURLToPath(new URL("../..", import.meta.url));
const tests = join(root, "test");

/** A file's text, with that of every file under `test` that it imports, however indirectly. */
function textWithHelpers(file: string, seen = new Set<string>()): string {
  if (seen.has(file) || !file.startsWith(tests + sep)) return "";
  seen.add(file);
  const text = readFileSync(file, "utf8");
  const imports = [...text.matchAll(/^(?:import|export|\}).* from "(\.[^"]+)";$/gm)];
  return text + imports.map(([, path = ""]) => textWithHelpers(join(file, "..", path), seen)).join("");
}

function filesWithout(sign: RegExp): string[] {
  return readdirSync(tests, { recursive: true, encoding: "utf8" })
    .map((name) => join(tests, name))
    .filter((file) => file.endsWith(".test.ts") && !sign.test(textWithHelpers(file)))
    .map((file) => relative(root, file));
}

/** The tests of Kiki that open no database and start no process. */
export function quickFiles(): string[] {
  return filesWithout(
    /"node:child_process"|\/db\/(?:embedded|pglite|postgres|open-store)\.ts"|pglite"/,
  ).filter((file) => !file.startsWith("test/sandbox/") && !file.endsWith(".e2e.test.ts"));
}

/**
 * What the pass on Postgres leaves out: files that never ask which database the suite is on, and the slow
 * ones of most flows, as repeating those would double the time of CI.
 */
export function notRepeatedOnPostgres(): string[] {
  return [
    ...filesWithout(/inject\("postgresUrl"\)/),
    "test/!(app|upgrade|work|intake|routines)/**/*.e2e.test.ts",
  ];
}

/** A long file that starts last leaves the other workers idle. Those that ask for the most time go first. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    function patienceOf({ moduleId }: TestSpecification): number {
      const timeouts = readFileSync(moduleId, "utf8").match(/(?<=timeout: )\d+_000/g) ?? [];
      return Math.max(0, ...timeouts.map((timeout) => Number.parseInt(timeout, 10)));
    }
    return (await super.sort(files)).sort((a, b) => patienceOf(b) - patienceOf(a));
  }
}
