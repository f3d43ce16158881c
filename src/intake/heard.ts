import { elapsed, HOUR, timeOfTs } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import type { Slack } from "../slack/client.ts";
import { asRead, type Posted } from "../slack/threads.ts";

/** A person's message, in a channel or in their DM with Kiki. */
export type Heard = Posted & { user: string; channelId: string };

/** Of Kiki's answer to it, by which it is known to have been dealt with. */
export function keyOf({ channelId, ts }: Pick<Heard, "channelId" | "ts">): string {
  return `typed:${channelId}:${ts}`;
}

export function isInDm({ channelId }: Pick<Heard, "channelId">): boolean {
  return channelId.startsWith("D");
}

function mentionOf({ self }: Slack): RegExp {
  return new RegExp(`<@${self.userId}(?:\\|[^<>]*)?>[:,]? *`);
}

export function isAddressed(slack: Slack, heard: Heard): boolean {
  return isInDm(heard) || mentionOf(slack).test(heard.text);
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
