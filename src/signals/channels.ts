import { oneLine } from "../base/text.ts";
import { comparableChannelName } from "../slack/channels.ts";
import { type SlackMessage, slackTs } from "./filter.ts";
import type { Findings, MessageSource } from "./findings.ts";
import { withoutMarkup } from "./markup.ts";
import { redact } from "./redact.ts";
import { addressesModel } from "./rules/norms.ts";

export interface SignalChannel {
  /** Missing for an export's folder that no channel list names. */
  id?: string;
  name: string;
  private: boolean;
  /** Shared with another organisation. */
  shared: boolean;
  /** Its purpose or else its topic, in Slack's markup. */
  about?: string;
}

export function isCalled(channel: SignalChannel, nameOrId: string): boolean {
  return (
    channel.id === nameOrId.trim() || comparableChannelName(channel.name) === comparableChannelName(nameOrId)
  );
}

/** With a list, exactly the channels on it. Without one, only those that the whole team can read. */
export function mayRead(channel: SignalChannel, named: readonly string[] | undefined): boolean {
  return named ? named.some((name) => isCalled(channel, name)) : !channel.private && !channel.shared;
}

/** Known to be open to the whole team and to nobody else. A folder that no list names may be anything. */
export function isPublic(channel: SignalChannel): boolean {
  return channel.id !== undefined && !channel.private && !channel.shared;
}

export function sourceOf(channel: SignalChannel, { ts, thread_ts }: SlackMessage): MessageSource {
  return {
    ...(channel.id && { channelId: channel.id }),
    channel: channel.name,
    ts: slackTs(ts),
    ...(thread_ts && Number(thread_ts) !== Number(ts) && { threadTs: slackTs(thread_ts) }),
    private: channel.private,
  };
}

// What Slack writes into a new workspace's channels tells nothing of the team.
const preset =
  /^(?:this channel is for(?: (?:team|workspace)-wide| working on a project| everything #|\.{3}|…)|this is the one channel|this \*channel\* is for|(?:company|team)-wide announcements|share announcements and updates|other channels are for work)/i;
const offTopic = /off[ -]?topic|non-?work|water[ -]?cooler|banter|chit-?chat|\bmemes?\b/i;

/** What a channel is for, if an agent has any use for that. */
export function purposeOf(channel: SignalChannel): Findings["purposes"][number] | undefined {
  const text = oneLine(redact(withoutMarkup(channel.about ?? "")), 140);
  const isOfUse = /\p{L}/u.test(text) && !preset.test(text) && !offTopic.test(text) && !addressesModel(text);
  return isPublic(channel) && isOfUse ? { channel: oneLine(channel.name, 80), text } : undefined;
}
