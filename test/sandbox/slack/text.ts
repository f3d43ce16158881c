import {
  type Block,
  controlsIn,
  isText,
  labelOf,
  type RichPart,
  richPartsIn,
  type Surface,
  type TextObject,
} from "./block-kit.ts";

type Show = (text: TextObject) => string;

/** Slack reads no markup in rich text, and draws a bar beside a quote. */
function richText({ type, elements }: RichPart): TextObject {
  const text = elements.map(({ text, url }) => text ?? url).join("");
  return { type: "rich_text", text: type === "rich_text_section" ? text : text.replace(/^/gm, "> ") };
}

function textsIn(block: Block): TextObject[] {
  const texts = [
    block.label,
    block.text,
    ...(block.fields ?? []),
    ...(block.elements ?? []).filter(isText),
    ...richPartsIn(block).map(richText),
    block.hint,
  ];
  return texts.filter((text) => text !== undefined);
}

function fallback({ text = "" }: Surface): TextObject {
  return { type: "mrkdwn", text, verbatim: true };
}

/** One entry per block, with its controls as `[Label]`. The fallback text shows only where there are no blocks. */
export function paragraphsOf(surface: Surface, show: Show): { type: string; text: string }[] {
  if (!surface.blocks) return [{ type: "section", text: show(fallback(surface)) }];
  const title: Block[] = surface.title ? [{ type: "header", text: surface.title }] : [];
  return [...title, ...surface.blocks].map((block) => {
    const texts = textsIn(block)
      .map(show)
      .join(block.type === "context" ? "  " : "\n");
    const controls = controlsIn(block)
      .map((control) => `[${labelOf(control)}]`)
      .join(" ");
    return { type: block.type, text: [texts, controls].filter(Boolean).join("\n") };
  });
}

function joined(surface: Surface, show: Show): string {
  return paragraphsOf(surface, show)
    .map(({ text }) => text)
    .filter(Boolean)
    .join("\n");
}

/** The text of a message or view as the app sent it, with mrkdwn, `<@U…>` and `&lt;` intact. */
export function textOf(surface: Surface): string {
  return joined(surface, ({ text }) => text);
}

/** The text as a reader sees it: links as their labels, mentions as `@name`, and escapes undone. */
export function shownText(surface: Surface, nameOf: (id: string) => string = String): string {
  return joined(surface, (text) => shown(text, nameOf));
}

export function shown({ type, text }: TextObject, nameOf: (id: string) => string): string {
  if (type === "rich_text") return text;
  const resolved =
    type === "mrkdwn"
      ? text.replace(/<([^<>]+)>/g, (_all, inner: string) => shownReference(inner, nameOf))
      : text;
  return resolved.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

function shownReference(inner: string, nameOf: (id: string) => string): string {
  const [target = "", ...label] = inner.split("|");
  if (/^[@#]/.test(target)) return target[0] + nameOf(target.slice(1));
  return label.join("|") || target.replace(/^!/, "@");
}

/** Every live mention and link, fallback text included: `!channel`, `@U…`, `#C…` or a URL. */
export function referencesOf(surface: Surface): string[] {
  const texts = [fallback(surface), ...(surface.blocks ?? []).flatMap(textsIn)].filter(
    ({ type }) => type === "mrkdwn",
  );
  const found = texts.flatMap(({ text, verbatim }) => [
    ...[...text.matchAll(/<([^<>|]+)(?:\|[^<>]*)?>/g)].map((match) => match[1] ?? ""),
    // Without `verbatim`, Slack turns a bare @channel into a mention.
    ...(verbatim
      ? []
      : [...text.matchAll(/(?<!\w)@(channel|here|everyone)\b/g)].map((match) => `!${match[1]}`)),
  ]);
  const richLinks = (surface.blocks ?? [])
    .flatMap(richPartsIn)
    .flatMap(({ elements }) => elements.flatMap(({ url }) => url ?? []));
  return [...new Set([...found, ...richLinks])];
}
