import { errorText } from "../../errors.ts";
import type { ArchiveFile } from "./archive.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A file's list of records, or why it has none. The reason never quotes the file. */
export async function readRecords(file: ArchiveFile): Promise<unknown[] | string> {
  try {
    const records: unknown = JSON.parse(utf8.decode(await file.read()));
    return Array.isArray(records) ? records : "is not a JSON list";
  } catch (error) {
    if (error instanceof SyntaxError) return "is not valid JSON";
    return error instanceof TypeError ? "is not UTF-8 text" : `cannot be read: ${errorText(error)}`;
  }
}
