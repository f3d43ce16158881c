import { refuse } from "../refusal.ts";
import type { Args } from "./method.ts";

interface Page<T> {
  items: T[];
  has_more: boolean;
  response_metadata: { next_cursor: string };
}

/** A cursor names the next item, so a page is not shifted by what was added since the last one. */
export function page<T>(all: T[], keyOf: (item: T) => string, args: Args, maxSize: number): Page<T> {
  const from = Buffer.from(args.cursor ?? "", "base64").toString();
  const start = args.cursor ? all.findIndex((item) => keyOf(item) === from) : 0;
  if (start < 0) refuse("invalid_cursor");
  const end = start + Math.min(Number(args.limit) || 100, maxSize);
  const next = all[end];
  return {
    items: all.slice(start, end),
    has_more: next !== undefined,
    response_metadata: { next_cursor: next === undefined ? "" : Buffer.from(keyOf(next)).toString("base64") },
  };
}
