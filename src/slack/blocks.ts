import type * as types from "@slack/types";
import type { Payload } from "../../db/schema/messages.ts";
import { withoutControls } from "../base/text.ts";
import { fitMrkdwn, showable, showableLine } from "./text.ts";

export type Block = types.KnownBlock;

export interface Content {
  /** Mrkdwn for the notification, and the whole message where there are no blocks. */
  text: string;
  blocks?: Block[];
  /** Kept in the message's metadata, where it outlives the database. Any member can read it. */
  payload?: Payload;
}

export const SECTION_LIMIT = 3000;
/** Slack names no limit for all of a message's blocks, but is reported to refuse about 11,000 characters. */
export const MESSAGE_BYTES = 10_000;
export const OPEN_LINK = "open_link";

/** The size as JSON, which is what Slack's limits count. */
export function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

export function plainText(text: string, most: number): types.PlainTextElement {
  return { type: "plain_text", text: showableLine(text, most) || "…", emoji: false };
}

function mrkdwn(text: string, most: number): types.MrkdwnElement {
  return { type: "mrkdwn", text: fitMrkdwn(withoutControls(text), most) || "…", verbatim: true };
}

/** Takes outside text as it is. */
export function header(text: string): types.HeaderBlock {
  return { type: "header", text: plainText(text, 150) };
}

/** Takes outside text as it is, and shows its characters with no formatting. */
export function plainSection(text: string, most = SECTION_LIMIT): types.SectionBlock {
  return {
    type: "section",
    text: { type: "plain_text", text: showable(text.trim(), most).trim() || "…", emoji: false },
  };
}

/** Takes mrkdwn, as do the builders below: escape outside text first. */
export function section(text: string, accessory?: types.SectionBlockAccessory): types.SectionBlock {
  return { type: "section", text: mrkdwn(text, SECTION_LIMIT), ...(accessory && { accessory }) };
}

/** As few sections as hold these lines. */
export function sections(lines: readonly string[]): types.SectionBlock[] {
  const texts: string[] = [];
  for (const line of lines) {
    const last = texts.at(-1);
    if (last !== undefined && last.length + line.length < SECTION_LIMIT)
      texts[texts.length - 1] = `${last}\n${line}`;
    else texts.push(line);
  }
  return texts.map((text) => section(text));
}

export function fields(labelled: Record<string, string>): types.SectionBlock {
  return {
    type: "section",
    fields: Object.entries(labelled).map(([label, value]) => mrkdwn(`*${label}*\n${value}`, 2000)),
  };
}

export function context(text: string): types.ContextBlock {
  return { type: "context", elements: [mrkdwn(text, 2000)] };
}

/** Slack wants the action ids of a row to differ, so a repeat gets a number. */
export function actions(...elements: types.ActionsBlockElement[]): types.ActionsBlock {
  const ids = elements.map((element) => ("action_id" in element ? element.action_id : undefined));
  const numbered = elements.map((element, index) => {
    const id = ids[index];
    return id && ids.indexOf(id) < index ? { ...element, action_id: `${id}#${index}` } : element;
  });
  return { type: "actions", elements: numbered };
}

export function linkButton(label: string, url: string): types.Button {
  return { type: "button", action_id: OPEN_LINK, text: plainText(label, 75), url };
}

/** Takes its label as it is. */
export function option(label: string, value: string): types.PlainTextOption {
  return { text: plainText(label, 75), value };
}

/** A field of a form, whose answer comes back under `name`. */
export function input(
  name: string,
  label: string,
  element: types.InputBlockElement,
  { optional = false, hint }: { optional?: boolean; hint?: string } = {},
): types.InputBlock {
  return {
    type: "input",
    block_id: name,
    label: plainText(label, 2000),
    element: { ...element, action_id: name },
    optional,
    ...(hint && { hint: plainText(hint, 2000) }),
  };
}

export function textArea(most: number): types.PlainTextInput {
  return { type: "plain_text_input", multiline: true, max_length: most };
}

/** "Page 2 of 3", with buttons to its neighbours. A single page needs neither. */
export function pageControls(
  page: number,
  pages: number,
  turn: (label: string, to: number) => types.Button,
): Block[] {
  if (pages <= 1) return [];
  const buttons = [
    ...(page > 1 ? [turn("Previous", page - 1)] : []),
    ...(page < pages ? [turn("Next", page + 1)] : []),
  ];
  return [context(`Page ${page} of ${pages}`), actions(...buttons)];
}

export function toContent(reply: string | Content): Content {
  return typeof reply === "string"
    ? { text: fitMrkdwn(reply, SECTION_LIMIT), blocks: sections(reply.split("\n")) }
    : reply;
}
