import { eventually, type Patience } from "../eventually.ts";
import type { Backend } from "./backend.ts";
import type { View } from "./block-kit.ts";
import { answer, type Call } from "./call-log.ts";
import type { Channel } from "./channel.ts";
import { type Entry, fillIn, findControl, type Name, stateOf } from "./controls.ts";
import { app, manifest, nextTs, team } from "./installation.ts";
import type { Message } from "./message.ts";
import { argsOf } from "./methods/method.ts";
import type { Ack } from "./socket-mode.ts";
import { textOf } from "./text.ts";
import { teamOf, wireMessage } from "./wire.ts";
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
  const select = [
    user.id,
    "ts" in surface ? surface.ts : surface.id,
    block.block_id,
    control.action_id,
  ].join();
  const choice = JSON.stringify(stateOf(control, entry));
  if (slack.views.choices.get(select) === choice)
    throw new Error(`${name} still shows ${entry} as chosen, so choosing it sends nothing`);
  const context =
    "ts" in surface
      ? messageContext(slack, user, surface, replies)
      : {
          container: { type: "view", view_id: surface.id },
          view: { ...surface, team_id: team.id, state: { values: {} } },
        };
  const ack = await sendInteractive(slack, user, { type: "block_actions", actions: [action], ...context });
  if (control.type === "static_select") slack.views.choices.set(select, choice);
  return withReplies(ack, replies);
}

export async function submitModal(
  slack: Backend,
  user: User,
  view: View,
  entries: Record<string, Entry>,
): Promise<Ack & { errors?: Record<string, string> }> {
  if (!view.submit) throw new Error("The modal has no submit button");
  const state = { values: fillIn(view, entries) };
  const ack = await sendInteractive(slack, user, {
    type: "view_submission",
    view: { ...view, team_id: team.id, state },
    response_urls: [],
  });
  const action = ack.payload?.response_action;
  if (action === "errors") {
    const errors = ack.payload?.errors as Record<string, string>;
    const stray = Object.keys(errors).find((name) => !(name in state.values));
    if (stray) throw new Error(`The form has no field ${stray} under which to show an error`);
    return { ...ack, errors };
  }
  if (action === "update" || action === "push")
    applyAck(slack, ack, () => slack.views.update(view.id, ack.payload?.view));
  else if (slack.views.modals.get(user.id) === view) slack.views.modals.delete(user.id);
  return ack;
}

export async function closeModal(slack: Backend, user: User, view: View): Promise<void> {
  slack.views.modals.delete(user.id);
  if (view.notify_on_close)
    await sendInteractive(slack, user, {
      type: "view_closed",
      view: { ...view, team_id: team.id },
      is_cleared: false,
    });
}

export async function send(slack: Backend, type: string, payload: object): Promise<Ack> {
  const ack = await slack.sockets.send({ type, accepts_response_payload: true, payload }, slack.ackMs);
  if (!ack) throw new Error(`The app did not acknowledge (${slack.sockets.connections} working connections)`);
  return ack;
}

export function sendInteractive(slack: Backend, user: User, payload: object): Promise<Ack> {
  return send(slack, "interactive", {
    api_app_id: app.id,
    team: { id: team.id, domain: team.domain },
    user: { id: user.id, username: user.name, name: user.name, team_id: teamOf(user) },
    trigger_id: slack.views.newTrigger(user.id),
    is_enterprise_install: false,
    ...payload,
  });
}

/** What an acknowledgement asks Slack to show is checked and logged like a call. */
export function applyAck(slack: Backend, ack: Ack, apply: () => unknown): void {
  const call: Call = { method: "ack", args: argsOf(ack.payload), at: Date.now() };
  slack.calls.push(call);
  answer(call, () => void apply());
}
