import { z } from "zod";
import type { Authors, Member } from "./authors.ts";
import type { DropReason } from "./findings.ts";

const text = z.string().nullish();
// Tools that rewrite an export turn timestamps into numbers.
const ts = z.union([z.string().regex(/^\d{9,10}(\.\d{1,9})?$/), z.number().min(1e8).lt(1e10)]);

const messageFields = z.object({
  ts,
  type: text,
  subtype: text,
  user: text,
  bot_id: text,
  text,
  thread_ts: ts.nullish(),
  reply_count: z.coerce.number().nullish(),
  latest_reply: text,
  reactions: z
    .array(
      z.object({
        name: z.string(),
        count: z.coerce.number().nullish(),
        users: z.array(z.string()).nullish(),
      }),
    )
    .nullish(),
});
export const messageSchema = z.compile(messageFields, { strict: true });
export type Message = z.infer<typeof messageSchema>;

export interface KeptMessage {
  message: Message;
  /** Its `ts` as a number. */
  at: number;
  text: string;
  author: Member;
}

const writtenByPeople = new Set(["thread_broadcast", "reply_broadcast", "file_share", "me_message"]);
const reasonsBySubtype = new Map<string, DropReason>([
  ["channel_join", "join"],
  ["group_join", "join"],
  ["channel_leave", "leave"],
  ["group_leave", "leave"],
]);

/** Keeps what a full member of the workspace wrote, and names the reason for everything else. */
export function filterMessage(
  record: unknown,
  authors: Pick<Authors, "standingOf">,
): KeptMessage | DropReason {
  const { data: message } = messageSchema.safeParse(record);
  if (!message) return "damaged";
  const { type, subtype, user, bot_id, text } = message;
  const author = user ? authors.standingOf(user) : undefined;
  if (type && type !== "message") return "system";
  if (subtype && !writtenByPeople.has(subtype) && subtype !== "bot_message") {
    return reasonsBySubtype.get(subtype) ?? "system";
  }
  if (author === "kiki") return "kiki";
  if (bot_id || subtype === "bot_message") return "bot";
  if (!user) return "system";
  // A workspace lists all of its own people, including those who left.
  if (!author) return "outsider";
  if (typeof author === "string") return author;
  if (!text?.trim()) return "empty";
  // Slack's editor leaves no-break spaces around pasted and formatted words.
  return { message, at: Number(message.ts), text: text.replaceAll("\u00a0", " "), author };
}

/** A timestamp as Slack writes it. */
export function slackTs(value: Message["ts"]): string {
  return typeof value === "string" ? value : value.toFixed(6);
}
