import type * as types from "@slack/types";
import markdownIt, { type Token } from "markdown-it";
import { startWithoutSecrets, withoutSecrets } from "../base/secrets.ts";
import { withoutControls } from "../base/text.ts";
import { type Block, bytesOf } from "./blocks.ts";

// An agent's Markdown becomes rich text, in which Slack reads no markup: nothing in it can ping or forge
// a link. All of it stands behind a quote's bar, so that none of it passes for Kiki's words.

type Style = NonNullable<types.RichTextText["style"]>;

/** A run of text with one look. A link's text is its address. */
interface Span {
  text: string;
  look: Style | "link" | "preformatted";
}

const MOST_NESTING = 40;
// HTML and link definitions stay text, so that the reader sees all that an agent will read.
const parser = markdownIt({ html: false, linkify: true, maxNesting: MOST_NESTING }).disable([
  "reference",
  "image",
]);
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const STYLES: Record<string, keyof Style> = { strong: "bold", em: "italic", s: "strike" };
/** Longer text is cut, which bounds the time that rendering takes. */
const MOST_CHARACTERS = 200_000;
const SPAN_CHARACTERS = 2500;
const FRAME_BYTES = bytesOf([{ type: "rich_text", elements: [] }]);
const PART_BYTES = bytesOf({ type: "rich_text_preformatted", border: 1, elements: [] }) + 1;

/** As much of the text as fits in `mostBytes` of blocks. No text gives no block. */
export function renderMarkdown(markdown: string, mostBytes: number): { blocks: Block[]; isCut: boolean } {
  const { pages, isCut } = markdownPages(markdown, mostBytes, 1);
  return { blocks: pages, isCut };
}

/** The text in blocks of at most `pageBytes` each. */
export function markdownPages(
  markdown: string,
  pageBytes: number,
  mostPages = Number.POSITIVE_INFINITY,
): { pages: Block[]; isCut: boolean } {
  const text = withoutControls(startWithoutSecrets(markdown, MOST_CHARACTERS));
  const tokens = parser.parse(text, {});
  // The parser drops what is nested past its limit, so such a text is shown as it was written.
  const isTooDeep = tokens.some(({ level }) => level >= MOST_NESTING - 1);
  const rest: Span[] = isTooDeep ? [{ text, look: {} }] : spansOf(tokens).reverse();
  const pages: Block[] = [];
  while (rest.length > 0 && pages.length < mostPages) {
    const page = takePage(rest, pageBytes);
    if (page.length === 0) break;
    pages.push(richText(page));
  }
  return { pages, isCut: rest.length > 0 || markdown.length > MOST_CHARACTERS };
}

function spansOf(tokens: Token[]): Span[] {
  const spans: Span[] = [];
  let depth = 0;
  let lead = "";
  let breaks = 0;
  const add = (more: Span[]): void => {
    const afterCode = spans.length === 0 || spans.at(-1)?.look === "preformatted";
    const before = (afterCode ? "" : "\n".repeat(breaks)) + lead;
    if (more[0]?.look !== "preformatted") join(spans, { text: before, look: {} });
    for (const span of more) join(spans, span);
    [lead, breaks] = ["", 0];
  };
  for (const [index, token] of tokens.entries()) {
    const { type, content, info, markup } = token;
    const opener = tokens[index - 1]?.type;
    if (type.endsWith("_list_open")) depth += 1;
    else if (type.endsWith("_list_close")) depth -= 1;
    else if (type === "list_item_open") lead = `${"    ".repeat(depth - 1)}${info ? info + markup : "•"} `;
    else if (type === "blockquote_open") lead += "› ";
    else if (type === "td_open" || type === "th_open") lead = opener === "tr_open" ? "" : "  |  ";
    else if (type === "hr") add([{ text: "———", look: {} }]);
    else if (type === "inline") add(inlineSpans(token, opener === "heading_open" || opener === "th_open"));
    else if (type === "fence" || type === "code_block") {
      // One word after the fence names a language. Anything more would otherwise go unseen.
      const text = `${/\s/.test(info.trim()) ? `${info}\n` : ""}${content.trimEnd()}`;
      add([{ text: spans.at(-1)?.look === "preformatted" ? `\n\n${text}` : text, look: "preformatted" }]);
    }
    if (token.nesting <= 0 && type !== "inline" && !/^t[dh]_/.test(type)) {
      breaks = Math.max(breaks, token.level === 0 && type !== "heading_close" ? 2 : 1);
    }
  }
  return spans;
}

