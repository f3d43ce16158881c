import type * as types from "@slack/types";
import { type Block, context, MESSAGE_BYTES, pageControls, plainText, section } from "./blocks.ts";
import { type Control, type Press, restamped } from "./controls.ts";
import { markdownPages } from "./markdown.ts";
import { explainFailure } from "./private-reply.ts";

export interface LongText {
  /** Slack shows 24 characters of it. */
  title: string;
  markdown: string;
  /** Mrkdwn in Kiki's own words, above each page. */
  intro?: string;
}

/** Shows an agent's text in a modal with pages. Its buttons press `control` again, so each page is loaded anew. */
export async function readAll<Value>(
  press: Press<Value>,
  control: Control<Value>,
  load: () => Promise<LongText>,
): Promise<undefined> {
  const { ctx, value, noticeKey: notice } = press;
  const modal = (title: string, blocks: Block[]): types.ModalView => ({
    type: "modal",
    title: plainText(title, 24),
    close: plainText("Close", 24),
    private_metadata: JSON.stringify({ company: ctx.company.id }),
    blocks,
  });
  const turn = (label: string, page: number): types.Button => {
    const button = control.button(ctx.company.id, label, value);
    return { ...button, value: restamped(button.value ?? "", { page, notice }) };
  };
  const replace = await press.openForm(modal("Read all", [section("Loading…")]));
  const view = await load().then(
    (reading) => modal(reading.title, pageBlocks(reading, press.page ?? 1, turn)),
    (error) => modal("Read all", [section(explainFailure(ctx.log, error))]),
  );
  await replace(view);
}

function pageBlocks(
  { markdown, intro }: LongText,
  wanted: number,
  turn: (label: string, page: number) => types.Button,
): Block[] {
  const { pages, isCut } = markdownPages(markdown, MESSAGE_BYTES);
  const page = Math.min(wanted, pages.length);
  return [
    ...(intro ? [section(intro)] : []),
    pages[page - 1] ?? section("There is no text."),
    ...(isCut ? [context("✂️ This text is too long for Slack. Its end is only in Paperclip.")] : []),
    ...pageControls(page, pages.length, turn),
  ];
}
