import { eventually, type Patience } from "../eventually.ts";
import type { Backend } from "./backend.ts";
import type { View } from "./block-kit.ts";
import type { Channel } from "./channel.ts";
import { type Entry, findControl, type Name, stateOf } from "./controls.ts";
import { applyAck, send, sendInteractive } from "./envelopes.ts";
import { app, manifest, nextTs, team } from "./installation.ts";
import type { Message } from "./message.ts";
import { argsOf } from "./methods/method.ts";
import type { Ack } from "./socket-mode.ts";
import { textOf } from "./text.ts";
import { wireMessage } from "./wire.ts";
import type { User } from "./workspace.ts";

export interface Interaction extends Ack {
  /** What the app has answered so far, in its acknowledgement or through the `response_url`. */
  replies: Message[];
  /** Waits for the first reply, or the first whose `textOf` contains or matches `wanted`. */
  reply(wanted?: string | RegExp, patience?: Patience): Promise<Message>;
}

function withReplies(ack: Ack, replies: Message[]): Interaction {
  const find = (wanted: string | RegExp): Message => {
    const found = replies.find((reply) =>
      typeof wanted === "string" ? textOf(reply).includes(wanted) : wanted.test(textOf(reply)),
    );
    if (!found) throw new Error(`the replies were ${JSON.stringify(replies.map(textOf))}`);
    return found;
  };
  return {
    ...ack,
    replies,
    reply: (wanted = "", patience) =>
      eventually(() => find(wanted), { what: `a reply ${wanted}`, ...patience }),
  };
}

export async function runCommand(
  slack: Backend,
  user: User,
  channel: Channel,
  line: string,
): Promise<Interaction> {
  const [, command = "", text = ""] = /^(\S*) ?(.*)$/s.exec(line) ?? [];
  if (!manifest.features.slash_commands.some((known) => known.command === command))
    throw new Error(`${command} is not a command in the manifest`);
  if (channel === slack.workspace.dms.get(user.id) && slack.workspace.dmIsReadOnly)
    throw new Error("Sending messages to this app has been turned off");
  const target = { user: user.id, channel: channel.id, replies: [] };
  const ack = await send(slack, "slash_commands", {
    command,
    text,
    api_app_id: app.id,
    team_id: team.id,
    team_domain: team.domain,
    channel_id: channel.id,
    channel_name: channel.kind === "im" ? "directmessage" : channel.name,
    user_id: user.id,
    user_name: user.name,
    is_enterprise_install: "false",
    response_url: slack.responseUrls.issue(target),
    trigger_id: slack.views.newTrigger(user.id),
  });
  if (ack.payload?.text || ack.payload?.blocks)
    applyAck(slack, ack, () => slack.responseUrls.show(target, argsOf(ack.payload)));
  return withReplies(ack, target.replies);
}

export async function useShortcut(
  slack: Backend,
  user: User,
  message: Message,
  name: string,
): Promise<Interaction> {
  const shortcut = manifest.features.shortcuts.find((known) => known.name === name);
  if (!shortcut) throw new Error(`${name} is not a shortcut in the manifest`);
  const channel = slack.workspace.channels.get(message.channel) as Channel;
  const replies: Message[] = [];
  const ack = await sendInteractive(slack, user, {
    type: "message_action",
    callback_id: shortcut.callback_id,
    channel: { id: channel.id, name: channel.name },
    message_ts: message.ts,
    message: wireMessage(message, channel),
    response_url: slack.responseUrls.issue({ user: user.id, channel: channel.id, replies }),
  });
  return withReplies(ack, replies);
}

function messageContext(slack: Backend, user: User, source: Message, replies: Message[]): object {
  const channel = slack.workspace.channels.get(source.channel) as Channel;
  const is_ephemeral = source.visibleTo !== undefined;
  if (is_ephemeral && source.visibleTo !== user.id)
    throw new Error(`${user.name} cannot see that ephemeral message`);
  return {
    container: {
      type: "message",
      message_ts: source.ts,
      channel_id: channel.id,
      thread_ts: source.thread_ts,
      is_ephemeral,
    },
    channel: { id: channel.id, name: channel.name },
    message: is_ephemeral ? undefined : wireMessage(source, channel, { allMetadata: true }),
    response_url: slack.responseUrls.issue({ user: user.id, channel: channel.id, source, replies }),
    state: { values: {} },
  };
}

export async function useControl(
  slack: Backend,
  user: User,
  surface: Message | View,
  { name, entry, nth }: { name: Name; entry?: Entry; nth?: number },
): Promise<Interaction> {
  const { block, control } = findControl(surface, name, nth);
  if (control.type === "overflow") entry ??= name;
  if (control.type !== "button" && entry === undefined)
    throw new Error(`${name} is a menu: choose an option`);
  const replies: Message[] = [];
  const action = {
    ...stateOf(control, entry),
    action_id: control.action_id,
    block_id: block.block_id,
    text: control.text,
    action_ts: nextTs(),
  };
  const context =
    "ts" in surface
      ? messageContext(slack, user, surface, replies)
      : {
          container: { type: "view", view_id: surface.id },
          view: { ...surface, team_id: team.id, state: { values: {} } },
        };
  return withReplies(
    await sendInteractive(slack, user, { type: "block_actions", actions: [action], ...context }),
    replies,
  );
}
