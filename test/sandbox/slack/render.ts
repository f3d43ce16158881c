import { styleText } from "node:util";
import type { Surface } from "./block-kit.ts";
import type { Message } from "./message.ts";
import { paragraphsOf, shown } from "./text.ts";

export interface RenderOptions {
  width?: number;
  /** Default: when standard output is a terminal. */
  colour?: boolean;
  nameOf?: (id: string) => string;
}

const emoji: Record<string, string> = {
  white_check_mark: "✅",
  x: "❌",
  "+1": "👍",
  "-1": "👎",
  warning: "⚠️",
  hourglass_flowing_sand: "⏳",
  rotating_light: "🚨",
  checkered_flag: "🏁",
  inbox_tray: "📥",
  red_circle: "🔴",
  large_green_circle: "🟢",
  white_circle: "⚪",
  memo: "📝",
  raised_hand: "✋",
  hammer_and_wrench: "🛠️",
  pause_button: "⏸️",
  no_entry: "⛔",
  eyes: "👀",
  speech_balloon: "💬",
};

export function withEmoji(text: string): string {
  return text.replace(/:([\w+-]{1,40}):/g, (code, name: string) => emoji[name] ?? code);
}

function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

function wrap(line: string, width: number): string[] {
  return (
    line.match(new RegExp(`.{1,${width}}(?: |$)|.{${width}}`, "gu"))?.map((part) => part.trimEnd()) ?? [""]
  );
}

/** A message or view as a card for a terminal. */
export function render(
  surface: Surface & Partial<Pick<Message, "reactions">>,
  { width = 88, colour = process.stdout.isTTY, nameOf = String }: RenderOptions = {},
): string {
  const paint = (style: "bold" | "dim" | "cyan", text: string): string =>
    colour ? styleText(style, text) : text;
  const styles: Record<string, "bold" | "dim" | "cyan"> = { header: "bold", context: "dim", actions: "cyan" };
  const paragraphs = paragraphsOf(surface, (text) => {
    const seen = shown(text, nameOf);
    return text.type === "mrkdwn" ? seen.replace(/(?<!\w)\*([^*\n]+)\*(?!\w)/g, "$1") : seen;
  });
  const reactions = surface.reactions?.map(({ name, users }) => `:${name}: ${users.length}`).join("  ");
  if (reactions) paragraphs.push({ type: "reactions", text: reactions });
  const lines = paragraphs.flatMap(({ type, text }) => {
    if (type === "divider") return [paint("dim", "─".repeat(width - 2))];
    const style = styles[type];
    const wrapped = withEmoji(printable(text))
      .split("\n")
      .flatMap((line) => wrap(line, width - 2));
    return wrapped.map((line) => (style ? paint(style, line) : line));
  });
  return [
    paint("dim", "╭─"),
    ...lines.map((line) => `${paint("dim", "│")} ${line}`),
    paint("dim", "╰─"),
  ].join("\n");
}
