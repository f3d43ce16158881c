import { z } from "zod";
import {
  type Block,
  bytesOf,
  type Content,
  context,
  fields,
  header,
  linkButton,
  MESSAGE_BYTES,
  option,
  plainSection,
  plainText,
  section,
} from "../../slack/blocks.ts";
import { buttonRow, Control } from "../../slack/controls.ts";
import { fitted } from "../../slack/fit.ts";
import { renderMarkdown } from "../../slack/markdown.ts";
import { dateTime, link, mention, quoted } from "../../slack/text.ts";

// Between them, these hold every kind of block and control that Kiki's messages have. The outbox cuts each
// message to one size, so a sample of that size is as large as its kind can get.

export interface Sample extends Content {
  name: string;
  blocks: Block[];
}

const NOTE = "This is a test by `kiki doctor --post`, which deletes it in a moment.";
export const AGENT_TEXT = `## A heading
Some **bold**, *italic*, ~~struck~~ and \`coded\` words, größer, 日本語, 🙂 and a [link](https://example.com/).

1. A list
   - with a level

\`\`\`
A block of code
\`\`\`
`;
export const ID = "00000000-0000-4000-8000-000000000000";
/** More than the metadata of a card with the longest title and reason, or of a notice with the most issues. */
const PAYLOAD = { text: "日本語 and more. ".repeat(130), number: 1, flag: true };

/** No company has this id, so a press on a sample changes nothing. */
const control = new Control("doctor_sample", "read", z.string());
const buttons = (...labels: string[]): ReturnType<typeof control.button>[] =>
  labels.map((label, index) => control.button(ID, label, ID, index === 0 ? "primary" : undefined));
const open = linkButton("Open in Paperclip", "https://example.com/");

const confirm = {
  title: plainText("Sure?", 100),
  text: plainText("It asks first.", 300),
  confirm: plainText("Yes", 30),
  deny: plainText("No", 30),
};
const asksFirst = { ...control.button(ID, "Cancel issue", ID, "danger"), confirm };

function withAgentText(before: Block[], after: Block[]): Block[] {
  const room = MESSAGE_BYTES - bytesOf([...before, ...after]);
  return [...before, ...renderMarkdown(AGENT_TEXT.repeat(100), room).blocks, ...after];
}

export function samplesFor(userId: string): Sample[] {
  const line = `${mention(userId)} · ${dateTime(new Date())} · ${link("https://example.com/", "ACM-1")}`;
  const options = Array.from({ length: 20 }, (_, index) => option(`Agent ${index}`, ID.slice(2) + index));
  const row = (index: number): Block => section(`Row ${index}`, control.button(ID, "Open", ""));
  const kinds: Record<string, Block[]> = {
    "a proposal's card": withAgentText(
      [header("A title ".repeat(20)), context(NOTE)],
      [
        section(":scissors: *This card shows only part of the text.*", control.button(ID, "Read all", ID)),
        control.selectRow(ID, "Assign to…", ID, options, ...buttons("Approve", "Reject…"), open),
      ],
    ),
    "a stall or a request": withAgentText(
      [section(`🔴 *Critical* · ${line}`), context(NOTE)],
      [
        buttonRow([asksFirst, ...buttons("Reply…", "Retry", "I'm on it", "Snooze…"), open], {
          noticeKey: `stall:${ID}`,
        }),
      ],
    ),
    "a list": [context(NOTE), ...Array.from({ length: 36 }, (_, index) => row(index))],
    "a rule's card or a digest": [
      context(NOTE),
      plainSection("A rule. ".repeat(400)),
      section(quoted("A quote. ".repeat(400))),
      fields({ Waiting: line, Done: "Some work. ".repeat(200) }),
      { type: "divider" },
      context("A remark. ".repeat(140)),
    ],
    "plain text": [],
  };
  const { text } = fitted({ text: `${NOTE} ${"日本語 and more. ".repeat(300)}` });
  return Object.entries(kinds).map(([name, blocks]) => ({ name, text, blocks, payload: PAYLOAD }));
}
