import type { Channel } from "../channel.ts";
import { app, team } from "../installation.ts";
import { type Content, edit, type Message, type Metadata } from "../message.ts";
import { refuse } from "../refusal.ts";
import { validBlocks, validMetadata } from "../validation.ts";
import { wireMessage } from "../wire.ts";
import { asKiki, type Workspace } from "../workspace.ts";
import { type Args, isOn, json, type Method, perMinute } from "./method.ts";

function writable(workspace: Workspace, id: string | undefined): Channel {
  const channel = workspace.visibleChannel(id);
  return channel.archived ? refuse("is_archived") : workspace.joinedChannel(id);
}

/** A new message can be addressed to a channel's id or name, or to a user. */
export function destination(workspace: Workspace, address = ""): Channel {
  const userId = [...workspace.dms].find(([, dm]) => dm.id === address)?.[0] ?? address;
  const user = workspace.users.get(userId);
  if (user) return workspace.deliverableDm(user);
  const named = [...workspace.channels.values()].find(({ name }) => name === address.replace(/^#/, ""));
  const channel = writable(workspace, named?.id ?? address);
  return channel.postError ? refuse(channel.postError) : channel;
}

export function contentOf(args: Args): Content {
  const blocks = args.blocks === undefined ? [] : validBlocks(json(args.blocks, "invalid_blocks_format"));
  if (!args.text && blocks.length === 0) refuse("no_text");
  return { text: (args.text ?? "").slice(0, 40_000), blocks: blocks.length > 0 ? blocks : undefined };
}

/** Slack stores an emoji as its name. Without a table of them, each gets the longest. */
function asStored(text: string): string {
  const longest = ":black_right_pointing_double_triangle_with_vertical_bar:";
  return text.replace(/\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{RI}{2}|\u20e3/gu, longest);
}

function metadataOf(args: Args, workspace: Workspace): Metadata | undefined {
  if (args.metadata === undefined || args.metadata === "{}" || workspace.dropsMetadata) return undefined;
  return validMetadata(json(args.metadata, "invalid_metadata_format"));
}

function warningsOf(args: Args, workspace: Workspace): object {
  const warning = "invalid_metadata_schema";
  return args.metadata && workspace.dropsMetadata
    ? { warning, response_metadata: { warnings: [warning] } }
    : {};
}

function ownMessage(channel: Channel, ts: string | undefined, ofAnother: string): Message {
  const message = channel.find(ts);
  if (!message || message.subtype === "tombstone") refuse("message_not_found");
  return message.user === app.userId ? message : refuse(ofAnother);
}

export const chatMethods: Record<string, Method> = {
  "chat.postMessage": {
    scope: "chat:write",
    perMinute: 60,
    run(args, { workspace }) {
      const channel = destination(workspace, args.channel);
      const subtype = args.thread_ts && isOn(args.reply_broadcast) ? "thread_broadcast" : undefined;
      const message = channel.add({
        ...asKiki,
        ...contentOf(args),
        metadata: metadataOf(args, workspace),
        thread_ts: args.thread_ts,
        subtype,
      });
      return {
        channel: channel.id,
        ts: message.ts,
        message: wireMessage(message, channel, { allMetadata: true }),
        ...warningsOf(args, workspace),
      };
    },
  },
  "chat.update": {
    scope: "chat:write",
    perMinute: perMinute.tier3,
    run(args, { workspace }) {
      if (workspace.visibleChannel(args.channel).archived) refuse("is_inactive");
      const channel = workspace.joinedChannel(args.channel);
      const message = ownMessage(channel, args.ts, "cant_update_message");
      if (workspace.editWindowIsClosed) refuse("edit_window_closed");
      if (Buffer.byteLength(asStored(args.text ?? "")) > 4000) refuse("msg_too_long");
      // Metadata that is left out is kept, and `{}` removes it. Text without blocks removes the blocks.
      edit(message, {
        ...contentOf(args),
        metadata: args.metadata === undefined ? message.metadata : metadataOf(args, workspace),
      });
      return {
        channel: channel.id,
        ts: message.ts,
        text: message.text,
        message: wireMessage(message, channel, { allMetadata: true }),
        ...warningsOf(args, workspace),
      };
    },
  },
  "chat.delete": {
    scope: "chat:write",
    perMinute: perMinute.tier3,
    run(args, { workspace }) {
      const channel = writable(workspace, args.channel);
      channel.delete(ownMessage(channel, args.ts, "cant_delete_message"));
      return { channel: channel.id, ts: args.ts };
    },
  },
  "chat.postEphemeral": {
    scope: "chat:write",
    perMinute: perMinute.tier4,
    run(args, { workspace }) {
      const channel = destination(workspace, args.channel);
      const user = workspace.user(args.user);
      if (!channel.members.has(user.id)) refuse("user_not_in_channel");
      return {
        message_ts: workspace.addEphemeral(channel.id, user.id, {
          ...contentOf(args),
          thread_ts: args.thread_ts,
        }).ts,
      };
    },
  },
  "chat.getPermalink": {
    perMinute: 600,
    run(args, { workspace }) {
      const channel = workspace.visibleChannel(args.channel);
      const { ts, thread_ts } = channel.find(args.message_ts) ?? refuse("message_not_found");
      const query = thread_ts ? `?thread_ts=${thread_ts}&cid=${channel.id}` : "";
      return {
        channel: channel.id,
        permalink: `${team.url}archives/${channel.id}/p${ts.replace(".", "")}${query}`,
      };
    },
  },
};
