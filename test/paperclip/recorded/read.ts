import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Json } from "../../sandbox/paperclip/request.ts";

/** One run of a real program on a fake model, as Paperclip gave it. `record.ts` makes them. */
export type Recording = {
  /** The folder, such as `claude-acp`. */
  program: string;
  /** What was done to it, such as `usage-limit`. */
  planted: string;
  adapterType: string;
  /** When a limit was said to reset, whether or not the program passed that on. */
  resetsAt?: string;
  /** `GET /heartbeat-runs/:id`, without its bulky and empty fields. */
  run: Json;
  /** The run's row in `GET /issues/:id/runs`, likewise. */
  listed: Json;
  /** The lines of `GET /heartbeat-runs/:id/log`. */
  log: { ts: string; stream: string; chunk: string }[];
  /** A few seconds later: the statuses of the issue and the agent, and the runs that Paperclip had added. */
  afterwards: { issue: string; agent: string; runs: Json[] };
};

export const recordedFolder = fileURLToPath(new URL(".", import.meta.url));

export function readRecording(program: string, planted: string): Recording {
  return {
    program,
    planted,
    ...JSON.parse(readFileSync(`${recordedFolder}${program}/${planted}.json`, "utf8")),
  };
}

export function readRecordings(): Recording[] {
  return readdirSync(recordedFolder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".json"))
    .sort()
    .map((file) => readRecording(...(file.replace(".json", "").split("/") as [string, string])));
}

/** The log as Paperclip serves it. */
export function logContent({ log }: Recording): string {
  return log.map((line) => `${JSON.stringify(line)}\n`).join("");
}
