import yauzl from "yauzl";
import { collectExport } from "../../src/signals/export/collect.ts";

export interface Measurement {
  records: number;
  /** Of the messages, unpacked. Only the floor counts them. */
  bytes: number;
  patterns: number;
  seconds: number;
  cpuSeconds: number;
  peakMegabytes: number;
}

type Counts = Pick<Measurement, "records" | "bytes" | "patterns">;

/** Only unzips and parses, with none of Kiki's code. */
async function floor(path: string): Promise<Counts> {
  const zip = await yauzl.openPromise(path);
  let [records, bytes] = [0, 0];
  for await (const entry of zip.eachEntry()) {
    const chunks = await (await zip.openReadStreamPromise(entry)).toArray();
    const { length } = JSON.parse(Buffer.concat(chunks).toString());
    if (!entry.fileName.includes("/")) continue;
    records += length;
    bytes += entry.uncompressedSize;
  }
  return { records, bytes, patterns: 0 };
}

async function learn(path: string): Promise<Counts> {
  const { read, patterns } = await collectExport(path);
  return { records: read, bytes: 0, patterns: patterns.length };
}

const [work, path = ""] = process.argv.slice(2);
const started = { clock: performance.now(), cpu: process.cpuUsage() };
const counts = await (work === "floor" ? floor(path) : learn(path));
const { user, system } = process.cpuUsage(started.cpu);
const measurement: Measurement = {
  ...counts,
  seconds: (performance.now() - started.clock) / 1000,
  cpuSeconds: (user + system) / 1e6,
  peakMegabytes: process.resourceUsage().maxRSS / 1024,
};
console.log(JSON.stringify(measurement));
