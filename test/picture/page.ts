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
import { withEmoji } from "../sandbox/slack/render.ts";
import { shown } from "../sandbox/slack/text.ts";

// Draws messages as HTML, in two columns that are each as wide as a phone.

const PHONE_WIDTH = 390;
const GAP = 12;
export const PAGE_WIDTH = 2 * PHONE_WIDTH + 3 * GAP;

const STYLE = `
  * { box-sizing: border-box; margin: 0 }
  body { display: flex; gap: ${GAP}px; padding: ${GAP}px; width: ${PAGE_WIDTH}px; background: #e8eaee;
    color: #1d1c1d; font: 15px/1.4 Lato, "Noto Color Emoji", sans-serif }
  main { display: flex; flex-direction: column; gap: 6px; width: ${PHONE_WIDTH}px }
  h2 { padding-left: 4px; color: #3b2f63; font-size: 15px }
  section { flex: auto; padding: 0 14px 12px; border-radius: 14px; background: white }
  article { position: relative; margin-top: 12px; padding-left: 42px }
  article::before { content: attr(data-initial); position: absolute; left: 0; width: 34px; border-radius: 8px;
    background: #4d8a7c; color: white; font: bold 18px/34px Lato, sans-serif; text-align: center }
  article[data-initial=K]::before { background: #5b4b9e }
  aside { float: right }
  p, div, blockquote { margin-top: 4px; white-space: pre-wrap }
  blockquote { padding-left: 10px; border-left: 4px solid #ddd }
  small { color: #616061; font-size: 13px }
  a { color: #1264a3 }
  nav { display: flex; flex-wrap: wrap; gap: 6px; margin-top: 8px }
  button { padding: 6px 8px; border: 1px solid #bbb; border-radius: 6px; background: white; color: inherit;
    font: bold 13px Lato, sans-serif }
  .primary { border-color: #007a5a; background: #007a5a; color: white }
  .danger { border-color: #e01e5a; background: #e01e5a; color: white }`;

type Panel = { caption: string; messages: Message[] };
type NameOf = (id: string) => string;

/** Its title becomes its height, which a screenshot must be told. */
export function pageOf(columns: Panel[][], nameOf: NameOf): string {
  const panelHtml = ({ caption, messages }: Panel): string =>
    `<h2>${caption}</h2><section>${messages.map((message) => messageHtml(message, nameOf)).join("")}</section>`;
  const body = columns.map((panels) => `<main>${panels.map(panelHtml).join("")}</main>`).join("");
  const measure = "<script>document.title = document.body.offsetHeight</script>";
  return `<!doctype html><meta charset="utf-8"><style>${STYLE}</style><body>${body}${measure}`;
}

function clock(seconds: string): string {
  return new Date(Number(seconds) * 1000).toISOString().slice(11, 16);
}

function messageHtml({ ts, user = "", text, blocks }: Message, nameOf: NameOf): string {
  const name = nameOf(user);
  const body = (blocks ?? [{ type: "section", text: { type: "mrkdwn", text } }])
    .map((block) => blockHtml(block, nameOf))
    .join("");
  return `<article data-initial="${name[0]}"><b>${name}</b> <small>${clock(ts)}</small>${withEmoji(body)}</article>`;
}

function blockHtml(block: Block, nameOf: NameOf): string {
  const texts = [block.text ?? [], block.elements?.filter(isText) ?? []]
    .flat()
    .map((text) => textHtml(text, nameOf))
    .join(" ");
  const quotes = richPartsIn(block).map(({ type, elements }) => {
    const tag = type === "rich_text_section" ? "p" : "blockquote";
    return `<${tag}>${escaped(elements.map(({ text, url }) => text ?? url).join(""))}</${tag}>`;
  });
  const buttons = controlsIn(block).map(buttonHtml).join("");
  return [
    block.accessory ? `<aside>${buttons}</aside>` : "",
    texts && `<div>${block.type === "context" ? `<small>${texts}</small>` : texts}</div>`,
    ...quotes,
    buttons && !block.accessory ? `<nav>${buttons}</nav>` : "",
  ].join("");
}

/** In mrkdwn, `&`, `<` and `>` are already escaped as in HTML. */
function textHtml({ type, text }: TextObject, nameOf: NameOf): string {
  if (type !== "mrkdwn") return escaped(text);
  return text
    .replace(/<[^<>]+>/g, (reference) => {
      const seconds = /^<!date\^(\d+)/.exec(reference)?.[1];
      return seconds
        ? `today ${clock(seconds)}`
        : `<a>${escaped(shown({ type, text: reference }, nameOf))}</a>`;
    })
    .replace(/\*([^*\n]+)\*/g, "<b>$1</b>")
    .replace(/^(?:>|&gt;) ?(.*)\n?/gm, "<blockquote>$1</blockquote>");
}

function buttonHtml(control: Control): string {
  return `<button class="${control.style ?? ""}">${escaped(labelOf(control))}</button>`;
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
