import type { Backend } from "./backend.ts";
import { app, nextTs } from "./installation.ts";
import type { Message } from "./message.ts";
import { wireMessage } from "./wire.ts";

const CHANNEL_TYPES = { channels: "channel", groups: "group", im: "im" };

/** Every message of every channel that Kiki is in. A mention comes twice, as two kinds of event. */
async function emit(
  slack: Backend,
  message: Message,
  copies: number,
  wrap = (wire: object) => wire,
): Promise<void> {
  const { channels, scopes } = slack.workspace;
  const channel = channels.get(message.channel);
  if (!channel?.hasKiki) return;
  const wire = wireMessage(message, channel);
  const event = {
    ...wrap(wire),
    type: "message",
    channel: channel.id,
    channel_type: CHANNEL_TYPES[channel.kind],
  };
  const isMention =
    channel.kind !== "im" && message.user !== app.userId && message.text.includes(`<@${app.userId}>`);
  await Promise.all([
    isMention &&
      scopes.has("app_mentions:read") &&
      slack.events.emit({ ...wire, type: "app_mention", channel: channel.id }, copies),
    scopes.has(`${channel.kind}:history`) && slack.events.emit(event, copies, `message.${channel.kind}`),
  ]);
}

export function announce(slack: Backend, message: Message, copies = 1): Promise<void> {
  return emit(slack, message, copies);
}

/** An edit or an unfurl. */
export function announceChange(slack: Backend, message: Message): Promise<void> {
  return emit(slack, message, 1, (wire) => ({
    subtype: "message_changed",
    hidden: true,
    ts: nextTs(),
    message: wire,
  }));
}

/** Slack tells an app of its own posts and edits too. */
export function echo(
  slack: Backend,
  method: string,
  { channel = "", ts }: { channel?: string; ts?: string },
): void {
  const tell = { "chat.postMessage": announce, "chat.update": announceChange }[method];
  const message = tell && slack.workspace.channels.get(channel)?.find(ts);
  if (message && slack.sockets.connections > 0) void tell(slack, message);
}
