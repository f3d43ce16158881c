import { LRUCache } from "lru-cache";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { openCards, unassignedProposals } from "../../db/proposal-lists.ts";
import { DAY, MINUTE, SECOND } from "../base/time.ts";
import type { CompanyContext, Kiki } from "../context.ts";
import { type Streak, withFailure } from "../operations/job-problems.ts";
import { isDirectChannel, listDms } from "../slack/channels.ts";
import type { Slack } from "../slack/client.ts";
import { isSlackRefusal } from "../slack/error.ts";
import { replyPrivately } from "../slack/private-reply.ts";
import { isKikis, isTyped, type Posted, readChannel, readThread } from "../slack/threads.ts";
import { openCardThreads } from "../work/threads.ts";
import { type Heard, IS_UNDER_WAY, isAddressed, keyOf } from "./heard.ts";
import { hear, type Listening } from "./typed.ts";

// Slack keeps no event for an app that is away. So after each new connection, Kiki reads what was typed in its DMs
// and under open cards. What it has answered already, it knows by that answer's key.

const SEARCH_FROM = "intake.searchFrom";
/** For this host's clock being ahead of Slack's. */
const OVERLAP = 5 * MINUTE;
const TROUBLE = "intake.trouble";
/** A process that has not renewed it by then is gone. */
const TROUBLE_STANDS = 10 * MINUTE;
const STILL_TRYING =
  "Kiki cannot deal with your message just now. It keeps trying, and answers under it once it can.";

/** `take` says whether it has dealt with a message. If it has not, the next search covers this time again. */
async function findMissedMessages(
  { companies, slack }: Kiki,
  take: (heard: Heard) => Promise<boolean>,
): Promise<void> {
  const began = Date.now();
  const stored = await Promise.all(companies.map((ctx) => readState(ctx, SEARCH_FROM, z.number())));
  const known = stored.flatMap((time) => time ?? []);
  // What was typed before Kiki first listened, or before it lost its database, is left alone.
  const from = known.length > 0 ? Math.min(...known) : began;
  if (known.length > 0) {
    const since = (from / SECOND).toFixed(6);
    const failures: unknown[] = [];
    let isComplete = true;
    const places = [
      ...((await listDms(slack)) ?? []).map(({ id }) => [id, undefined] as const),
      ...(await cardThreads(companies)),
    ];
    for (const [channelId, threads] of places) {
      const found = await unansweredIn(slack, channelId, since, threads).catch((error) => {
        if (!isSlackRefusal(error)) failures.push(error);
        return [];
      });
      for (const heard of found) isComplete = (await take(heard)) && isComplete;
    }
    if (failures.length > 0) throw failures[0];
    if (!isComplete) return;
  }
  for (const ctx of companies) await writeState(ctx, SEARCH_FROM, Math.max(from, began - OVERLAP));
}

/** By channel, oldest first. */
async function cardThreads(companies: CompanyContext[]): Promise<Map<string, string[]>> {
  const threads = new Map<string, string[]>();
  for (const ctx of companies) {
    const open = (await openCardThreads(ctx)).map(({ channelId, threadTs }) => ({ channelId, ts: threadTs }));
    const proposed = [...(await openCards(ctx)), ...(await unassignedProposals(ctx))];
    for (const { channelId, ts } of [...open, ...proposed])
      if (channelId && ts && !isDirectChannel(channelId))
        threads.set(channelId, [...(threads.get(channelId) ?? []), ts].sort());
  }
  return threads;
}

