import { isUtf8 } from "node:buffer";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { crc32, inflateRaw } from "node:zlib";
import yauzl from "yauzl";
import { errorText, UserError } from "../../base/errors.ts";

export const limits = {
  files: 500_000,
  bytes: 4 * 1024 ** 3,
  bytesPerFile: 128 * 1024 ** 2,
  messages: 5_000_000,
};

const inWords: Record<keyof typeof limits, string> = {
  files: "500,000 files",
  bytes: "4 GB of messages, unpacked",
  bytesPerFile: "128 MB for one file",
  messages: "5,000,000 messages",
};

export function overLimit(what: string, limit: keyof typeof limits): UserError {
  return new UserError(
    `${what} is over the limit of ${inWords[limit]}. Export a shorter date range from Slack.`,
  );
}

export interface ArchiveFile {
  /** With forward slashes, from the top of the archive. */
  path: string;
  bytes: number;
  read: () => Promise<Buffer>;
}

/** The JSON files of a ZIP or a folder. Nothing is written to disk. */
interface Archive {
  files: ArchiveFile[];
  close: () => void;
}

const UTF8_FLAG = 0x800;
const clutter = /(?:^|\/)(?:__MACOSX(?:\/|$)|\.[^./])/;
const isWanted = (path: string): boolean => /\.json$/i.test(path) && !clutter.test(path);

const inflate = promisify(inflateRaw);

/** Inflates in one piece, off the main thread, and never past the size that the ZIP declared. */
async function readEntry(zip: yauzl.ZipFile, entry: yauzl.Entry): Promise<Buffer> {
  const stream = await zip.openReadStreamPromise(entry, { decodeFileData: false });
  const packed = Buffer.concat(await stream.toArray());
  const room = entry.uncompressedSize + 64;
  const bytes =
    entry.compressionMethod === 0
      ? packed
      : await inflate(packed, { chunkSize: room, maxOutputLength: room });
  if (crc32(bytes) !== entry.crc32) throw new Error("its checksum is wrong");
  return bytes;
}

async function openZip(location: string): Promise<Archive> {
  const zip = await yauzl.openPromise(location, { autoClose: false, decodeStrings: false });
  try {
    if (zip.entryCount > limits.files) throw overLimit(location, "files");
    const files: ArchiveFile[] = [];
    for await (const entry of zip.eachEntry()) {
      // Slack writes names in UTF-8 without setting the flag that says so.
      const path = yauzl.getFileNameLowLevel(UTF8_FLAG, entry.fileNameRaw, entry.extraFields, false);
      if (!isWanted(path)) continue;
      if (!entry.canDecodeFileData())
        throw new UserError(
          `${location} has a password or an unusual compression. Unpack it, and give the folder.`,
        );
      files.push({
        path,
        bytes: Math.max(entry.uncompressedSize, entry.compressedSize),
        read: () => readEntry(zip, entry),
      });
    }
    return { files, close: () => zip.close() };
  } catch (error) {
    zip.close();
    throw error;
  }
}

async function openFolder(location: string): Promise<Archive> {
  const files: ArchiveFile[] = [];
  const folders = [""];
  let entries = 0;
  for (const folder of folders) {
    const listing = await readdir(join(location, folder), { withFileTypes: true });
    entries += listing.length;
    if (entries > limits.files) throw overLimit(location, "files");
    for (const entry of listing) {
      const path = folder + entry.name;
      const file = join(location, path);
      if (entry.isDirectory() && !clutter.test(path)) folders.push(`${path}/`);
      const stats = isWanted(path) ? await stat(file).catch(() => undefined) : undefined;
      if (stats?.isFile()) files.push({ path, bytes: stats.size, read: () => readFile(file) });
    }
  }
  return { files, close: () => {} };
}

export async function openArchive(location: string): Promise<Archive> {
  try {
    const stats = await stat(location);
    if (stats.isDirectory()) return await openFolder(location);
    if (!stats.isFile()) throw new Error("not a file");
    return await openZip(location);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw new UserError(`${location}: there is no such file or folder.`);
    if (code) throw new UserError(`${location} cannot be read: ${errorText(error)}.`);
    throw new UserError(
      `${location} is not a Slack export: it is neither a folder nor a complete ZIP. Give the ZIP that Slack made, or the folder unpacked from it.`,
    );
  }
}

/** A file's list of records, or why it has none. The reason never quotes the file. */
export type Records = unknown[] | string;

const FILES_READ_AHEAD = 32;
const BYTES_READ_AHEAD = 4 * 1024 ** 2;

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
    ahead.length >= FILES_READ_AHEAD ||
    ahead.reduce((sum, { file }) => sum + file.bytes, 0) >= BYTES_READ_AHEAD;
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
