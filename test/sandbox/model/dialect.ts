import type { Json } from "../paperclip/request.ts";

/** The ways in which a provider turns a request down. */
export type Refusal =
  | "no-key"
  | "refused-key"
  | "expired-login"
  | "usage-limit"
  | "rate-limit"
  | "no-credit"
  | "overload"
  | "too-long"
  | "unknown-model";

/** One turn of the model. With a command, the program runs it in its shell and asks again. */
export type Turn = { thought?: string; words: string; command?: string };

export type Question = {
  /** All that the program sent, as text: its system prompt and the whole conversation. */
  all: string;
  /** What is new since the model last spoke. */
  news: string;
  /** A program also asks for titles and summaries, and offers no tools then. */
  kind: "prompt" | "command-result" | "aside";
};

/** A server-sent event. It is named after its `type`, if it has one. */
export type Event = { type?: string; [field: string]: unknown };

export type Reply = { events: Event[] } | { status: number; headers?: Record<string, string>; body: unknown };

/** One provider's API. */
export type Dialect = {
  route: RegExp;
  read(body: Json): Question;
  speak(turn: Turn, body: Json): Reply;
  refuse(refusal: Refusal, resetsAt: Date, body: Json): Reply;
};

/** Every string in a value, a line each. */
export function textIn(value: unknown): string {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(textIn).join("\n") : "";
}

/** Models stream a few words at a time, and some programs log each piece on its own line. */
export function fragments(text: string): string[] {
  return text.match(/.{1,24}/gs) ?? [];
}

export function secondsUntil(time: Date): number {
  return Math.ceil((time.getTime() - Date.now()) / 1000);
}

export function epochSeconds(time: Date): number {
  return Math.floor(time.getTime() / 1000);
}