/** A channel's history tells which threads have news, in far fewer calls than asking each. `threads` is unset for a DM. */
async function unansweredIn(
  slack: Slack,
  channelId: string,
  since: string,
  threads?: string[],
): Promise<Heard[]> {
  const top: Posted[] = [];
  for await (const page of readChannel(slack, channelId, { oldest: threads?.[0], latest: threads?.at(-1) })) {
    top.push(...page);
    if (!threads && (page.at(-1)?.ts ?? "") < since) break;
  }
  const all = new Map(top.map((message) => [message.ts, message]));
  for (const { ts: threadTs, latest_reply = "" } of top)
    if (latest_reply >= since && (threads?.includes(threadTs) ?? true))
      for (const reply of await readThread(slack, { channelId, threadTs }, { oldest: since }))
        all.set(reply.ts, reply);

  // A database from a backup may lack an answer that Slack has.
  const payloads = [...all.values()]
    .filter((message) => isKikis(slack, message))
    .map(({ metadata }) => metadata?.event_payload);
  const answered = new Set(
    payloads.flatMap((payload) => (payload && !(IS_UNDER_WAY in payload) ? payload.kiki_key : [])),
  );
  return [...all.values()]
    .filter((message) => message.ts >= since && isTyped(message))
    .map((message) => ({ ...message, user: message.user ?? "", channelId }))
    .filter((heard) => !answered.has(keyOf(heard)))
    .sort((a, b) => a.ts.localeCompare(b.ts));
}

/** What this process still has to look for. */
export class MissedMessages {
  private isDue = true;
  private working = false;
  private streak?: Streak;
  /** Slack has been told that these arrived. One that is in no DM or card's thread could not be found again. */
  private readonly failed = new LRUCache<string, Heard>({ max: 1000, ttl: DAY, noUpdateTTL: true });

  constructor(private readonly listening: Listening) {}

  reconnected(): void {
    this.isDue = true;
  }

  /** Never throws. False if a message for Kiki has failed: it is tried again, and its writer is told so. */
  async hearNow(heard: Heard): Promise<boolean> {
    const { slack, log } = this.listening.kiki;
    try {
      await hear(this.listening, heard);
      return true;
    } catch (err) {
      if (!isAddressed(slack, heard)) return true;
      if (this.failed.has(keyOf(heard))) return false;
      log.warn({ err }, "A typed message has to wait");
      this.failed.set(keyOf(heard), heard);
      const origin = { channel: heard.channelId, thread: heard.thread_ts };
      await replyPrivately(slack, heard.user, origin, STILL_TRYING).catch(() => {});
      return false;
    }
  }

  /** Never throws. What fails is left for the next call. */
  async catchUp(): Promise<void> {
    if (this.working) return;
    this.working = true;
    const { kiki } = this.listening;
    const hasWork = this.isDue || this.failed.size > 0 || this.streak;
    const failures: unknown[] = [];
    for (const [key, heard] of [...this.failed.rentries()] as [string, Heard][])
      await hear(this.listening, heard).then(
        () => this.failed.delete(key),
        (error) => failures.push(error),
      );
    if (this.isDue) {
      this.isDue = false;
      await findMissedMessages(kiki, (heard) => this.hearNow(heard)).catch((error) => {
        this.isDue = true;
        failures.push(error);
      });
    }
    if (hasWork) await this.saveOutcome(failures).catch((error) => failures.push(error));
    for (const err of failures) kiki.log.warn({ err }, "Could not catch up with what was typed");
    this.working = false;
  }

  private async saveOutcome(failures: unknown[]): Promise<void> {
    const at = Date.now();
    const streak = failures.length > 0 ? withFailure(this.streak, failures[0], new Date(at)) : undefined;
    // One that has ended is kept until its end is saved.
    this.streak = streak ?? this.streak;
    // An outage of Paperclip has its own notice.
    const trouble = streak?.lasts && streak.service !== "paperclip" ? { reason: streak.reason, at } : null;
    for (const ctx of this.listening.kiki.companies) await writeState(ctx, TROUBLE, trouble);
    this.streak = streak;
  }
}

/** Each process catches up by itself. This makes its lasting failure a job's, of which the leads hear. */
export async function checkCatchingUp(ctx: CompanyContext): Promise<void> {
  const trouble = await readState(ctx, TROUBLE, z.object({ reason: z.string(), at: z.number() }).nullable());
  if (trouble && Date.now() - trouble.at < TROUBLE_STANDS) throw new Error(trouble.reason);
}
