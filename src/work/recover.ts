import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { adoptMessage, messagesUnder } from "../../db/messages.ts";
import { findWorkIssue } from "../../db/work.ts";
import { DAY, later, SECOND, timeOfTs } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { resolveNotice, standingNotices } from "../notices/notices.ts";
import { type Conversation, joinedChannels, listDms, openDirectChannel } from "../slack/channels.ts";
import { isSlackRefusal } from "../slack/error.ts";
import { type OwnMessage, ownMessages } from "../slack/own-messages.ts";
import { cardStateIn } from "./card-state.ts";
import { recallCard } from "./cards.ts";
import { DOUBT_PREFIX } from "./doubt-notice.ts";
import { FOLLOW_PREFIX } from "./post-result.ts";

// After a lost database or a restore, finds the cards in Slack again. The search at start reads no thread.

const SEARCHED = "work.searched";
const CARD_PREFIX = "work:";
/** Of the message that begins a thread. An older card is found when someone presses it. */
const SEARCHED_BACK = 30 * DAY;
/** Slack names no more of those who wrote in a thread. */
const REPLIERS_NAMED = 5;

const rootsSchema = z.object({
  messages: z.array(
    z.object({
      ts: z.string(),
      user: z.string().nullish(),
      reply_users: z.array(z.string()).default([]),
    }),
  ),
});

/** Once for a database, and once for a start that found messages which the database lacked. */
export async function recoverCards(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  const { memory } = ctx;
  if (memory.searchedForCards) return;
  if (memory.mayLackDms || !(await readState(ctx, SEARCHED, z.boolean()))) {
    await writeState(ctx, SEARCHED, false);
    for (const { id, user } of await conversations(ctx)) {
      signal?.throwIfAborted();
      await searchChannel(ctx, id, user).catch((err) => {
        if (!isSlackRefusal(err)) throw err;
        ctx.log.warn({ err, channel: id }, "Could not look for cards in a channel");
      });
    }
    for (const message of await messagesUnder(ctx, CARD_PREFIX))
      await inTransaction(ctx, (tx) => recallCard(tx, message.key, message.content.payload));
    await endOrphanedNotices(ctx);
    await writeState(ctx, SEARCHED, true);
  }
  memory.searchedForCards = true;
}

async function conversations(ctx: CompanyContext): Promise<Conversation[]> {
  const { api } = ctx.slack;
  const all: Conversation[] = (await joinedChannels(api)).map(({ id }) => ({ id }));
  const dms = await listDms(ctx.slack);
  if (dms) return [...all, ...dms];
  const { leads, approvers } = await ctx.roster.lineup();
  for (const user of new Set([...leads, ...approvers]))
    all.push({ id: await openDirectChannel(api, user), user });
  return all;
}

async function searchChannel(ctx: CompanyContext, channel: string, dmOf?: string): Promise<void> {
  const { api, self } = ctx.slack;
  const oldest = (Number(later(new Date(), -SEARCHED_BACK)) / SECOND).toFixed(6);
  let hasOwn = false;
  for await (const page of api.pages("conversations.history", { channel, oldest }, rootsSchema)) {
    for (const { ts, user, reply_users: repliers } of page.messages) {
      hasOwn ||= user === self.userId;
      // Kiki replies under most of its own messages, and a card is there only if a person has written too.
      const people = repliers.filter((id) => id !== self.userId);
      const mayHoldCard = repliers.includes(self.userId) && (user !== self.userId || people.length > 0);
      if (mayHoldCard || repliers.length >= REPLIERS_NAMED) await adoptCardsOfThread(ctx, channel, ts);
    }
  }
  if (!hasOwn) return;
  for await (const message of ownMessages(ctx, { channel, oldest }))
    await adoptCard(ctx, message, { channel, dmOf });
}

export async function adoptCardsOfThread(
  ctx: CompanyContext,
  channel: string,
  threadTs: string,
): Promise<void> {
  for await (const message of ownMessages(ctx, { channel, threadTs }))
    if (message.ts !== threadTs) await adoptCard(ctx, message, { channel, threadTs });
}

async function adoptCard(
  ctx: CompanyContext,
  { key, ts, contentHash, text, blocks, payload }: OwnMessage,
  { channel: channelId, threadTs, dmOf }: { channel: string; threadTs?: string; dmOf?: string },
): Promise<void> {
  const state = key.startsWith(CARD_PREFIX) && cardStateIn(payload);
  if (!state && !key.startsWith(FOLLOW_PREFIX)) return;
  const userId = threadTs && state ? (state.dm_of ?? state.asked_by) : dmOf;
  const content = { text, blocks, payload };
  await inTransaction(ctx, async (tx) => {
    await adoptMessage(tx, {
      key,
      userId,
      channelId,
      threadTs,
      onlyIn: state || dmOf ? undefined : channelId,
      ts,
      contentHash,
      content,
      createdAt: timeOfTs(ts),
    });
    await recallCard(tx, key, payload);
  });
}

async function endOrphanedNotices(ctx: CompanyContext): Promise<void> {
  for (const { key, inherited } of await standingNotices(ctx, { prefix: DOUBT_PREFIX })) {
    const issueId = key.slice(DOUBT_PREFIX.length);
    if (
      inherited &&
      !(await findWorkIssue(ctx, issueId)) &&
      !(await messagesUnder(ctx, `card:${issueId}`))[0]
    )
      await resolveNotice(ctx, key, "Kiki has lost track of this issue. Paperclip shows where it stands.");
  }
}
