import { HOUR } from "../../src/base/time.ts";
import {
  type Block,
  type Control,
  controlsIn,
  isText,
  labelOf,
  richPartsIn,
  type TextObject,
} from "../sandbox/slack/block-kit.ts";
import type { Message } from "../sandbox/slack/index.ts";
import { shown } from "../sandbox/slack/text.ts";

// Draws messages as HTML, in two columns that are each as wide as a phone.

const PHONE_WIDTH = 390;
const GAP = 12;
export const PAGE_WIDTH = 2 * PHONE_WIDTH + 3 * GAP;

const STYLE = `
  * { box-sizing: border-box; margin: 0 }
  body { display: flex; gap: ${GAP}px; padding: ${GAP}px; width: ${PAGE_WIDTH}px; background: #e8eaee;
    color: #1d1c1d; font: 15px/1.4 Lato, "Noto Color Emoji", sans-serif }
  main { width: ${PHONE_WIDTH}px; padding: 0 14px 16px; border-radius: 14px; background: white }
  article { position: relative; margin-top: 16px; padding-left: 42px }
  article::before { content: "K"; position: absolute; left: 0; width: 34px; border-radius: 8px;
    background: #5b4b9e; color: white; font: bold 18px/34px Lato, sans-serif; text-align: center }
  p, blockquote { margin-top: 4px; white-space: pre-wrap }
  blockquote { padding-left: 10px; border-left: 4px solid #ddd }
  small { color: #616061; font-size: 13px }
  a { color: #1264a3 }
  nav { display: flex; flex-wrap: wrap; gap: 6px; margin-top: 8px }
  button { padding: 6px 8px; border: 1px solid #bbb; border-radius: 6px; background: white; color: inherit;
    font: bold 13px Lato, sans-serif }
  .primary { border-color: #007a5a; background: #007a5a; color: white }
  .danger { border-color: #e01e5a; background: #e01e5a; color: white }`;

/** Its title becomes its height, which a screenshot must be told. */
export function pageOf(messages: Message[]): string {
  const half = Math.ceil(messages.length / 2);
  const columns = [messages.slice(0, half), messages.slice(half)].map(
    (column) => `<main>${column.map(messageHtml).join("")}</main>`,
  );
  const measure = "<script>document.title = document.body.offsetHeight</script>";
  return `<!doctype html><meta charset="utf-8"><style>${STYLE}</style><body>${columns.join("")}${measure}`;
}

const begun = Date.now();

/** Slack shows a time in its reader's zone. This reader lives where the script began between 6 and 7. */
function clock(seconds: string): string {
  const offset = (6 - new Date(begun).getUTCHours()) * HOUR;
  return new Date(Number(seconds) * 1000 + offset).toISOString().slice(11, 16);
}

function messageHtml({ ts, blocks = [] }: Message): string {
  return `<article><b>Kiki</b> <small>${clock(ts)}</small>${blocks.map(blockHtml).join("")}</article>`;
}

function blockHtml(block: Block): string {
  const texts = [block.text ?? [], block.elements?.filter(isText) ?? []].flat().map(textHtml).join(" ");
  const quotes = richPartsIn(block).map(({ type, elements }) => {
    const tag = type === "rich_text_section" ? "p" : "blockquote";
    return `<${tag}>${escaped(elements.map(({ text, url }) => text ?? url).join(""))}</${tag}>`;
  });
  const buttons = controlsIn(block).map(buttonHtml).join("");
  return [
    texts && `<p>${block.type === "context" ? `<small>${texts}</small>` : texts}</p>`,
    ...quotes,
    buttons && `<nav>${buttons}</nav>`,
  ].join("");
}

/** In mrkdwn, `&`, `<` and `>` are already escaped as in HTML. */
function textHtml({ type, text }: TextObject): string {
  if (type !== "mrkdwn") return escaped(text);
  return text
    .replace(/<[^<>]+>/g, (reference) => {
      const seconds = /^<!date\^(\d+)/.exec(reference)?.[1];
      return seconds
        ? `today ${clock(seconds)}`
        : `<a>${escaped(shown({ type, text: reference }, String))}</a>`;
    })
    .replace(/\*([^*\n]+)\*/g, "<b>$1</b>");
}

function buttonHtml(control: Control): string {
  return `<button class="${control.style ?? ""}">${escaped(labelOf(control))}</button>`;
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
