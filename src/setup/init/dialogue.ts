import * as prompts from "@clack/prompts";
import { ServiceError, UserError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";

let output: NodeJS.WriteStream = process.stdout;

/** Leaves stdout to a result, so that it can be sent to a file. */
export function talkOnStderr(): void {
  output = process.stderr;
}

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && output.isTTY);
}

export interface Choice<T> {
  value: T;
  /** Outside text. */
  label: string;
  hint?: string;
}

function answered<T>(answer: T): Exclude<T, symbol> {
  if (prompts.isCancel(answer)) throw new UserError("Cancelled. Nothing was written.");
  return answer as Exclude<T, symbol>;
}

/** `instead` names what a script gives in place of an answer. */
function requireTerminal(instead: string): void {
  if (!canAsk()) throw new UserError(`There is no terminal to ask on. Give ${instead}.`);
}

export function begin(title: string): void {
  if (canAsk()) prompts.intro(title, { output });
}

export function end(text: string): void {
  if (canAsk()) prompts.outro(text, { output });
  else say(text);
}

export function say(text: string): void {
  if (canAsk()) prompts.log.info(text, { output });
  else output.write(`${text}\n`);
}

export function done(text: string): void {
  if (canAsk()) prompts.log.success(oneLine(text, 500), { output });
  else say(oneLine(text, 500));
}

export function warn(text: string): void {
  if (canAsk()) prompts.log.warn(oneLine(text, 500), { output });
  else console.error(oneLine(text, 500));
}

/** On a line of its own with no border, so that it can be clicked or copied whole. */
export function showLink(url: string): void {
  output.write(`\n${url}\n\n`);
}

export async function askSecret(message: string, instead: string): Promise<string> {
  requireTerminal(instead);
  return answered(
    await prompts.password({
      message,
      output,
      validate: (text) => (text?.trim() ? undefined : "Paste it here."),
    }),
  );
}

export async function askText(message: string, initialValue: string, instead: string): Promise<string> {
  requireTerminal(instead);
  return answered(await prompts.text({ message, output, initialValue }));
}

export async function confirm(message: string, instead: string): Promise<boolean> {
  requireTerminal(instead);
  return answered(await prompts.confirm({ message, output, initialValue: false }));
}

/** The library searches values too, so it gets only positions. */
function listed(
  choices: Choice<unknown>[],
): Pick<prompts.AutocompleteOptions<number>, "options" | "filter" | "maxItems"> {
  return {
    maxItems: 8,
    options: choices.map(({ label, hint }, value) => ({
      value,
      label: oneLine(label, 70),
      hint: hint && oneLine(hint, 50),
    })),
    filter: (search, { label, hint = "" }) => `${label} ${hint}`.toLowerCase().includes(search.toLowerCase()),
  };
}

export async function pick<T>(message: string, choices: Choice<T>[], instead: string): Promise<T> {
  requireTerminal(instead);
  for (;;) {
    // Enter on a search that matches nothing chooses nothing.
    const choice = choices[answered(await prompts.autocomplete({ message, output, ...listed(choices) }))];
    if (choice) return choice.value;
  }
}

export async function pickSeveral<T>(message: string, choices: Choice<T>[], instead: string): Promise<T[]> {
  requireTerminal(instead);
  const chosen = answered(
    await prompts.autocompleteMultiselect({ message, output, required: true, ...listed(choices) }),
  );
  return chosen.flatMap((index) => choices[index]?.value ?? []);
}

/** Tries what was `given`, then asks until an answer passes. A script gets the first failure. */
export async function untilAccepted<T>(
  given: string | undefined,
  ask: (last?: string) => Promise<string>,
  accept: (answer: string) => Promise<T>,
): Promise<T> {
  for (let answer = given ?? (await ask()); ; answer = await ask(answer)) {
    try {
      // People paste a value with its quotes, or a whole line of an .env file.
      return await accept(
        answer
          .trim()
          .replace(/^(?:export )?[A-Z_]+=/, "")
          .replace(/^(["'])(.*)\1$/, "$2"),
      );
    } catch (error) {
      if (!canAsk() || !(error instanceof UserError || error instanceof ServiceError)) throw error;
      warn(error.message.replace(/^\.env or the environment: /, ""));
    }
  }
}
