import { z } from "zod";
import type { Slack } from "./client.ts";
import { fileSchema } from "./files.ts";
import { unescaped } from "./text.ts";

// What people and other apps have posted. It is read when it is needed, and never stored.

const text = z.string().optional().catch(undefined);

export const postedSchema = z.object({
  ts: z.string(),
  thread_ts: text,
  latest_reply: text,
  subtype: text,
  user: text,
  bot_id: text,
  username: text,
  edited: z.unknown().optional(),
  text: z.string().catch(""),
  files: z.array(fileSchema).catch([]),
  /** Where alerts and forwarded messages have their words. */
  attachments: z.array(z.object({ title: text, text, fallback: text })).catch([]),
  blocks: z.array(z.object({ text: z.object({ text }).optional().catch(undefined) })).catch([]),
  metadata: z
    .object({ event_payload: z.object({ kiki_key: text }) })
    .optional()
    .catch(undefined),
});

export type Posted = z.output<typeof postedSchema>;

export interface Thread {
  channelId: string;
  threadTs: string;
}

const pageSchema = z.object({ messages: z.array(postedSchema) });
const TYPED = [undefined, "file_share", "thread_broadcast", "me_message"];

/** Not a bot's, an edit, an unfurl, or Slack's word that someone has joined. */
export function isTyped({ subtype, user, bot_id }: Pick<Posted, "subtype" | "user" | "bot_id">): boolean {
  return TYPED.includes(subtype) && Boolean(user) && !bot_id && user !== "USLACKBOT";
}

export function isKikis(
  { self }: Slack,
  { user, bot_id }: { user?: string | null; bot_id?: string | null },
): boolean {
  return user === self.userId || bot_id === self.botId;
}

interface Range {
  oldest?: string;
  latest?: string;
}

const WHOLE = { inclusive: true, include_all_metadata: true, limit: 999 };

/** Oldest first, beginning with the parent whatever the range. */
export async function readThread(
  { api }: Slack,
  { channelId, threadTs }: Thread,
  range: Range = {},
): Promise<Posted[]> {
  const byTs = new Map<string, Posted>();
  const args = { ...WHOLE, ...range, channel: channelId, ts: threadTs };
  for await (const { messages } of api.pages("conversations.replies", args, pageSchema))
    for (const message of messages) byTs.set(message.ts, message);
  return [...byTs.values()];
}

/** Newest first, without replies. */
export async function* readChannel({ api }: Slack, channel: string, range: Range): AsyncGenerator<Posted[]> {
  for await (const page of api.pages("conversations.history", { ...WHOLE, ...range, channel }, pageSchema))
    yield page.messages;
}

/** All the words of a message, as mrkdwn. */
export function wordsOf({ text, bot_id, blocks, attachments }: Posted): string {
  const inBlocks = bot_id ? blocks.map((block) => block.text?.text) : [];
  const attached = attachments.flatMap((one) => [one.title, one.text ?? one.fallback]);
  return [...new Set([text, ...inBlocks, ...attached])].filter(Boolean).join("\n");
}

/** Each text as its reader saw it: with names for ids, and whole addresses. */
export async function asRead({ people }: Slack, texts: string[]): Promise<string[]> {
  const ids = texts.flatMap((one) => [...one.matchAll(/<@(\w+)[|>]/g)].map(([, id = ""]) => id));
  const names = new Map((await people.getAll(ids)).map(({ id, name }) => [id, name]));
  return texts.map((one) => plainWords(one, names));
}

export function plainWords(mrkdwn: string, names: ReadonlyMap<string, string> = new Map()): string {
  return unescaped(
    mrkdwn.replace(
      /<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>/g,
      (_, sign: string, target: string, label?: string) => {
        if (sign === "!") return label ?? `@${target}`;
        if (sign) return `${sign}${names.get(target) ?? (label || target)}`;
        // Slack makes a link of a bare host or email address, with what was typed as its label.
        if (!label || [target, target.replace(/^\w+:(?:\/\/)?/, "")].includes(label)) return label ?? target;
        return `${label} (${target})`;
      },
    ),
  );
}
