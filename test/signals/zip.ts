import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { ZipFile } from "yazl";

export type Files = Iterable<[path: string, content: unknown]>;

/** Text and bytes stay as they are. Anything else becomes JSON, indented and escaped as Slack does. */
export function bytesOf(content: unknown): Buffer {
  if (Buffer.isBuffer(content)) return content;
  if (typeof content === "string") return Buffer.from(content);
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return Buffer.from(JSON.stringify(content, null, 4).replace(/[\u0080-\uffff]/g, escaped));
}

export async function writeZip(path: string, files: Files, compress = true): Promise<string> {
  const zip = new ZipFile();
  const written = pipeline(zip.outputStream, createWriteStream(path));
  let count = 0;
  for (const [name, content] of files) {
    zip.addBuffer(bytesOf(content), name, { compress });
    // Lets compression catch up, so that a large export is never in memory whole.
    if (++count % 50 === 0) await new Promise((resume) => setTimeout(resume, 20));
  }
  zip.end();
  await written;
  return path;
}
