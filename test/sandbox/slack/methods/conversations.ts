import type { Channel } from "../channel.ts";
import { app } from "../installation.ts";
import { refuse } from "../refusal.ts";
import { wireChannel } from "../wire.ts";
import type { Workspace } from "../workspace.ts";
import { type Args, isOn, type Method, perMinute } from "./method.ts";
import { page } from "./paging.ts";

const kindOfType: Record<string, string> = {
  public_channel: "channels",
  private_channel: "groups",
  im: "im",
  mpim: "mpim",
};

function readable(workspace: Workspace, id: string | undefined): Channel {
  const channel = workspace.visibleChannel(id);
  workspace.requireScope(`${channel.kind}:read`);
  return channel;
}

function list(workspace: Workspace, args: Args, member?: string): object {
  const kinds = (args.types ?? "public_channel")
    .split(",")
    .map((type) => kindOfType[type.trim()] ?? refuse("invalid_types"));
  for (const kind of kinds) workspace.requireScope(`${kind}:read`);
  const all = [...workspace.channels.values()]
    .filter((channel) => kinds.includes(channel.kind) && (channel.kind === "channels" || channel.hasKiki))
    .filter((channel) => !(channel.archived && isOn(args.exclude_archived)))
    .filter((channel) => member === undefined || channel.members.has(member));
  const { items, response_metadata } = page(all, ({ id }) => id, args, workspace.pageSize);
  const omitted = member === undefined ? {} : { is_member: undefined, num_members: undefined };
  return { channels: items.map((channel) => ({ ...wireChannel(channel), ...omitted })), response_metadata };
}

export const conversationMethods: Record<string, Method> = {
  "conversations.open": {
    scope: "im:write",
    perMinute: perMinute.tier3,
    run({ users }, { workspace }) {
      if (!users) refuse("users_list_not_supplied");
      if (users.includes(",")) workspace.requireScope("mpim:write");
      return { channel: { id: workspace.deliverableDm(workspace.user(users)).id } };
    },
  },
  "conversations.info": {
    perMinute: perMinute.tier3,
    run: (args, { workspace }) => ({ channel: wireChannel(readable(workspace, args.channel)) }),
  },
  "conversations.list": { perMinute: perMinute.tier2, run: (args, { workspace }) => list(workspace, args) },
  "users.conversations": {
    perMinute: perMinute.tier3,
    run: (args, { workspace }) => list(workspace, args, workspace.user(args.user ?? app.userId).id),
  },
  "conversations.members": {
    perMinute: perMinute.tier4,
    run(args, { workspace }) {
      const { items, response_metadata } = page(
        [...readable(workspace, args.channel).members],
        String,
        args,
        workspace.pageSize,
      );
      return { members: items, response_metadata };
    },
  },
};
