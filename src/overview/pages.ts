import { type Block, bytesOf, header } from "../slack/blocks.ts";

/** A titled part of App Home. Each item is one thing, whose blocks stay together. */
export interface Part {
  title: string;
  items: Block[][];
}

export interface Pages {
  pages: Block[][];
  /** The page on which each part begins, counted from 1. */
  starts: { title: string; page: number }[];
}

/** Slack takes 100 blocks and 250 kB in a view. The rest is for what stands on every page. */
const ROOM = { blocks: 80, bytes: 80_000 };

/** Every item is on exactly one page, in order. A part that goes on to another page has its title again. */
export function intoPages(parts: Part[]): Pages {
  let page: Block[] = [];
  let bytes = 0;
  const pages = [page];
  const starts: Pages["starts"] = [];
  for (const { title, items } of parts) {
    for (const [index, item] of items.entries()) {
      const size = bytesOf(item);
      if (page.length > 0 && (page.length + item.length >= ROOM.blocks || bytes + size > ROOM.bytes)) {
        page = [];
        bytes = 0;
        pages.push(page);
      }
      if (index === 0) starts.push({ title, page: pages.length });
      if (index === 0 || page.length === 0) page.push(header(title));
      page.push(...item);
      bytes += size;
    }
  }
  return { pages, starts };
}
