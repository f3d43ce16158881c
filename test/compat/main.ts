import { buildKiki } from "../faults/build.ts";
import { currentRelease, installPaperclip } from "../sandbox/paperclip/install.ts";
import { PARTS, playOn } from "./scenario.ts";

// npm run compat -- RELEASE…   Prints a row of Markdown for each release, and exits with 1 unless all pass.

const releases = process.argv.length > 2 ? process.argv.slice(2) : [currentRelease];
const wrong = releases.find((release) => !/^\d+\.\d+\.\d+(-[\w.]+)?$/.test(release));
if (wrong !== undefined) {
  console.error(`"${wrong}" is no release. Give versions such as ${currentRelease}.`);
  process.exit(2);
}

function printRow(cells: readonly string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

function complain(release: string, why: unknown): void {
  console.error(`${release}: ${why instanceof Error ? why.message : why}`);
  process.exitCode = 1;
}

const entry = await buildKiki();
printRow(["Release", ...PARTS, "Lacks"]);
printRow(Array(PARTS.length + 2).fill("---"));
for (const release of releases) {
  let trouble = "could not be installed";
  try {
    await installPaperclip(release);
    trouble = "did not start";
    const { failures, lacks } = await playOn(release, entry);
    for (const [part, why] of Object.entries(failures)) complain(release, `${part}: ${why}`);
    printRow([release, ...PARTS.map((part) => (failures[part] ? "FAILED" : "ok")), lacks || "nothing"]);
  } catch (error) {
    complain(release, error);
    printRow([release, ...PARTS.map(() => "not run"), trouble]);
  }
}
