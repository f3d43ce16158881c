import type { Channel } from "../channel.ts";
import { app, team } from "../installation.ts";
import { type Content, edit, type Metadata } from "../message.ts";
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
function destination(workspace: Workspace, address = ""): Channel {
  const userId = [...workspace.dms].find(([, dm]) => dm.id === address)?.[0] ?? address;
  const user = workspace.users.get(userId);
  if (user) return workspace.deliverableDm(user);
  const named = [...workspace.channels.values()].find(({ name }) => name === address.replace(/^#/, ""));
  return writable(workspace, named?.id ?? address);
}

export function contentOf(args: Args): Content {
  const blocks = args.blocks === undefined ? [] : validBlocks(json(args.blocks, "invalid_blocks_format"));
  if (!args.text && blocks.length === 0) refuse("no_text");
  return { text: (args.text ?? "").slice(0, 40_000), blocks: blocks.length > 0 ? blocks : undefined };
}

function metadataOf(args: Args): Metadata | undefined {
  if (args.metadata === undefined || args.metadata === "{}") return undefined;
  return validMetadata(json(args.metadata, "invalid_metadata_format"));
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
        metadata: metadataOf(args),
        thread_ts: args.thread_ts,
        subtype,
      });
      return {
        channel: channel.id,
        ts: message.ts,
        message: wireMessage(message, channel, { allMetadata: true }),
      };
    },
  },
  "chat.update": {
    scope: "chat:write",
    perMinute: perMinute.tier3,
    run(args, { workspace }) {
      const channel = writable(workspace, args.channel);
      const message = channel.find(args.ts) ?? refuse("message_not_found");
      if (message.user !== app.userId) refuse("cant_update_message");
      if ((args.text?.length ?? 0) > 4000) refuse("msg_too_long");
      // Metadata that is left out is kept, and `{}` removes it. Text without blocks removes the blocks.
      edit(message, {
        ...contentOf(args),
        metadata: args.metadata === undefined ? message.metadata : metadataOf(args),
      });
      return {
        channel: channel.id,
        ts: message.ts,
        text: message.text,
        message: wireMessage(message, channel, { allMetadata: true }),
      };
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
