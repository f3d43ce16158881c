import { oneLine } from "../base/text.ts";

/**
 * Outside text for a comment or a document, as one code span. Paperclip finds mentions in the raw
 * text, even inside code, so `@` and `://` are broken with a zero-width space. Backslashes become
 * look-alikes, because Paperclip turns a literal \n into a line break.
 */
export function asLiteral(text: string, most = 200): string {
  const inert = oneLine(text, most)
    .replaceAll("`", "'")
    .replaceAll("\\", "⧵")
    .replaceAll("@", "@\u200b")
    .replaceAll("://", ":\u200b//");
  return `\`${inert || " "}\``;
}
