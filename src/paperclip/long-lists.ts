import { LRUCache } from "lru-cache";
import { DAY, later } from "../base/time.ts";
import { COMMIT_DELAY } from "./change-cursor.ts";
import type { Paperclip } from "./client.ts";

/** A list shorter than this is simply read whole. */
const LONG = 100;
/** How many of the newest entries to ask for, in turn, until they reach back to those that are known. */
const WINDOWS = [10, 50, 500];

interface Entry {
  id: string;
  createdAt: Date;
}

interface Reader<T> {
  all(): Promise<T[]>;
  newest(limit: number, known: T): Promise<T[]>;
}

// An old entry seldom changes, as when a comment is deleted. Each list is read whole once a day for that.
const kept = new LRUCache<string, { entries: Entry[]; readAt: Date }>({
  maxSize: 20_000_000,
  sizeCalculation: ({ entries }) => JSON.stringify(entries).length,
  ttl: DAY,
  noUpdateTTL: true,
});

/** Reads a list that grows at its start, newest first. Of a long one, a second read fetches only the start. */
export async function readLongList<T extends Entry>(
  paperclip: Paperclip,
  path: string,
  read: Reader<T>,
): Promise<T[]> {
  const key = paperclip.url + path;
  const readAt = paperclip.now();
  const known = kept.get(key);
  const entries = (known && (await extend(known.entries as T[], known.readAt, read))) ?? (await read.all());
  if (entries.length >= LONG) kept.set(key, { entries, readAt });
  return [...entries];
}

async function extend<T extends Entry>(known: T[], knownAt: Date, read: Reader<T>): Promise<T[] | undefined> {
  const settledAt = later(knownAt, -COMMIT_DELAY);
  for (const limit of WINDOWS) {
    const newest = await read.newest(limit, known[0] as T);
    const oldest = newest.at(-1);
    if (!oldest) return undefined;
    const isKnown = known.some(({ id, createdAt }) => id === oldest.id && +createdAt === +oldest.createdAt);
    if (!isKnown || oldest.createdAt > settledAt) continue;
    const ids = new Set(newest.map(({ id }) => id));
    return [...newest, ...known.filter(({ id, createdAt }) => !ids.has(id) && createdAt <= oldest.createdAt)];
  }
  return undefined;
}
