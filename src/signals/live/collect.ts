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
import { isSlackRefusal } from "../../slack/error.ts";
import type { User } from "../../slack/people.ts";
import { isPublic } from "../channels.ts";
import { type Collected, Collector } from "../collector.ts";
import { Authors, messageSchema, slackTs } from "../filter.ts";
import { dropReasons } from "../findings.ts";
import { observationSchema } from "../observation.ts";
import {
  disguise,
  historyPageSchema,
  type LiveChannel,
  listSignalChannels,
  windowStart,
} from "./channels.ts";

type SignalContext = Pick<CompanyContext, "company" | "db" | "slack" | "now">;

export interface LiveOptions {
  signal?: AbortSignal;
  withDigest?: boolean;
  /** Stores and forgets nothing. */
  readOnly?: boolean;
  /** Called for each page that Slack sends. */
  onProgress?: () => void;
}

interface Run extends LiveOptions {
  context: SignalContext;
  collector: Collector;
}

/** A thread as its channel's history shows it. */
interface Thread {
  channel: LiveChannel;
  ts: string;
  replyCount: number;
  latestReply: string;
}

/** All that is stored of a thread's replies. Authors are disguised. */
const tallySchema = z.object({
  observations: z.array(observationSchema),
  dropped: z.array(z.enum(dropReasons)),
});
type Tally = z.infer<typeof tallySchema>;

/** No reply's text is stored, so a digest needs threads fetched again. Slack allows 50 a minute. */
const THREADS_FOR_A_DIGEST = 500;

function versionOf({ replyCount, latestReply }: Thread): string {
  return `${replyCount} ${latestReply}`;
}

/** The stored tally, unless the thread has changed or was read while reactions were still coming in. */
function currentTally(thread: Thread, stored: StoredThread | undefined, now: Date): Tally | undefined {
  if (stored?.version !== versionOf(thread)) return undefined;
  const settles = Number(thread.latestReply) * 1000 + DAY;
  if (stored.readAt.getTime() < settles && now.getTime() >= settles) return undefined;
  return tallySchema.safeParse(stored.digest).data;
}

function pageRead({ signal, onProgress }: LiveOptions): void {
  signal?.throwIfAborted();
  onProgress?.();
}

async function liveAuthors(context: SignalContext, options: LiveOptions): Promise<Authors> {
  const salt = await signalSalt(context, options);
  const users: User[] = [];
  for await (const page of context.slack.people.pages()) {
    users.push(...page);
    pageRead(options);
  }
  return new Authors(users, context.slack.self, (id) => disguise(salt, id));
}

/** The whole window is listed on every run: only a thread's first message shows that it has a new reply. */
async function readPosts(run: Run, channel: LiveChannel): Promise<Thread[]> {
  const { context, collector } = run;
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
    pageRead(run);
  }
  return [...threads.values()];
}

/**
 * Reads a thread's replies, and returns the tally to store. A thread that states a norm has none, and is
 * read on every run: that keeps its sentence out of the database, and its reactions current.
 */
async function readThread({ context, collector }: Run, { channel, ts }: Thread): Promise<Tally | undefined> {
  const tally: Tally = { observations: [], dropped: [] };
  let statesNorm = false;
  try {
    const args = { channel: channel.id, ts, limit: 999 };
    for await (const page of context.slack.api.pages("conversations.replies", args, historyPageSchema)) {
      await inSlices(page.messages, (record) => {
        const message = messageSchema.safeParse(record).data;
        // The channel's history already held these.
        if (message?.ts === ts || message?.subtype === "thread_broadcast") return;
        const result = collector.add(channel, record);
        if (typeof result === "string") return tally.dropped.push(result);
        statesNorm ||= result.statesNorm;
        return tally.observations.push(result.observation);
      });
    }
  } catch (error) {
    if (isSlackRefusal(error, "thread_not_found")) return undefined;
    throw error;
  }
  return statesNorm ? undefined : tally;
}

async function readReplies(
  run: Run,
  channel: LiveChannel,
  threads: Thread[],
  anew: Set<Thread>,
): Promise<void> {
  const { context, collector, readOnly } = run;
  const outdated = new Map<string, StoredThread>();
  for await (const rows of storedThreads(context, channel.id)) {
    for (const row of rows) outdated.set(row.ts, row);
    await nextTurn();
  }
  for (const thread of threads) {
    const { ts } = thread;
    const stored = anew.has(thread) ? undefined : currentTally(thread, outdated.get(ts), context.now());
    for (const reason of stored?.dropped ?? []) collector.drop(reason);
    for (const observation of stored?.observations ?? []) collector.addObserved(channel, observation);
    const fresh = stored ? undefined : await readThread(run, thread);
    if (fresh && !readOnly) {
      const version = versionOf(thread);
      await saveThread(context, { channelId: channel.id, ts, version, readAt: context.now(), digest: fresh });
    }
    if (stored || fresh) outdated.delete(ts);
    await nextTurn();
    pageRead(run);
  }
  if (!readOnly) await forgetThreads(context, channel.id, [...outdated.keys()]);
  collector.finish(channel);
}

function threadsForDigest(threads: readonly Thread[]): Thread[] {
  return threads
    .filter(({ channel }) => isPublic(channel))
    .sort((a, b) => Number(b.latestReply) - Number(a.latestReply))
    .slice(0, THREADS_FOR_A_DIGEST);
}

/**
 * Learns from the company's channels. Each thread is stored as soon as it is read, so a run that fails
 * or is stopped loses no work. It throws rather than return findings from part of the history.
 */
export async function collectLive(context: SignalContext, options: LiveOptions = {}): Promise<Collected> {
  const { channels, problems } = await listSignalChannels(context);
  const ids = channels.map(({ id }) => id);
  if (!options.readOnly) await forgetOtherChannels(context, ids);
  const authors =
    ids.length > 0 ? await liveAuthors(context, options) : new Authors([], context.slack.self, String);
  const collector = new Collector(authors, options);
  for (const { where, why } of problems) collector.report(where, why);
  const run = { ...options, context, collector };
  const threads = new Map<LiveChannel, Thread[]>();
  for (const channel of channels) threads.set(channel, await readPosts(run, channel));
  const anew = new Set(options.withDigest ? threadsForDigest([...threads.values()].flat()) : []);
  for (const [channel, itsThreads] of threads) await readReplies(run, channel, itsThreads, anew);
  return collector.findings(context.company.timezone);
}
