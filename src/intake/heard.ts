import { elapsed, HOUR, timeOfTs } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { type Content, toContent } from "../slack/blocks.ts";
import { isDirectChannel } from "../slack/channels.ts";
import type { Slack } from "../slack/client.ts";
import { show } from "../slack/outbox.ts";
import { asRead, type Posted, type Thread } from "../slack/threads.ts";

/** A person's message, in a channel or in their DM with Kiki. */
export type Heard = Posted & { user: string; channelId: string };

/** Of Kiki's answer to it, by which it is known to have been dealt with. */
export function keyOf({ channelId, ts }: Pick<Heard, "channelId" | "ts">): string {
  return `typed:${channelId}:${ts}`;
}

/** In the payload of that answer: the request that the words are being taken to. */
export const IS_UNDER_WAY = "answering";

export function threadOf({ channelId, ts, thread_ts: threadTs = ts }: Heard): Thread {
  return { channelId, threadTs };
}

export function answerInThread(ctx: CompanyContext, heard: Heard, answer: string | Content): Promise<void> {
  return show(ctx, keyOf(heard), answer, { ...threadOf(heard), orDm: heard.user });
}

/** An answer after which no button sends the words again. */
export function settled(answer: string | Content): Content {
  const { text, blocks } = toContent(answer);
  return { text, blocks, payload: { settled: true } };
}

export function withoutFiles({ files }: Heard): string {
  return files.length > 0 ? " Your files did not go along." : "";
}

function mentionOf({ self }: Slack): RegExp {
  return new RegExp(`<@${self.userId}(?:\\|[^<>]*)?>[:,]? *`);
}

export function isAddressed(slack: Slack, heard: Heard): boolean {
  return isDirectChannel(heard.channelId) || mentionOf(slack).test(heard.text);
}

/** As mrkdwn. */
export function withoutMention(slack: Slack, { text }: Heard): string {
  return text.replace(mentionOf(slack), "").trim();
}

export async function wordsIn(slack: Slack, heard: Heard): Promise<string> {
  return (await asRead(slack, [withoutMention(slack, heard)]))[0] ?? "";
}

/** By then, the person may no longer want it. */
export function isOld({ now }: CompanyContext, { ts }: Heard): boolean {
  return elapsed(timeOfTs(ts), now()) > HOUR;
}
