import { z } from "zod";
import {
  forgetOtherChannels,
  forgetThreads,
  type StoredThread,
  saveThread,
  signalSalt,
  storedThreads,
} from "../../../db/signals.ts";
import { inSlices, nextTurn } from "../../base/event-loop.ts";
import { DAY } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import type { Slack } from "../../slack/client.ts";
import { isSlackRefusal } from "../../slack/error.ts";
import type { User } from "../../slack/people.ts";
import { userPages } from "../../slack/workspace-members.ts";
import { Collector } from "../collector.ts";
import { Authors, messageSchema, slackTs } from "../filter.ts";
import { dropReasons, type Findings } from "../findings.ts";
import { observationSchema } from "../observation.ts";
import { Lexicon } from "../text/lexicon.ts";
import {
  disguise,
  historyPageSchema,
  type LiveChannel,
  listSignalChannels,
  windowStart,
} from "./channels.ts";

interface Run {
  context: SignalContext;
  collector: Collector;
  salt: string;
  signal?: AbortSignal;
}

async function liveAuthors(slack: Slack, salt: string, signal?: AbortSignal): Promise<Authors> {
  const users: User[] = [];
  for await (const page of userPages(slack)) {
    users.push(...page);
    signal?.throwIfAborted();
  }
  const { teamId, enterpriseId = teamId, userId } = slack.self;
  const home = { ids: new Set([teamId, enterpriseId]), kikiUserId: userId };
  return new Authors(users, home, (id) => disguise(salt, id));
}

/** The whole window is listed on every run: only a thread's first message shows that it has a new reply. */
async function readPosts({ context, collector, signal }: Run, channel: LiveChannel): Promise<Thread[]> {
  const threads = new Map<string, Thread>();
  const args = { channel: channel.id, oldest: windowStart(context), limit: 999 };
  for await (const page of context.slack.api.pages("conversations.history", args, historyPageSchema)) {
    await inSlices(page.messages, (record) => {
      collector.add(channel, record);
      const message = messageSchema.safeParse(record).data;
      if (!message?.reply_count) return;
      const ts = slackTs(message.ts);
      threads.set(ts, {
        channel,
        ts,
        replyCount: message.reply_count,
        latestReply: message.latest_reply ?? ts,
      });
    });
    signal?.throwIfAborted();
  }
  return [...threads.values()];
}

async function readReplies(
  run: Run,
  channel: LiveChannel,
  threads: Thread[],
  words: Map<string, string>,
): Promise<void> {
  const { context, collector, salt } = run;
  const outdated = new Map<string, StoredThread>();
  for await (const rows of storedThreads(context, channel.id)) {
    for (const row of rows) outdated.set(row.ts, row);
    await nextTurn();
  }
  for (const thread of threads) {
    const digest = currentDigest(thread, outdated.get(thread.ts), context.now());
    if (digest) replayThread(collector, thread, digest, words);
    if (digest || (await readThread(context, collector, thread, salt))) outdated.delete(thread.ts);
    await nextTurn();
    run.signal?.throwIfAborted();
  }
  await forgetThreads(context, channel.id, [...outdated.keys()]);
}

/** Stored replies hold disguised words. The posts, which are read anew each time, tell what they are. */
async function undisguised({ collector, salt }: Run): Promise<Map<string, string>> {
  const words = new Map<string, string>();
  await inSlices(collector.termsSoFar(), (word) => words.set(disguise(salt, word), word));
  return words;
}

/**
 * Learns from the company's channels. Each thread is stored as soon as it is read, so a run that fails
 * or is stopped loses no work. It throws rather than return findings from part of the history.
 */
export async function collectLive(context: SignalContext, signal?: AbortSignal): Promise<Findings> {
  const { channels, problems } = await listSignalChannels(context);
  await forgetOtherChannels(
    context,
    channels.map(({ id }) => id),
  );
  if (channels.length === 0) return { read: 0, kept: 0, dropped: {}, patterns: [], rules: [], problems };

  const salt = await signalSalt(context);
  const collector = new Collector(await liveAuthors(context.slack, salt, signal), await Lexicon.load());
  for (const { where, why } of problems) collector.report(where, why);
  const run = { context, collector, salt, signal };
  const threads = new Map<LiveChannel, Thread[]>();
  for (const channel of channels) threads.set(channel, await readPosts(run, channel));
  const words = await undisguised(run);
  for (const [channel, itsThreads] of threads) await readReplies(run, channel, itsThreads, words);
  return collector.findings(context.company.timezone);
}

export type SignalContext = Pick<CompanyContext, "company" | "db" | "slack" | "now">;

/** A thread as its channel's history shows it. */
export interface Thread {
  channel: LiveChannel;
  ts: string;
  replyCount: number;
  latestReply: string;
}

/** All that is stored of a thread's replies. Authors and terms are disguised. */
const digestSchema = z.object({
  counted: z.array(z.object({ observation: observationSchema, terms: z.array(z.string()) })),
  dropped: z.array(z.enum(dropReasons)),
});
type Digest = z.infer<typeof digestSchema>;

function versionOf({ replyCount, latestReply, channel }: Thread): string {
  return `${replyCount} ${latestReply} ${channel.private ? "private" : "public"}`;
}

/** The stored digest, unless the thread has changed or was read while reactions were still coming in. */
export function currentDigest(
  thread: Thread,
  stored: StoredThread | undefined,
  now: Date,
): Digest | undefined {
  if (stored?.version !== versionOf(thread)) return undefined;
  const settles = Number(thread.latestReply) * 1000 + DAY;
  if (stored.readAt.getTime() < settles && now.getTime() >= settles) return undefined;
  return digestSchema.safeParse(stored.digest).data;
}

export function replayThread(
  collector: Collector,
  { channel }: Thread,
  digest: Digest,
  words: Map<string, string>,
): void {
  for (const reason of digest.dropped) collector.drop(reason);
  for (const { observation, terms } of digest.counted) {
    collector.addCounted(channel, { observation, terms: terms.flatMap((term) => words.get(term) ?? []) });
  }
}

/**
 * Reads a thread's replies and stores their digest. A thread that states a norm is not stored but read
 * on every run: that keeps its sentence out of the database, and its reactions current. Returns whether
 * it was stored.
 */
export async function readThread(
  context: SignalContext,
  collector: Collector,
  thread: Thread,
  salt: string,
): Promise<boolean> {
  const { channel, ts } = thread;
  const digest: Digest = { counted: [], dropped: [] };
  let statesNorm = false;
  try {
    const args = { channel: channel.id, ts, limit: 999 };
    for await (const page of context.slack.api.pages("conversations.replies", args, historyPageSchema)) {
      for (const record of page.messages) {
        const message = messageSchema.safeParse(record).data;
        // The channel's history already held these.
        if (message?.ts === ts || message?.subtype === "thread_broadcast") continue;
        const result = collector.add(channel, record);
        if (typeof result === "string") {
          digest.dropped.push(result);
          continue;
        }
        statesNorm ||= result.statesNorm;
        digest.counted.push({
          observation: result.observation,
          terms: result.terms.map((term) => disguise(salt, term)).sort(),
        });
      }
    }
  } catch (error) {
    if (isSlackRefusal(error, "thread_not_found")) return false;
    throw error;
  }
  if (statesNorm) return false;
  const row = { channelId: channel.id, ts, version: versionOf(thread), readAt: context.now(), digest };
  await saveThread(context, row);
  return true;
}
