import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { z } from "zod";
import { packageFile } from "../../base/package-file.ts";
import { MINUTE } from "../../base/time.ts";

// Given as text, so that it runs alike from the source and from the build.
const DETECT = `
  import { json } from "node:stream/consumers";
  import { eld } from "eld/extrasmall";
  const detections = (await json(process.stdin)).map((text) => eld.detect(text));
  console.log(JSON.stringify(detections.map((one) => (one.isReliable() ? one.language : ""))));`;

/**
 * Each text's ISO 639-1 code, or "" if it is too short or odd to tell. The library gets a process of its
 * own: loading it would hold up a decision, and not even a worker thread gives its memory back.
 */
export async function detectLanguages(texts: string[]): Promise<string[]> {
  const args = ["--max-semi-space-size=1", "--input-type=module", "--eval", DETECT];
  const detecting = promisify(execFile)(process.execPath, args, {
    cwd: packageFile("."),
    env: {},
    timeout: MINUTE,
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  // If the process fails, its own error says more than the broken pipe.
  detecting.child.stdin?.on("error", () => {}).end(JSON.stringify(texts));
  return z.array(z.string()).parse(JSON.parse((await detecting).stdout));
}
