import pRetry from "p-retry";
import { adoptMessage, type NewMessage, newestDeliveredTs } from "../../db/messages.ts";
import { SECOND, timeOfTs } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { channelsOf } from "../projects/sight.ts";
import { openDirectChannel } from "./channels.ts";
import { CHANNEL_REFUSALS } from "./deliver.ts";
import { isSlackRefusal, SlackError } from "./error.ts";
import { ownMessages } from "./own-messages.ts";

/** Lanes deliver side by side, so a backup can lack a message slightly older than its newest. */
const OVERLAP_SECONDS = 600;

/** Each place gets tries of its own. If one failure began the search anew, a large team's would never end. */
function withRetries<T>(read: () => Promise<T>): Promise<T> {
  return pRetry(read, {
    retries: 3,
    minTimeout: SECOND / 4,
    shouldRetry: ({ error }) => !isSlackRefusal(error),
  });
}

/**
 * Learns of messages that Kiki posted but the database does not know, as after a restore or on an
 * empty database, so that none is posted twice. Runs before anything else does.
 */
export async function adoptMessages(ctx: CompanyContext): Promise<void> {
  const oldest = await searchFrom(ctx);
  const found: NewMessage[] = [];
  for (const channelId of channelsOf(ctx)) {
    const posted = await withRetries(() => postedIn(ctx, channelId, oldest)).catch((error) => {
      // The leads are told of that, and all else goes on.
      if (isSlackRefusal(error, ...CHANNEL_REFUSALS)) return [];
      throw error;
    });
    found.push(...posted);
  }
  for (const userId of new Set([...(await ctx.roster.leads()), ...(await ctx.roster.approvers())]))
    found.push(...(await sentTo(ctx, userId, oldest)));
  ctx.memory.mayLackDms = (await adopt(ctx, found)) > 0;
}

/** The same for the DM of one person who is no lead or approver. Returns how many messages were unknown. */
export async function adoptDmsOf(ctx: CompanyContext, userId: string): Promise<number> {
  return adopt(ctx, await sentTo(ctx, userId, await searchFrom(ctx, { userId })));
}

/** The same for a channel, once Kiki can read it again. */
export async function adoptChannel(ctx: CompanyContext, channelId = ctx.company.channelId): Promise<void> {
  await adopt(ctx, await postedIn(ctx, channelId, await searchFrom(ctx, { channelId })));
}

async function searchFrom(
  ctx: CompanyContext,
  place: { userId?: string; channelId?: string } = {},
): Promise<string | undefined> {
  const newest = await newestDeliveredTs(ctx, place);
  return newest && (Number(newest) - OVERLAP_SECONDS).toFixed(6);
}

async function sentTo(ctx: CompanyContext, userId: string, oldest?: string): Promise<NewMessage[]> {
  try {
    const channelId = await withRetries(() => openDirectChannel(ctx.slack.api, userId));
    return await withRetries(() => postedIn(ctx, channelId, oldest, userId));
  } catch (err) {
    if (!(err instanceof SlackError)) throw err;
    // A second DM is better than none.
    ctx.log.warn({ err, userId }, "Could not read a person's DM with Kiki, so they may get a message again");
    return [];
  }
}

async function adopt(ctx: CompanyContext, found: NewMessage[]): Promise<number> {
  // All or nothing: a part would move `newest` past the rest.
  const adopted = await inTransaction(ctx, async (tx) => {
    let count = 0;
    for (const message of found.sort((a, b) => Number(a.ts) - Number(b.ts))) {
      if (await adoptMessage(tx, message)) count++;
    }
    return count;
  });
  if (adopted > 0) ctx.log.info({ adopted }, "Found messages of Kiki's own that the database did not know");
  return adopted;
}

async function postedIn(
  ctx: CompanyContext,
  channelId: string,
  oldest?: string,
  userId?: string,
): Promise<NewMessage[]> {
  const found: NewMessage[] = [];
  for await (const { key, groupKey, ts, contentHash, text, blocks, payload } of ownMessages(ctx, {
    channel: channelId,
    oldest,
  })) {
    const createdAt = timeOfTs(ts);
    found.push({
      key,
      groupKey,
      userId,
      channelId,
      ts,
      contentHash,
      content: { text, blocks, payload },
      createdAt,
    });
  }
  return found;
}
