import { z } from "zod";
import { toContent } from "./blocks.ts";
import { openDirectChannel } from "./channels.ts";
import type { Slack } from "./client.ts";
import type { Reply } from "./controls.ts";

/** Answers one person, in the channel where they acted or else by DM. It is sent once, and not saved. */
export async function replyPrivately(
  { api }: Slack,
  userId: string,
  channelId: string | undefined,
  reply: Reply,
): Promise<void> {
  const { text, blocks } = toContent(reply);
  if (channelId) {
    await api.call("chat.postEphemeral", { channel: channelId, user: userId, text, blocks }, z.unknown());
  } else {
    const channel = await openDirectChannel(api, userId);
    await api.call(
      "chat.postMessage",
      { channel, text, blocks, unfurl_links: false, unfurl_media: false },
      z.unknown(),
    );
  }
}
