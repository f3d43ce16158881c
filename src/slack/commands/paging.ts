import type * as types from "@slack/types";
import { z } from "zod";
import { type Block, bytesOf, type Content, MESSAGE_BYTES, pageControls, plainText } from "../blocks.ts";

export const TURN_PAGE = /^turn_page:/;
export const pageRequestSchema = z.object({ text: z.string(), page: z.int().min(1) });

type PageRequest = z.output<typeof pageRequestSchema>;

const BLOCKS_PER_PAGE = 45;
/** The rest is for the buttons. */
const BYTES_PER_PAGE = MESSAGE_BYTES - 1500;

/** One page of a long reply, with buttons to its neighbours. A short reply is returned as it is. */
export function pageOf(content: Content, request: PageRequest): Content {
  const pages = paginate(content.blocks ?? []);
  if (pages.length <= 1) return content;
  const page = Math.min(request.page, pages.length);
  const turn = (label: string, to: number): types.Button => ({
    type: "button",
    action_id: `turn_page:${label}`,
    text: plainText(label, 75),
    value: JSON.stringify({ text: request.text.slice(0, 300), page: to }),
  });
  return {
    text: content.text,
    blocks: [...(pages[page - 1] ?? []), ...pageControls(page, pages.length, turn)],
  };
}

export function paginate(blocks: Block[]): Block[][] {
  const pages: Block[][] = [];
  let room = 0;
  for (const [index, block] of blocks.entries()) {
    const size = bytesOf(block) + 1;
    const page = pages.at(-1);
    // Buttons stay with the words that they are for.
    const next = blocks[index + 1];
    const buttons = next?.type === "actions" && block.type !== "actions" ? [next] : [];
    const fits = size + (buttons[0] ? bytesOf(buttons[0]) + 1 : 0) <= room;
    if (page && page.length + buttons.length < BLOCKS_PER_PAGE && fits) page.push(block);
    else {
      pages.push([block]);
      room = BYTES_PER_PAGE;
    }
    room -= size;
  }
  return pages;
}
