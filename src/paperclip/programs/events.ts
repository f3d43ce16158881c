import { z } from "zod";
import { withoutSecrets } from "../../base/secrets.ts";
import { oneLine } from "../../base/text.ts";
import { textIfReadable } from "../fields.ts";
import { acpCategoryIn } from "./faults.ts";

// The JSON that each program prints, one event to a line, and what a person would want to read of it.

export type Piece =
  /** The agent's words, whole or as a fragment that joins those around it. */
  | { kind: "words" | "fragment"; text: string }
  | { kind: "tool"; text: string }
  /** Work without words, such as a thought or a tool's result. */
  | { kind: "work" }
  /** The program or Paperclip talking about itself. It goes on while no work is done. */
  | { kind: "status"; text?: string };

export type EventShape = z.ZodType<Piece[]>;

const WORK: Piece[] = [{ kind: "work" }];
const says = (text: string | null | undefined): Piece[] => (text ? [{ kind: "words", text }] : WORK);
const fragment = (text: string): Piece[] => [{ kind: "fragment", text }];
const uses = (tool: string | null | undefined): Piece[] =>
  // Secrets go first, since half of one is not known for what it is.
  tool ? [{ kind: "tool", text: `(uses ${oneLine(withoutSecrets(tool), 100)})` }] : WORK;
const status = (text?: string | null): Piece[] => [{ kind: "status", text: text ?? undefined }];

function event<Fields extends z.ZodRawShape>(
  type: RegExp,
  fields: Fields,
  read: (event: z.output<z.ZodObject<Fields>>) => Piece[],
): EventShape {
  return z
    .looseObject({ type: z.string().regex(type) })
    .pipe(z.any())
    .pipe(z.object(fields))
    .transform(read);
}

const text = z.string();
const content = z
  .array(z.object({ text: textIfReadable, name: textIfReadable }))
  .transform((parts) => parts.flatMap(({ text, name }) => (text ? says(text) : uses(name))));

export const ACP_EVENTS = [
  event(/^acpx\.text_delta$/, { text, channel: textIfReadable }, ({ text, channel }) =>
    channel === "thought" ? WORK : fragment(text),
  ),
  event(/^acpx\.tool_call$/, { name: text, status: textIfReadable }, ({ name, status }) =>
    // A call is printed again when it ends. Claude's first has only a placeholder for the command.
    name === "Terminal" || status === "completed" || status === "failed" ? WORK : uses(name),
  ),
  event(/^acpx\.error$/, { message: text }, ({ message }) => status(acpCategoryIn(message) ? null : message)),
  event(/^acpx\./, {}, () => status()),
];

export const CLAUDE_EVENTS = [
  event(/^assistant$/, { message: z.object({ content }) }, ({ message }) => message.content),
  event(/^result$/, { result: text }, ({ result }) => says(result)),
  event(/^system$/, { subtype: z.literal("api_retry"), error: text }, ({ error }) =>
    status(`(tries its provider again: ${error})`),
  ),
  event(/^(system|rate_limit_event)$/, {}, () => status()),
];

export const CODEX_EVENTS = [
  event(/^item\./, { item: z.object({ type: z.literal("agent_message"), text }) }, ({ item }) =>
    says(item.text),
  ),
  event(/^item\./, { item: z.object({ command: text }) }, ({ item }) => uses(item.command)),
  event(/^item\./, { item: z.object({ type: z.literal("error"), message: text }) }, ({ item }) =>
    status(item.message),
  ),
  event(/^error$/, { message: textIfReadable }, ({ message }) => status(message)),
];

export const CURSOR_CLOUD_EVENTS = [
  event(
    /^cursor_cloud\.message$/,
    { message: z.object({ type: z.literal("assistant"), message: z.object({ content }) }) },
    ({ message }) => message.message.content,
  ),
  event(/^cursor_cloud\.(status|init)$/, {}, () => status()),
];

export const GEMINI_EVENTS = [
  event(/^message$/, { role: z.literal("assistant"), content: text }, ({ content }) => fragment(content)),
  event(/^tool_use$/, { tool_name: text }, ({ tool_name }) => uses(tool_name)),
];

export const GROK_EVENTS = [event(/^text$/, { data: text }, ({ data }) => fragment(data))];

export const KIMI_EVENTS: EventShape[] = [
  z
    .object({
      type: z.undefined().optional(),
      role: z.literal("assistant"),
      content: textIfReadable,
      tool_calls: z.array(z.object({ function: z.object({ name: text }) })).catch([]),
    })
    .transform(({ content, tool_calls }) => [
      ...says(content),
      ...tool_calls.flatMap((call) => uses(call.function.name)),
    ]),
];

export const OPENCODE_EVENTS = [
  event(/^text$/, { part: z.object({ text }) }, ({ part }) => says(part.text)),
  event(/^tool_use$/, { part: z.object({ tool: text }) }, ({ part }) => uses(part.tool)),
];

/** pi prints each message as it grows, and again at the end of the message, the turn and the run. */
export const PI_EVENTS = [
  event(
    /^message_update$/,
    { assistantMessageEvent: z.object({ type: z.literal("text_delta"), delta: text }) },
    ({ assistantMessageEvent }) => fragment(assistantMessageEvent.delta),
  ),
  event(/^tool_execution_start$/, { toolName: text }, ({ toolName }) => uses(toolName)),
  event(/^auto_retry_/, { errorMessage: textIfReadable }, ({ errorMessage }) => status(errorMessage)),
];

/** Paperclip wraps a gateway's events, and `transcript.ts` unwraps them. */
export const GATEWAY_EVENTS = [
  event(/^(assistant|message\.delta)$/, { delta: text }, ({ delta }) => fragment(delta)),
  event(/^tool(\.started)?$/, { name: textIfReadable, tool: textIfReadable }, ({ name, tool }) =>
    uses(name ?? tool),
  ),
];
