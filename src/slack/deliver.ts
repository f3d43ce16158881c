import { z } from "zod";
import {
  claimPost,
  type Doubt,
  findMessage,
  type MessageRow,
  markShown,
  updateDelivery,
} from "../../db/messages.ts";
import { elapsed, HOUR, later, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { SLACK_TIMEOUT } from "./api.ts";
import { context } from "./blocks.ts";
import { openDirectChannel } from "./channels.ts";
import { isSlackRefusal, SlackError } from "./error.ts";
import { metadataOf, type OwnMessage, ownMessages } from "./own-messages.ts";
import { mention } from "./text.ts";

/** A post whose reply was lost may still be on its way, so it is repeated only if a look this much later misses it. */
const SETTLE = 8 * SECOND;
/** An edit whose reply never came may yet land on top of a newer one, so that is repeated this much later. */
const EDIT_MAY_LAND = 15 * SECOND;
/** Allows for this machine's clock being ahead of Slack's. */
const CLOCK_SKEW = HOUR;

/** Takes one saved message a step toward being shown in Slack. The caller holds its lock. */
export async function deliver(ctx: CompanyContext, row: MessageRow): Promise<void> {
  if (row.ts && row.channelId) return update(ctx, row, row.channelId, row.ts);
  if (!row.threadOf) return post(ctx, row, await channelFor(ctx, row));
  const parent = await findMessage(ctx, row.threadOf);
  if (parent?.ts && parent.channelId) return post(ctx, row, parent.channelId, parent.ts);
  await updateDelivery(ctx, row.key, { dueAt: parent ? later(parent.dueAt ?? ctx.now(), SECOND) : null });
}

async function channelFor(ctx: CompanyContext, row: MessageRow): Promise<string> {
  if (row.userId) return row.channelId ?? openDirectChannel(ctx.slack.api, row.userId);
  // The configured channel may have changed since, but an attempt must be looked for where it went.
  return row.attemptedAt && row.channelId ? row.channelId : ctx.company.channelId;
}

async function post(
  ctx: CompanyContext,
  row: MessageRow,
  channelId: string,
  threadTs?: string,
): Promise<void> {
  // Replies are always looked for: the search at start, after a lost database, does not read threads.
  const found = row.attemptedAt || threadTs ? await lookFor(ctx, row, channelId, threadTs) : undefined;
  const now = ctx.now();
  if (found) return markShown(ctx, row.key, { channelId, ts: found.ts, contentHash: found.contentHash }, now);
  if (row.attemptedAt && elapsed(row.missedAt ?? now, now) < SETTLE) {
    // If no failure was saved, the sender died while it waited, and its time-out had yet to run.
    const missedAt = row.missedAt ?? later(now, SLACK_TIMEOUT);
    return updateDelivery(ctx, row.key, { missedAt, dueAt: later(missedAt, SETTLE) });
  }
  if (!(await claimPost(ctx, row, channelId, now))) return;
  try {
    const args = {
      ...bodyOf(row),
      channel: channelId,
      thread_ts: threadTs,
      unfurl_links: false,
      unfurl_media: false,
    };
    const { ts } = await ctx.slack.api.call("chat.postMessage", args, z.object({ ts: z.string() }));
    await markShown(ctx, row.key, { channelId, ts, contentHash: row.contentHash }, ctx.now());
  } catch (error) {
    await updateDelivery(ctx, row.key, { missedAt: ctx.now() });
    await forgetIfAbsent(ctx, row, error);
    throw error;
  }
}

async function lookFor(
  ctx: CompanyContext,
  row: MessageRow,
  channel: string,
  threadTs?: string,
): Promise<OwnMessage | undefined> {
  const oldest = threadTs ? undefined : (later(row.createdAt, -CLOCK_SKEW).getTime() / SECOND).toFixed(6);
  for await (const message of ownMessages(ctx, { channel, threadTs, oldest })) {
    if (message.key === row.key) return message;
  }
  return undefined;
}

async function update(ctx: CompanyContext, row: MessageRow, channelId: string, ts: string): Promise<void> {
  const now = ctx.now();
  const doubt = doubtSince(row.attemptedAt ? now : row.missedAt, now);
  await updateDelivery(ctx, row.key, { attemptedAt: now, missedAt: doubt?.missedAt ?? null });
  try {
    // Without `blocks`, Slack would keep the old ones.
    await ctx.slack.api.call(
      "chat.update",
      { blocks: [], ...bodyOf(row), channel: channelId, ts },
      z.unknown(),
    );
    await markShown(ctx, row.key, { channelId, ts, contentHash: row.contentHash }, ctx.now(), doubt);
  } catch (error) {
    await forgetIfAbsent(ctx, row, error);
    if (!isSlackRefusal(error, "message_not_found")) throw error;
    // Someone deleted it, and it has something new to say.
    await updateDelivery(ctx, row.key, { ts: null, missedAt: null });
  }
}

function doubtSince(missedAt: Date | null, now: Date): Doubt | undefined {
  const isOpen = missedAt && elapsed(missedAt, now) < EDIT_MAY_LAND;
  return isOpen ? { missedAt, repeatAt: later(missedAt, EDIT_MAY_LAND) } : undefined;
}

/** An attempt that is known not to have arrived needs no second thought. */
async function forgetIfAbsent(ctx: CompanyContext, { key }: MessageRow, error: unknown): Promise<void> {
  if (error instanceof SlackError && error.outcome !== "unknown")
    await updateDelivery(ctx, key, { attemptedAt: null });
}

function bodyOf(row: MessageRow): Record<string, unknown> {
  const { text, blocks } = row.content;
  const body = { text, ...(blocks && { blocks }), metadata: metadataOf(row) };
  if (!row.standsInFor) return body;
  const preface = `Kiki could not send this to ${mention(row.standsInFor)} as a DM.`;
  return { ...body, text: `${preface} ${text}`, ...(blocks && { blocks: [context(preface), ...blocks] }) };
}
