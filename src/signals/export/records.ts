import { isUtf8 } from "node:buffer";
import { errorText } from "../../base/errors.ts";
import type { ArchiveFile } from "./archive.ts";

/** A file's list of records, or why it has none. The reason never quotes the file. */
export type Records = unknown[] | string;

const aheadFiles = 32;
const aheadBytes = 4 * 1024 ** 2;

function unpack(file: ArchiveFile): Promise<Buffer | string> {
  return file.read().catch((error) => `cannot be read: ${errorText(error)}`);
}

function parse(bytes: Buffer | string): Records {
  if (typeof bytes === "string") return bytes;
  if (!isUtf8(bytes)) return "is not UTF-8 text";
  try {
    // Trimming removes a byte order mark. TextDecoder would too, but takes as long as the parsing.
    const records: unknown = JSON.parse(bytes.toString().trimStart());
    return Array.isArray(records) ? records : "is not a JSON list";
  } catch {
    return "is not valid JSON";
  }
}

export async function readRecords(file: ArchiveFile): Promise<Records> {
  return parse(await unpack(file));
}

/** Unpacks the next few files while the caller works on this one. */
export async function readInOrder(
  files: readonly ArchiveFile[],
  use: (file: ArchiveFile, records: Records) => void,
): Promise<void> {
  const ahead: { file: ArchiveFile; bytes: Promise<Buffer | string> }[] = [];
  const isFull = (): boolean =>
    ahead.length >= aheadFiles || ahead.reduce((sum, { file }) => sum + file.bytes, 0) >= aheadBytes;
  const useFirst = async (): Promise<void> => {
    const first = ahead.shift();
    if (first) use(first.file, parse(await first.bytes));
  };
  for (const file of files) {
    ahead.push({ file, bytes: unpack(file) });
    while (isFull()) await useFirst();
  }
  while (ahead.length > 0) await useFirst();
}
