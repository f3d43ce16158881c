import { z } from "zod";
import { withoutControls } from "../base/text.ts";
import { bytesOf, type Content, context, MESSAGE_BYTES } from "./blocks.ts";
import { withFreshSelects } from "./controls.ts";
import { isSlackRefusal } from "./error.ts";
import { escaped, fitMrkdwn } from "./text.ts";

/** A message's words as Slack takes them. An edit must name `blocks`, or Slack keeps the old ones. */
export interface Body {
  text: string;
  blocks: unknown[];
}

type Words = Pick<Content, "text"> & { blocks?: unknown[] };

/** Slack stores an emoji as its `:name:`, of which none is longer than this. */
const EMOJI_BYTES = 56;
const EMOJI = /\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{Regional_Indicator}|\u20e3/u;
/** The limit of `chat.update`. A post may be longer, but could then not be edited. */
const TEXT_BYTES = 4000;
const MOST_BLOCKS = 50;
const CUT_NOTE = context("✂️ Some of this message was too long for Slack, and is left out.");
const PLAIN_NOTE = "_Slack refused this message's layout, so it has no buttons and may be cut short._";
const CONTENT_REFUSALS = ["msg_blocks_too_long", "msg_too_long", "invalid_blocks", "invalid_blocks_format"];

/** Sends a message within Slack's limits, and as plain text if Slack still refuses what it holds. */
export async function sendFitted<Result>(
  words: Words,
  send: (body: Body) => Promise<Result>,
): Promise<Result> {
  try {
    return await send(fitted(words));
  } catch (error) {
    if (!isSlackRefusal(error, ...CONTENT_REFUSALS)) throw error;
    return send(asPlainText(words));
  }
}

export function fitted({ text, blocks = [] }: Words): Body {
  return { text: fitText(withoutControls(text), TEXT_BYTES), blocks: fitBlocks(withFreshSelects(blocks)) };
}

export function fitBytes(mrkdwn: string, most: number): string {
  if (Buffer.byteLength(mrkdwn) <= most) return mrkdwn;
  const { read } = new TextEncoder().encodeInto(mrkdwn, new Uint8Array(most - Buffer.byteLength("…")));
  return fitMrkdwn(mrkdwn, read);
}

/** By the bytes that Slack stores. */
function fitText(mrkdwn: string, most: number): string {
  let room = most - Buffer.byteLength("…");
  let length = 0;
  for (const character of mrkdwn) {
    room -= EMOJI.test(character) ? EMOJI_BYTES : Buffer.byteLength(character);
    if (room < 0) return fitMrkdwn(mrkdwn, length);
    length += character.length;
  }
  return mrkdwn;
}

/** Rows of buttons get their room first. The other blocks stay as far as they fit, from the top. */
function fitBlocks(blocks: unknown[]): unknown[] {
  if (blocks.length <= MOST_BLOCKS && bytesOf(blocks) <= MESSAGE_BYTES) return blocks;
  const kept = new Set<number>();
  let room = MESSAGE_BYTES - bytesOf([CUT_NOTE]);
  for (const wanted of [true, false]) {
    for (const [index, block] of blocks.entries()) {
      if ((nodeOf(block).type === "actions") !== wanted) continue;
      const size = bytesOf(block) + 1;
      if (size > room || kept.size === MOST_BLOCKS - 1) continue;
      kept.add(index);
      room -= size;
    }
  }
  const firstCut = blocks.findIndex((_, index) => !kept.has(index));
  return blocks.flatMap((block, index) => (index === firstCut ? [CUT_NOTE] : kept.has(index) ? [block] : []));
}

function asPlainText({ text, blocks = [] }: Words): Body {
  const words = blocks.map(wordsOf).filter(Boolean).join("\n") || text;
  return { text: `${fitText(words, TEXT_BYTES - PLAIN_NOTE.length - 1)}\n${PLAIN_NOTE}`, blocks: [] };
}

const nodeSchema = z.object({
  type: z.string(),
  text: z.unknown().optional(),
  url: z.string().optional(),
  fields: z.array(z.unknown()).default([]),
  elements: z.array(z.unknown()).default([]),
});

function nodeOf(value: unknown): z.output<typeof nodeSchema> {
  return nodeSchema.safeParse(value).data ?? { type: "", fields: [], elements: [] };
}

/** The text of a block or of a part of one, as mrkdwn. */
function wordsOf(value: unknown): string {
  const { type, text, url, fields, elements } = nodeOf(value);
  if (type === "" || type === "actions") return "";
  if (typeof text === "string") return type === "mrkdwn" ? text : escaped(text, TEXT_BYTES);
  if (url) return escaped(url);
  const parts = [text, ...fields, ...elements].map(wordsOf).filter(Boolean);
  return type.startsWith("rich_text_") ? parts.join("").replace(/^/gm, "> ") : parts.join("\n");
}
