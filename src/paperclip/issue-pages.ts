import pLimit from "p-limit";
import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { hasStatus, PaperclipError } from "./error.ts";
import { ifReadable, instant } from "./fields.ts";

// Releases list issues in three ways: in pages by id, in pages by offset, or all at once whatever is asked.

export type Filter = Record<string, string | number | boolean | undefined>;

const PAGE_SIZE = 1000;
/** Rows move while pages are read by offset. A page that begins with a row of the last has skipped none. */
const OVERLAP = 100;
const BY_ID = { sortField: "id", sortDir: "asc" };
const LATEST_FIRST = { sortField: "updated", sortDir: "desc" };
const ORDER_BY_ID = "order by id";

const rowsSchema = z.array(z.unknown());
const idSchema = z.object({ id: z.string() }).catch({ id: "" });
const activeSchema = z.object({ lastActivityAt: ifReadable(instant) });
// Paperclip answers 429 to many lists at once.
const listing = pLimit(3);

export function idOf(row: unknown): string {
  return idSchema.parse(row).id;
}

/** Whether Paperclip has refused to list by id. It is asked again now and then, in case of an upgrade. */
export function refusesOrderById(paperclip: Paperclip): boolean {
  return paperclip.traits.lacks.has(ORDER_BY_ID);
}

/** One page, in the order of ids if Paperclip can. A list that `isPolled` is sent only when it has changed. */
export async function readPage(
  paperclip: Paperclip,
  companyId: string,
  filter: Filter,
  isPolled = false,
): Promise<unknown[]> {
  const path = `/companies/${companyId}/issues`;
  const order = refusesOrderById(paperclip) ? LATEST_FIRST : BY_ID;
  const query = { limit: PAGE_SIZE, ...filter, ...order };
  try {
    return await listing(() => paperclip[isPolled ? "getCached" : "get"](path, rowsSchema, query));
  } catch (error) {
    if (order !== BY_ID || !hasStatus(error, 400) || !error.reason.includes("sortField")) throw error;
    paperclip.traits.lacks.set(ORDER_BY_ID, true);
    return readPage(paperclip, companyId, filter, isPolled);
  }
}

/** Every row that fits the filter, once, with private ones. Hidden issues never appear. */
export async function* walkPages(
  paperclip: Paperclip,
  companyId: string,
  filter: Filter,
  isPolled = false,
): AsyncGenerator<unknown[]> {
  const first = await readPage(paperclip, companyId, filter, isPolled);
  const read = (place: Filter): Promise<unknown[]> => readPage(paperclip, companyId, { ...filter, ...place });
  if (first.length !== PAGE_SIZE) return yield first;
  const isById = first.map(idOf).every((id, index, ids) => id >= (ids[index - 1] ?? ""));
  const since = refusesOrderById(paperclip) && filter.updatedSince;
  yield* isById
    ? pagesById(first, read)
    : pagesByOffset(first, read, since ? new Date(since as string) : undefined);
}

type Read = (place: Filter) => Promise<unknown[]>;

async function* pagesById(first: unknown[], read: Read): AsyncGenerator<unknown[]> {
  let rows = first;
  while (rows.length === PAGE_SIZE) {
    const afterId = idOf(rows.at(-1));
    // Paperclip makes the next page while this one is used. Its failure counts once it is awaited.
    const coming = read({ afterId });
    coming.catch(() => {});
    yield rows;
    rows = await coming;
    if (idOf(rows.at(-1)) === afterId) return requireWholeList(read);
  }
  yield rows;
}

/** The latest come first, so `since` ends the walk even where Paperclip ignores `updatedSince`. */
async function* pagesByOffset(first: unknown[], read: Read, since?: Date): AsyncGenerator<unknown[]> {
  const seen = new Set<string>();
  let offset = 0;
  for (let rows = first; ; rows = await read({ offset })) {
    if (offset > 0 && !seen.has(idOf(rows[0]))) {
      offset = Math.max(0, offset - (PAGE_SIZE - OVERLAP));
      continue;
    }
    if (offset > 0 && rows.every((row, index) => idOf(row) === idOf(first[index])))
      return requireWholeList(read);
    const unseen = rows.filter((row) => !seen.has(idOf(row)));
    for (const row of unseen) seen.add(idOf(row));
    yield unseen;
    const reached = activeSchema.safeParse(rows.at(-1)).data?.lastActivityAt;
    if (rows.length < PAGE_SIZE || (since && reached && reached < since)) return;
    offset += PAGE_SIZE - OVERLAP;
  }
}

/** The same page came twice. That is all there is only if Paperclip ignores the limit too. */
async function requireWholeList(read: Read): Promise<void> {
  if ((await read({ limit: 1 })).length > 1) return;
  const reason = `this release lists only ${PAGE_SIZE} issues, and there are more. Upgrade Paperclip`;
  throw new PaperclipError("list of issues", reason, "refused", 200);
}
