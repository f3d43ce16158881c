import { z } from "zod";
import { UserError } from "../base/errors.ts";

export const pageRequest = {
  cursor: z.string().optional().describe("The nextCursor of the previous page."),
  limit: z.int().min(1).max(200).default(50).describe("The most items on a page."),
};

export const nextCursor = z.string().optional().describe("Present if there is another page.");

export function pageOf<T>(
  items: readonly T[],
  { cursor = "0", limit }: { cursor?: string; limit: number },
): { page: T[]; nextCursor?: string } {
  if (!/^\d{1,9}$/.test(cursor)) throw new UserError("That cursor is not valid. Start again without one.");
  const end = Number(cursor) + limit;
  return { page: items.slice(Number(cursor), end), nextCursor: end < items.length ? String(end) : undefined };
}

/** A first page reads anew. Later ones come from that reading, which is slow and would shift between pages. */
export function pagedReading<T>(
  read: (company?: string) => Promise<T>,
): (company: string | undefined, page: { cursor?: string }) => Promise<T> {
  const last = new Map<string | undefined, T>();
  return async (company, { cursor }) => {
    const reading = (cursor && last.get(company)) || (await read(company));
    last.set(company, reading);
    return reading;
  };
}
