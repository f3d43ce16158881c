import { z } from "zod";
import { type StoredThread, saveThread } from "../../../db/signals.ts";
import { DAY } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { isSlackRefusal } from "../../slack/error.ts";
import type { Collector } from "../collector.ts";
import { messageSchema } from "../filter.ts";
import { dropReasons } from "../findings.ts";
import { observationSchema } from "../observation.ts";
import type { LiveChannel } from "./channels.ts";
import { disguise } from "./disguise.ts";
import { historyPageSchema } from "./history.ts";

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
