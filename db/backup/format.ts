import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { constants, createGunzip, createGzip, gunzipSync } from "node:zlib";
import split from "split2";
import { z } from "zod";
import { errorText, UserError } from "../../src/base/errors.ts";

// A backup is gzipped JSON lines: a header, batches of rows, and the sequences, which mark its end.

const headerSchema = z.object({ kikiBackup: z.literal(1), takenAt: z.iso.datetime(), migration: z.int() });

const batchSchema = z.object({
  table: z.string(),
  columns: z.array(z.string()),
  /** Each value as Postgres writes it in text, which every type survives. */
  rows: z.array(z.array(z.string().nullable())),
});

const endSchema = z.object({ sequences: z.array(z.object({ name: z.string(), value: z.string() })) });
const lineSchema = z.union([batchSchema, endSchema, headerSchema]);

export type Line = z.output<typeof lineSchema>;
export type Batch = z.output<typeof batchSchema>;

/** One that has been read to its end. */
export interface Backup extends z.output<typeof headerSchema> {
  bytes: Buffer;
  rows: number;
}

export function encode(lines: AsyncIterable<Line>): Promise<Buffer> {
  async function* text(): AsyncGenerator<string> {
    for await (const line of lines) yield `${JSON.stringify(line)}\n`;
  }
  return pipeline(text, createGzip(), buffer);
}

export function decode(bytes: Buffer): AsyncIterable<Line> {
  const lines = split((line) => lineSchema.parse(JSON.parse(line)));
  // A failure reaches the reader through `lines`.
  pipeline(Readable.from([bytes]), createGunzip(), lines).catch(() => {});
  return lines;
}

/** `name` is for the message. */
export async function verifyBackup(name: string, bytes: Buffer): Promise<Backup> {
  const header = headerOf(name, bytes);
  try {
    let rows = 0;
    let isWhole = false;
    for await (const line of decode(bytes)) {
      if ("rows" in line) rows += line.rows.length;
      isWhole = "sequences" in line;
    }
    if (!isWhole) throw new Error("its end is missing");
    return { ...header, bytes, rows };
  } catch (error) {
    const why =
      error instanceof z.ZodError || error instanceof SyntaxError ? "bad content" : errorText(error);
    throw new UserError(`${name} is cut short or damaged (${why}). Use another backup.`);
  }
}

export const HEADER_BYTES = 4096;

/** Needs only a file's first `HEADER_BYTES`, so that a huge foreign one is refused at once. */
export function headerOf(name: string, bytes: Buffer): z.output<typeof headerSchema> {
  try {
    const start = gunzipSync(bytes.subarray(0, HEADER_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
    return headerSchema.parse(JSON.parse(start.subarray(0, start.indexOf("\n")).toString()));
  } catch {
    throw new UserError(
      `${name} is not a backup that this Kiki can read. Give a file as "kiki backup" wrote it, still compressed.`,
    );
  }
}
