import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { exportFiles } from "../signals/synthetic/export-files.ts";
import { benchmarkWorkspace, office } from "../signals/synthetic/workspace.ts";
import { writeZip } from "../signals/zip.ts";
import type { Measurement } from "./learn-once.ts";

const { values } = parseArgs({
  options: {
    messages: { type: "string", multiple: true, default: ["100000", "1000000"] },
    records: { type: "string", multiple: true, default: ["full", "lean"] },
    rounds: { type: "string", default: "3" },
  },
});
const folder = mkdtempSync(join(tmpdir(), "kiki-bench-"));

/** In a process of its own, so that the peak memory is that of the work alone. */
function measure(work: "floor" | "learn", zip: string): Measurement {
  const script = fileURLToPath(new URL("learn-once.ts", import.meta.url));
  return JSON.parse(
    execFileSync(process.execPath, [...process.execArgv, script, work, zip], { encoding: "utf8" }),
  );
}

function typical(runs: Measurement[]): Measurement {
  return runs.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(runs.length / 2)] as Measurement;
}

const rounded = (figure: number): number => Number(figure.toFixed(2));
const rows = [];
try {
  for (const [messages, records] of values.messages.flatMap((size) =>
    values.records.map((kind) => [Number(size), kind] as const),
  )) {
    const lean = records === "lean";
    const workspace = benchmarkWorkspace(messages, lean ? { ...office, style: "short" } : office);
    const zip = await writeZip(join(folder, "export.zip"), exportFiles(workspace, { lean }));
    const rounds = Array.from({ length: Number(values.rounds) }, () => ({
      floor: measure("floor", zip),
      learn: measure("learn", zip),
    }));
    const [floor, learn] = [
      typical(rounds.map(({ floor }) => floor)),
      typical(rounds.map(({ learn }) => learn)),
    ];
    if (floor.records !== learn.records)
      throw new Error(`Read ${learn.records} of ${floor.records} records.`);
    rows.push({
      messages: learn.records,
      records,
      "bytes each": Math.round(floor.bytes / floor.records),
      patterns: learn.patterns,
      "floor s": rounded(floor.seconds),
      "learn s": rounded(learn.seconds),
      ratio: rounded(learn.seconds / floor.seconds),
      "floor CPU s": rounded(floor.cpuSeconds),
      "learn CPU s": rounded(learn.cpuSeconds),
      "CPU ratio": rounded(learn.cpuSeconds / floor.cpuSeconds),
      "peak MB": Math.round(Math.max(...rounds.map(({ learn }) => learn.peakMegabytes))),
    });
  }
} finally {
  rmSync(folder, { recursive: true });
}
console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`);
console.table(rows);
