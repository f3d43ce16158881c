import { z } from "zod";
import {
  claimPost,
  findMessage,
  groupWasDelivered,
  type MessageRow,
  markShown,
  moveToDm,
  updateDelivery,
} from "../../db/messages.ts";
import { errorText, type Outcome } from "../base/errors.ts";
import {
  type Backoff,
  failed,
  mayHaveArrived,
  nextTry,
  type PendingWrite,
  sending,
} from "../base/pending-write.ts";
import { elapsed, HOUR, later, MINUTE, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { channelsOf } from "../projects/sight.ts";
import { channelOf } from "./access.ts";
import { section, toContent } from "./blocks.ts";
import { openDirectChannel } from "./channels.ts";
import { isSlackRefusal, SlackError } from "./error.ts";
import { sendFitted } from "./fit.ts";
import { repost } from "./outbox.ts";
import { metadataOf, type OwnMessage, ownMessages, withIdentity } from "./own-messages.ts";
import { isMisplaced, screened } from "./screen.ts";

/** The trouble of a message that Slack shows, but without its metadata. */
export const METADATA_DROPPED = "metadata_dropped";
/** The trouble of an edit in an archived channel. It is not tried again until the channel is back. */
export const EDIT_IN_ARCHIVE = "is_inactive";
/** Refusals that are about a channel, whatever the message. */
export const CHANNEL_REFUSALS = [
  "not_in_channel",
  "is_archived",
  EDIT_IN_ARCHIVE,
  "channel_not_found",
  "restricted_action",
  "restricted_action_read_only_channel",
  "restricted_action_thread_only_channel",
];
const THREAD_REFUSALS = [...CHANNEL_REFUSALS, "thread_not_found", "cannot_reply_to_message"];
const PERSON_REFUSALS = ["user_disabled", "user_not_found", "user_not_visible", "cannot_dm_bot"];
/** Slack will never let this message be edited. */
const EDIT_REFUSALS = ["cant_update_message", "edit_window_closed"];
/** Each card that cannot be edited is posted anew at most so often. */
const REPOST_AFTER = HOUR;

const AFTER_REFUSAL: Backoff = { first: SECOND, longest: 5 * MINUTE };
const AFTER_FAULT: Backoff = { first: SECOND, longest: 15 * SECOND };
const LASTING_FAILURES = 4;
/** Allows for this machine's clock being ahead of Slack's. */
const CLOCK_SKEW = HOUR;

const sentSchema = z.object({
  ts: z.string(),
  response_metadata: z.object({ warnings: z.array(z.string()).optional() }).optional(),
});

/** Takes one saved message a step toward being shown in Slack, or plans the next try. The caller holds its lock. */
export async function deliver(ctx: CompanyContext, row: MessageRow): Promise<void> {
  try {
    if (await isMisplaced(ctx, row)) await move(ctx, row);
    else if (row.ts && row.channelId) await edit(ctx, row, row.channelId, row.ts);
    else if (row.threadOf) await reply(ctx, row, row.threadOf);
    else await post(ctx, row, await channelFor(ctx, row), row.threadTs ?? undefined);
  } catch (err) {
    if (goesToDm(row, err)) return moveToDm(ctx, row.key, ctx.now());
    ctx.log.warn({ err, key: row.key }, "A Slack message was not delivered");
    await planRetry(ctx, row.key, err);
  }
}

function goesToDm({ threadTs, userId }: MessageRow, error: unknown): boolean {
  return Boolean(threadTs && userId) && isSlackRefusal(error, ...THREAD_REFUSALS);
}

function writeOf({ failures, mayLandUntil }: MessageRow): PendingWrite {
  return { failures, mayLandUntil: mayLandUntil?.getTime() };
}

function landingTime({ mayLandUntil }: PendingWrite): Date | null {
  return mayLandUntil === undefined ? null : new Date(mayLandUntil);
}

function outcomeOf(error: unknown): Outcome {
  return error instanceof SlackError ? error.outcome : "unknown";
}

async function channelFor(ctx: CompanyContext, row: MessageRow): Promise<string> {
  if (row.onlyIn) return row.onlyIn;
  if (row.threadTs && row.channelId) return row.channelId;
  if (row.userId) return row.channelId ?? openDirectChannel(ctx.slack.api, row.userId);
  // The configured channel may have changed since, but an attempt must be looked for where it went.
  return row.mayLandUntil && row.channelId ? row.channelId : channelOf(ctx, row.about ?? undefined);
}

/** What stays behind has no buttons, and no metadata by which it could be taken for the card. */
async function move(
  ctx: CompanyContext,
  { key, channelId: channel, ts, threadTs }: MessageRow,
): Promise<void> {
  const text = threadTs
    ? "This is about a private project now, so it goes on in a DM."
    : "This card has moved to the channel that now looks after its project.";
  const left = {
    text,
    blocks: [section(text)],
    metadata: { event_type: "kiki_moved", event_payload: { moved: true } },
  };
  if (ts) {
    await ctx.slack.api.call("chat.update", { channel, ts, ...left }, z.unknown()).catch((error) => {
      if (!isSlackRefusal(error)) throw error;
    });
  }
  await (threadTs ? moveToDm(ctx, key, ctx.now()) : repost(ctx, key));
}

async function reply(ctx: CompanyContext, row: MessageRow, parentKey: string): Promise<void> {
  const parent = await findMessage(ctx, parentKey);
  if (!parent?.ts || !parent.channelId) {
    // It waits for its parent, and is given up with it.
    const from = parent?.dueAt && Math.max(parent.dueAt.getTime(), ctx.now().getTime());
    return updateDelivery(ctx, row.key, { dueAt: from ? new Date(from + SECOND) : null });
  }
  if (await isMisplaced(ctx, parent)) {
    await updateDelivery(ctx, parentKey, { dueAt: ctx.now() });
    return updateDelivery(ctx, row.key, { dueAt: later(ctx.now(), SECOND) });
  }
  try {
    await post(ctx, row, parent.channelId, parent.threadTs ?? parent.ts);
  } catch (error) {
    if (goesToDm(parent, error)) return moveToDm(ctx, parentKey, ctx.now());
    if (isSlackRefusal(error, "thread_not_found") && !parent.threadTs) return repost(ctx, parentKey);
    await updateDelivery(ctx, row.key, { channelId: parent.channelId });
    throw error;
  }
}

async function post(
  ctx: CompanyContext,
  row: MessageRow,
  channelId: string,
  threadTs?: string,
): Promise<void> {
  const write = writeOf(row);
  const lookedAt = ctx.now();
  // Replies are always looked for: the search at start, after a lost database, does not read threads.
  const found =
    mayHaveArrived(write) || threadTs
      ? await lookFor(ctx, row, channelId, threadTs).catch((error) => goOnUnsearched(row, error))
      : undefined;
  if (found) return markShown(ctx, row.key, { ...found, channelId }, ctx.now());
  const next = nextTry(write, lookedAt);
  if (next.kind === "wait") return updateDelivery(ctx, row.key, { dueAt: next.until });

  const mayLandUntil = landingTime(sending(write, ctx.slack.api.timeout, ctx.now()));
  if (!(await claimPost(ctx, row, { channelId, mayLandUntil }))) return;
  const place = { channel: channelId, thread_ts: threadTs, unfurl_links: false, unfurl_media: false };
  const sent = await send(ctx, row, "chat.postMessage", place).catch(async (error) => {
    await updateDelivery(ctx, row.key, {
      mayLandUntil: landingTime(failed(write, outcomeOf(error), ctx.now())),
    });
    throw error;
  });
  await markShown(ctx, row.key, { ...sent, channelId }, ctx.now());
}

/** A second DM is better than none. All else waits until it can be looked for. */
function goOnUnsearched({ userId, groupKey, failures }: MessageRow, error: unknown): undefined {
  const lasts = isSlackRefusal(error)
    ? !isSlackRefusal(error, "thread_not_found")
    : failures >= LASTING_FAILURES;
  if (!(userId || groupKey) || !lasts) throw error;
}

async function lookFor(
  ctx: CompanyContext,
  row: MessageRow,
  channel: string,
  threadTs?: string,
): Promise<OwnMessage | undefined> {
  const savedAt = Date.now() - elapsed(row.createdAt, ctx.now());
  const oldest = threadTs ? undefined : ((savedAt - CLOCK_SKEW) / SECOND).toFixed(6);
  for await (const message of ownMessages(ctx, { channel, threadTs, oldest })) {
    if (message.key === row.key) return message;
  }
  return undefined;
}

/** An edit is safe to repeat. But one that got no reply may land on top of a newer one, which is then sent again. */
async function edit(ctx: CompanyContext, row: MessageRow, channelId: string, ts: string): Promise<void> {
  const write = writeOf(row);
  const repeatAt = nextTry(write, ctx.now()).kind === "wait" ? row.mayLandUntil : null;
  const mayLandUntil = landingTime(sending(write, ctx.slack.api.timeout, ctx.now()));
  await updateDelivery(ctx, row.key, { mayLandUntil });
  try {
    const sent = await send(ctx, row, "chat.update", { channel: channelId, ts });
    await markShown(ctx, row.key, { ...sent, channelId, repeatAt }, ctx.now());
  } catch (error) {
    // Someone deleted it, and it has something new to say.
    if (isSlackRefusal(error, "message_not_found")) return repost(ctx, row.key);
    if (isSlackRefusal(error, ...EDIT_REFUSALS)) return replaceUneditable(ctx, row);
    const landsUntil = landingTime(failed(write, outcomeOf(error), ctx.now()));
    await updateDelivery(ctx, row.key, { mayLandUntil: landsUntil ?? repeatAt });
    throw error;
  }
}

/** A card must show what is true. A DM or a reply stays as it is: what needs a person anew is a new message anyway. */
async function replaceUneditable(ctx: CompanyContext, row: MessageRow): Promise<void> {
  const isCard = !row.userId && !row.threadOf && !row.threadTs;
  const dueAt = isCard ? later(row.createdAt, REPOST_AFTER) : null;
  if (dueAt && dueAt <= ctx.now()) return repost(ctx, row.key);
  await updateDelivery(ctx, row.key, { dueAt, mayLandUntil: null });
}

async function send(
  ctx: CompanyContext,
  row: MessageRow,
  method: string,
  place: { channel: string; ts?: string },
): Promise<{ ts: string; contentHash: string; trouble?: string }> {
  const { text, blocks = toContent(text).blocks ?? [], payload } = await screened(ctx, row, place.channel);
  const sendWith = (metadata: object): Promise<z.output<typeof sentSchema>> =>
    sendFitted({ text, blocks }, (body) =>
      ctx.slack.api.call(method, { ...place, ...withIdentity(body, row), metadata }, sentSchema),
    );
  const { contentHash } = row;
  try {
    const { ts, response_metadata } = await sendWith(metadataOf(row, payload));
    const wasDropped = response_metadata?.warnings?.some((warning) => warning.includes("metadata"));
    return { ts, contentHash, trouble: wasDropped ? METADATA_DROPPED : undefined };
  } catch (error) {
    if (!isSlackRefusal(error) || !error.reason.includes("metadata")) throw error;
    return {
      ts: (await sendWith(metadataOf({ ...row, contentHash: "" }))).ts,
      contentHash,
      trouble: METADATA_DROPPED,
    };
  }
}

/** Backs off, gives up what has no place any more, and marks a notice's DM that cannot be sent. */
async function planRetry(ctx: CompanyContext, key: string, error: unknown): Promise<void> {
  // Read anew: the message may have been revised or withdrawn while it was being tried.
  const row = await findMessage(ctx, key);
  if (!row) return;
  const now = ctx.now();
  const refused = isSlackRefusal(error);
  const { failures, retryAt = 0 } = failed(
    writeOf(row),
    outcomeOf(error),
    now,
    refused ? AFTER_REFUSAL : AFTER_FAULT,
  );

  const isFormerChannel =
    isSlackRefusal(error, ...CHANNEL_REFUSALS) && !channelsOf(ctx).includes(row.channelId ?? "");
  const hasNoPlace =
    isFormerChannel || isSlackRefusal(error, EDIT_IN_ARCHIVE, "thread_not_found", ...PERSON_REFUSALS);
  let isGivenUp = hasNoPlace && Boolean(row.ts || row.threadOf || row.threadTs || row.userId || row.onlyIn);
  let { isUndeliverable } = row;
  if (row.groupKey && row.userId && !row.ts) {
    isUndeliverable ||= refused || (failures >= LASTING_FAILURES && (await slackAnswers(ctx)));
    // What is on a list has other messages, in groups of its own.
    const isList = row.content.payload?.kind === "list";
    isGivenUp = refused && (isList || (await groupWasDelivered(ctx, row.groupKey)));
  }
  await updateDelivery(ctx, key, {
    failures,
    isUndeliverable,
    dueAt: isGivenUp ? null : new Date(retryAt),
    trouble: error instanceof SlackError ? error.reason : errorText(error),
    troubleSince: row.failures > 0 ? (row.troubleSince ?? now) : now,
    // An attempt in a former channel can no longer be looked for, and must not keep the message from the new one.
    ...(isFormerChannel && !row.userId && { mayLandUntil: null }),
  });
}

/** While all of Slack is down, nobody else could be reached either. */
function slackAnswers({ slack }: CompanyContext): Promise<boolean> {
  return slack.api.call("auth.test", {}, z.unknown()).then(
    () => true,
    () => false,
  );
}
