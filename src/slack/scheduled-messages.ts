import { z } from "zod";
import { elapsed, MINUTE, SECOND } from "../base/time.ts";
import type { SlackApi } from "./api.ts";
import { isSlackRefusal } from "./error.ts";

const scheduledSchema = z
  .object({
    id: z.coerce.string(),
    channel_id: z.string(),
    post_at: z.number(),
    text: z.string().default(""),
  })
  .transform(({ id, channel_id, post_at, text }) => ({
    id,
    channelId: channel_id,
    postAt: new Date(post_at * SECOND),
    text,
  }));

/** A message that Slack will post by itself. It can carry no metadata, so it is known by its text. */
export type ScheduledMessage = z.output<typeof scheduledSchema>;

/** Kiki's own, in all channels and DMs. */
export async function listScheduled(api: SlackApi): Promise<ScheduledMessage[]> {
  const found: ScheduledMessage[] = [];
  const reply = z.object({ scheduled_messages: z.array(scheduledSchema) });
  for await (const page of api.pages("chat.scheduledMessages.list", { limit: 100 }, reply))
    found.push(...page.scheduled_messages);
  return found;
}

export async function scheduleMessage(
  api: SlackApi,
  { channelId, postAt, text }: Omit<ScheduledMessage, "id">,
): Promise<void> {
  const post_at = Math.floor(postAt.getTime() / SECOND);
  await api.call("chat.scheduleMessage", { channel: channelId, post_at, text }, z.unknown());
}

/** In a message's last 5 minutes, Slack may say that it is deleted and post it anyway. The rest is for a slow call. */
export const UNSTOPPABLE_WITHIN = 5 * MINUTE + 30 * SECOND;

export function isUnstoppable(postAt: Date, now: Date): boolean {
  return elapsed(now, postAt) < UNSTOPPABLE_WITHIN;
}

/** Returns false if it is too late. The message then stays on Slack's list, where it can be seen coming. */
export async function unschedule(
  api: SlackApi,
  { id, channelId, postAt }: ScheduledMessage,
  now: Date,
): Promise<boolean> {
  if (isUnstoppable(postAt, now)) return false;
  try {
    await api.call(
      "chat.deleteScheduledMessage",
      { channel: channelId, scheduled_message_id: id },
      z.unknown(),
    );
    return true;
  } catch (error) {
    if (isSlackRefusal(error, "invalid_scheduled_message_id")) return false;
    throw error;
  }
}
