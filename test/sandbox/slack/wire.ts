import type { Channel } from "./channel.ts";
import { app, team } from "./installation.ts";
import type { Message } from "./message.ts";
import type { User } from "./workspace.ts";

// Slack cuts the list at a length it does not state. A short one makes a test meet it.
const REACTORS_SHOWN = 3;

export function teamOf(user: User): string {
  return user.kind === "outsider" ? "T0OUTSIDE" : team.id;
}

export function wireMessage(
  message: Message,
  channel: Channel,
  { allMetadata = false, allReactors = false } = {},
): object {
  const { channel: _channel, edits: _edits, reactions, metadata, ...fields } = message;
  const replies = channel.thread(message);
  const repliers = [...new Set(replies.map(({ user }) => user))];
  return {
    type: "message",
    ...fields,
    metadata: metadata && (allMetadata ? metadata : { event_type: metadata.event_type }),
    parent_user_id: channel.find(message.thread_ts)?.user,
    ...(replies.length > 0 && {
      thread_ts: message.ts,
      reply_count: replies.length,
      latest_reply: replies.at(-1)?.ts,
      reply_users: repliers.slice(0, 5),
      reply_users_count: repliers.length,
    }),
    ...(reactions.length > 0 && {
      reactions: reactions.map(({ name, users }) => ({
        name,
        count: users.length,
        users: allReactors ? users : users.slice(0, REACTORS_SHOWN),
      })),
    }),
  };
}

export function wireChannel(channel: Channel): object {
  const common = { id: channel.id, is_archived: channel.archived, is_im: channel.kind === "im" };
  if (channel.kind === "im") return { ...common, user: [...channel.members].find((id) => id !== app.userId) };
  return {
    ...common,
    name: channel.name,
    name_normalized: channel.name,
    is_channel: true,
    is_mpim: false,
    is_private: channel.kind === "groups",
    is_member: channel.hasKiki,
    is_shared: channel.shared,
    is_ext_shared: channel.shared,
    is_org_shared: false,
    is_pending_ext_shared: false,
    num_members: channel.members.size,
    topic: { value: channel.topic },
    purpose: { value: channel.purpose },
  };
}

export function wireUser(user: User, scopes: Set<string>): object {
  const showsEmail = scopes.has("users:read.email") && user.kind !== "bot" && user.kind !== "outsider";
  return {
    id: user.id,
    team_id: teamOf(user),
    name: user.name.toLowerCase().replaceAll(" ", "."),
    real_name: user.name,
    deleted: user.deactivated,
    tz: user.tz,
    is_bot: user.kind === "bot",
    is_app_user: false,
    is_restricted: user.kind.endsWith("guest"),
    is_ultra_restricted: user.kind === "single-channel-guest",
    profile: { real_name: user.name, display_name: user.name, email: showsEmail ? user.email : undefined },
  };
}
