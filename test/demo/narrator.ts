import { styleText } from "node:util";
import { isCancel, select } from "@clack/prompts";

const isInteractive = process.stdin.isTTY && process.stdout.isTTY;

function styled(style: "bold" | "green" | "dim", text: string): string {
  return process.stdout.isTTY ? styleText(style, text) : text;
}

export function chapter(title: string): void {
  console.log(`\n${styled("bold", title)}`);
}

export function say(text: string): void {
  console.log(text);
}

export function quote(text: string): void {
  for (const line of text.split(/\r?\n/)) console.log(`  ${styled("dim", "│")} ${line}`);
}

export function progress(text: string): void {
  console.log(styled("dim", text));
}

/** For what was read back from Paperclip or Slack. */
export function seen(text: string): void {
  console.log(`${styled("green", "✓")} ${text}`);
}

/** Asks the person at the terminal, who plays the lead. With nobody there, it takes the first choice. */
export async function ask<Choice extends string>(
  message: string,
  choices: [Choice, ...Choice[]],
): Promise<Choice> {
  if (!isInteractive) {
    say(`> ${message} ${choices[0]}`);
    return choices[0];
  }
  const answer = await select<string>({ message, options: choices.map((value) => ({ value })) });
  if (isCancel(answer)) process.exit(130);
  return answer as Choice;
}