function inlineSpans({ children }: Token, isHeading: boolean): Span[] {
  const spans: Span[] = [];
  const open: (keyof Style)[] = isHeading ? ["bold"] : [];
  let link: { token: Token; labelAt: number } | undefined;
  for (const token of children ?? []) {
    const style = STYLES[token.tag];
    const look = Object.fromEntries(open.map((name) => [name, true]));
    if (style && token.nesting > 0) open.push(style);
    else if (style) open.pop();
    else if (token.type === "link_open") link = { token, labelAt: spans.length };
    else if (token.type === "link_close" && link)
      spans.push(...linkSpans(link.token, spans.splice(link.labelAt)));
    else if (token.type.endsWith("break")) spans.push({ text: "\n", look: {} });
    else
      spans.push({
        text: token.content,
        look: token.type === "code_inline" ? { ...look, code: true } : look,
      });
  }
  return spans;
}

/** A label is never the link: the address is shown after it, as the browser will read it. */
function linkSpans(token: Token, label: Span[]): Span[] {
  const href = String(token.attrGet("href") ?? "");
  const url = URL.canParse(href) ? new URL(href) : undefined;
  const isWeb = url && /^https?:$/.test(url.protocol) && !url.username && href.length < SPAN_CHARACTERS / 2;
  const address: Span = isWeb ? { text: url.href, look: "link" } : { text: href, look: { code: true } };
  if (token.info === "auto" || label.map(({ text }) => text).join("") === href)
    return isWeb ? [address] : label;
  const title = token.attrGet("title");
  return [...label, { text: " (", look: {} }, address, { text: title ? ` "${title}")` : ")", look: {} }];
}

/** Entities and escapes can spell a control character or a secret, so the decoded text is cleaned again. */
function join(spans: Span[], { text: decoded, look }: Span): void {
  const text = withoutSecrets(withoutControls(decoded));
  const last = spans.at(-1);
  if (text === "") return;
  if (look === "link")
    spans.push({ text, look: decoded === text && !text.includes("hidden%5D") ? look : {} });
  else if (last && JSON.stringify(last.look) === JSON.stringify(look)) last.text += text;
  else spans.push({ text, look });
}

/** Takes from the end of `rest`, which is in reverse order, and splits the span that does not fit. */
function takePage(rest: Span[], mostBytes: number): Span[] {
  const page: Span[] = [];
  let room = mostBytes - FRAME_BYTES;
  for (let span = rest.pop(); span; span = rest.pop()) {
    const previous = page.at(-1);
    if (!previous || isCode(previous) !== isCode(span)) room -= PART_BYTES;
    const text = fittingStart(span, room - 1);
    if (text) page.push({ ...span, text });
    room -= bytesOf(elementOf({ ...span, text })) + 1;
    if (text !== span.text) rest.push({ ...span, text: span.text.slice(text.length) });
    if (!text || (text !== span.text && text.length < SPAN_CHARACTERS / 2)) break;
  }
  return page;
}

/** The longest start that fits, ending between words where it can. A link is never split. */
function fittingStart(span: Span, room: number): string {
  let text = span.text.slice(0, SPAN_CHARACTERS);
  for (let size = bytesOf(elementOf({ ...span, text })); size > room; ) {
    if (text === "" || span.look === "link") return "";
    text = text.slice(0, Math.max(0, Math.min(text.length - 1, Math.floor((text.length * room) / size))));
    size = bytesOf(elementOf({ ...span, text }));
  }
  if (text === span.text) return text;
  const wordsEnd = Math.max(text.lastIndexOf(" "), text.lastIndexOf("\n")) + 1;
  return text.length - wordsEnd < 40 ? text.slice(0, wordsEnd) : text.replace(/[\ud800-\udbff]$/, "");
}

function isCode({ look }: Span): boolean {
  return look === "preformatted";
}

function elementOf({ text, look }: Span): types.RichTextText | types.RichTextLink {
  if (look === "link") return { type: "link", url: text };
  return {
    type: "text",
    text,
    ...(look !== "preformatted" && Object.keys(look).length > 0 && { style: look }),
  };
}

function richText(spans: Span[]): types.RichTextBlock {
  const parts: (types.RichTextQuote | types.RichTextPreformatted)[] = [];
  for (const [index, span] of spans.entries()) {
    const previous = spans[index - 1];
    if (previous && isCode(previous) === isCode(span)) parts.at(-1)?.elements.push(elementOf(span));
    else if (isCode(span))
      parts.push({ type: "rich_text_preformatted", border: 1, elements: [elementOf(span)] });
    else parts.push({ type: "rich_text_quote", elements: [elementOf(span)] });
  }
  return { type: "rich_text", elements: parts };
}
