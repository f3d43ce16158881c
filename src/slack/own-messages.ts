import { z } from "zod";
import type { MessageRow } from "../../db/messages.ts";
import type { Payload } from "../../db/schema/messages.ts";
import type { CompanyContext } from "../context.ts";
import { BLOCK_ID_LIMIT } from "./controls.ts";
import { isSlackRefusal } from "./error.ts";
import type { Body } from "./fit.ts";
import { isKikis } from "./threads.ts";

const EVENT_TYPE = "kiki_message";

const metadataSchema = z.object({
  event_type: z.literal(EVENT_TYPE),
  event_payload: z
    .object({
      kiki_company: z.string(),
      kiki_key: z.string(),
      kiki_hash: z.string(),
      kiki_group: z.string().optional(),
    })
    .catchall(z.union([z.string(), z.number(), z.boolean()])),
});

export const reactionSchema = z.object({ name: z.string(), count: z.number(), users: z.array(z.string()) });

const pageSchema = z.object({
  messages: z.array(
    z.object({
      ts: z.string(),
      bot_id: z.string().nullish(),
      user: z.string().nullish(),
      text: z.string().default(""),
      blocks: z.array(z.unknown()).optional(),
      metadata: z.unknown().optional(),
      reactions: z.array(reactionSchema).default([]),
    }),
  ),
});

export interface OwnMessage {
  key: string;
  groupKey?: string;
  contentHash: string;
  ts: string;
  text: string;
  blocks?: unknown[];
  payload: Payload;
  /** `users` may be cut short; `count` is exact. */
  reactions: z.output<typeof reactionSchema>[];
}

/** What lets Kiki know a message again, even without its database. */
export function metadataOf(row: MessageRow, payload?: Payload): z.input<typeof metadataSchema> {
  const own = { kiki_company: row.companyId, kiki_key: row.key, kiki_hash: row.contentHash };
  const group = row.groupKey && { kiki_group: row.groupKey };
  return { event_type: EVENT_TYPE, event_payload: { ...payload, ...own, ...group } };
}

const blockIdSchema = z.object({ block_id: z.string() });

function blockIdOf(block: unknown): string {
  return blockIdSchema.safeParse(block).data?.block_id ?? "";
}

function identityPrefix(companyId: string): string {
  return `kiki ${companyId} `;
}

/** Slack may drop metadata, so the key also goes into the id of a block that no control needs. */
export function withIdentity(body: Body, { companyId, key, contentHash }: MessageRow): Body {
  // Slack asks for a new block id with each edit.
  const block_id = `${identityPrefix(companyId)}${key} ${contentHash}`;
  const free = body.blocks.findIndex((block) => !blockIdOf(block).startsWith("{"));
  if (block_id.length > BLOCK_ID_LIMIT) return body;
  const blocks = body.blocks.map((block, index) =>
    index === free ? { ...(block as object), block_id } : block,
  );
  return { ...body, blocks };
}

function identityOf(
  companyId: string,
  metadata: unknown,
  blocks: unknown[] = [],
): Pick<OwnMessage, "key" | "groupKey" | "contentHash" | "payload"> | undefined {
  const found = metadataSchema.safeParse(metadata).data?.event_payload;
  if (found) {
    const { kiki_company, kiki_key: key, kiki_hash: contentHash, kiki_group: groupKey, ...payload } = found;
    return kiki_company === companyId ? { key, groupKey, contentHash, payload } : undefined;
  }
  const prefix = identityPrefix(companyId);
  const blockId = blocks.map(blockIdOf).find((id) => id.startsWith(prefix));
  // No content has the empty hash, so the message is brought up to date at the next chance.
  return blockId
    ? { key: blockId.slice(prefix.length, blockId.lastIndexOf(" ")), contentHash: "", payload: {} }
    : undefined;
}

/** Kiki's messages for this company in a channel, newest first, or in one thread. Bounds are inclusive. */
export async function* ownMessages(
  { slack, company }: CompanyContext,
  where: { channel: string; threadTs?: string; oldest?: string; latest?: string },
): AsyncGenerator<OwnMessage> {
  const { threadTs, ...range } = where;
  const method = threadTs ? "conversations.replies" : "conversations.history";
  const args = { ...range, ts: threadTs, inclusive: true, include_all_metadata: true };
  for await (const page of slack.api.pages(method, args, pageSchema)) {
    for (const { bot_id, user, metadata, ...message } of page.messages) {
      // Any app can post the same metadata.
      if (!isKikis(slack, { user, bot_id })) continue;
      const identity = identityOf(company.id, metadata, message.blocks);
      if (identity) yield { ...message, ...identity };
    }
  }
}

/** A message's payload as Slack has it, which after a restore is later than the database's. */
export async function readPayloadInSlack(
  ctx: CompanyContext,
  message: MessageRow | undefined,
): Promise<Payload | undefined> {
  const { channelId: channel, ts } = message ?? {};
  if (!channel || !ts) return undefined;
  try {
    for await (const { key, payload } of ownMessages(ctx, { channel, oldest: ts, latest: ts }))
      if (key === message?.key) return payload;
  } catch (error) {
    // Kiki may have left that channel since.
    if (!isSlackRefusal(error)) throw error;
  }
  return undefined;
}
