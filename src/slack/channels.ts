import { z } from "zod";
import { UserError } from "../base/errors.ts";
import { nearest } from "../base/text.ts";
import type { SlackApi } from "./api.ts";
import type { Slack } from "./client.ts";
import { isSlackRefusal } from "./error.ts";

const channelSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    is_private: z.boolean().default(false),
    is_ext_shared: z.boolean().default(false),
    is_pending_ext_shared: z.boolean().default(false),
    purpose: z.object({ value: z.string() }).nullish(),
    topic: z.object({ value: z.string() }).nullish(),
  })
  .transform((channel) => ({
    id: channel.id,
    name: channel.name,
    isPrivate: channel.is_private,
    isSharedOutside: channel.is_ext_shared || channel.is_pending_ext_shared,
    about: channel.purpose?.value || channel.topic?.value,
  }));

export type Channel = z.output<typeof channelSchema>;

/** The live channels that Kiki has been invited to. */
export async function joinedChannels(api: SlackApi): Promise<Channel[]> {
  const channels: Channel[] = [];
  const args = { types: "public_channel,private_channel", exclude_archived: true };
  for await (const page of api.pages(
    "users.conversations",
    args,
    z.object({ channels: z.array(channelSchema) }),
  )) {
    channels.push(...page.channels);
  }
  return channels;
}

export function comparableChannelName(name: string): string {
  return name.trim().replace(/^#/, "").normalize("NFC").toLowerCase();
}

export function pickChannel(typed: string, joined: Channel[]): Channel {
  const wanted = comparableChannelName(typed);
  const channel = joined.find(({ id, name }) => id.toLowerCase() === wanted || name.normalize() === wanted);
  if (channel) return channel;
  const near = nearest(
    wanted,
    joined.map(({ name }) => name),
  );
  throw new UserError(
    `Kiki is not in a channel "${typed}". Type /invite @Kiki there${near ? `, or did you mean "#${near}"?` : ", or correct the name."}`,
  );
}

export interface ChannelState {
  /** Undefined for one that Slack does not show to Kiki. */
  isPrivate?: boolean;
  /** The refusal that a post in it would meet, as far as Slack tells that beforehand. */
  refusal?: string;
}

export async function channelState(api: SlackApi, channel: string): Promise<ChannelState> {
  const reply = z.object({
    channel: z
      .object({ is_archived: z.boolean(), is_member: z.boolean(), is_private: z.boolean() })
      .partial(),
  });
  try {
    const found = (await api.call("conversations.info", { channel }, reply)).channel;
    const refusal = found.is_member === false ? "not_in_channel" : undefined;
    return { isPrivate: found.is_private ?? false, refusal: found.is_archived ? "is_archived" : refusal };
  } catch (error) {
    if (isSlackRefusal(error, "channel_not_found")) return { refusal: error.reason };
    throw error;
  }
}

export async function channelRefusal(api: SlackApi, channel: string): Promise<string | undefined> {
  return (await channelState(api, channel)).refusal;
}

export async function openDirectChannel(api: SlackApi, userId: string): Promise<string> {
  const reply = z.object({ channel: z.object({ id: z.string() }) });
  const id =
    api.directChannels.get(userId) ??
    (await api.call("conversations.open", { users: userId }, reply)).channel.id;
  api.directChannels.set(userId, id);
  return id;
}

export function isDirectChannel(channelId: string): boolean {
  return channelId.startsWith("D");
}

const dmsSchema = z.object({ channels: z.array(z.object({ id: z.string(), user: z.string().optional() })) });

export type Conversation = z.output<typeof dmsSchema>["channels"][number];

/** Undefined with the manifest of an earlier release, which cannot list them. */
export async function listDms({ api, self }: Slack): Promise<Conversation[] | undefined> {
  if (!self.scopes?.includes("im:read")) return undefined;
  const dms: Conversation[] = [];
  for await (const page of api.pages("users.conversations", { types: "im" }, dmsSchema))
    dms.push(...page.channels);
  return dms;
}
