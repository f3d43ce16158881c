import { type Block, type Control, controlsIn } from "../sandbox/slack/block-kit.ts";
import { buttonsOf, type Message, shownText } from "../sandbox/slack/index.ts";

/** Some words of a message, and the buttons under them. */
export interface Item {
  /** Without the labels of the buttons. */
  words: string;
  controls: { block: Block; control: Control }[];
}

/** A card has buttons too, but asks nothing of anyone. */
export function isNoCard(message: Pick<Message, "blocks">): boolean {
  return !buttonsOf(message).some((label) => /^(Un)?follow$/i.test(label));
}

export function isUnderWay(message: Pick<Message, "blocks">): boolean {
  return /being tried|trying again/i.test(itemsOf(message)[0]?.words.split("\n")[0] ?? "");
}

/** Only what can be pressed in Slack counts as a button, and a link does not. */
export function itemsOf({ blocks = [] }: Pick<Message, "blocks">): Item[] {
  const items: Item[] = [];
  let words = "";
  for (const block of blocks) {
    const shown = block.type === "actions" ? "" : shownText({ blocks: [{ ...block, accessory: undefined }] });
    words = `${words}\n${shown}`.trim();
    const controls = controlsIn(block)
      .filter(({ url }) => !url)
      .map((control) => ({ block, control }));
    // A quote with its own Read all is still part of the message around it.
    if (controls.length === 0 || shownText({ blocks: [block] }).endsWith("[Read all]")) continue;
    items.push({ words, controls });
    words = "";
  }
  return items;
}
