import { isUtf8 } from "node:buffer";
import { errorText } from "../../errors.ts";
import type { ArchiveFile } from "./archive.ts";

/** A file's list of records, or why it has none. The reason never quotes the file. */
export async function readRecords(file: ArchiveFile): Promise<unknown[] | string> {
  try {
    const bytes = await file.read();
    if (!isUtf8(bytes)) return "is not UTF-8 text";
    // Trimming removes a byte order mark. TextDecoder would too, but takes as long as the parsing.
    const records: unknown = JSON.parse(bytes.toString().trimStart());
    return Array.isArray(records) ? records : "is not a JSON list";
  } catch (error) {
    return error instanceof SyntaxError ? "is not valid JSON" : `cannot be read: ${errorText(error)}`;
  }
}
