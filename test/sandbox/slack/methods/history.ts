import type { Channel } from "../channel.ts";
import type { Message } from "../message.ts";
import { refuse } from "../refusal.ts";
import { wireMessage } from "../wire.ts";
import type { Workspace } from "../workspace.ts";
import { type Args, isOn, type Method, perMinute } from "./method.ts";
import { page } from "./paging.ts";

function withHistory(workspace: Workspace, id: string | undefined): Channel {
  workspace.requireScope(`${workspace.visibleChannel(id).kind}:history`);
  return workspace.joinedChannel(id);
}

function bound(args: Args, name: "oldest" | "latest"): number {
  const value = Number(args[name] ?? 0);
  return Number.isNaN(value) || value < 0 ? refuse(`invalid_ts_${name}`) : value;
}

function inRange(messages: Message[], args: Args): Message[] {
  const oldest = bound(args, "oldest");
  const latest = bound(args, "latest") || Number.POSITIVE_INFINITY;
  return messages.filter(({ ts }) => {
    const at = Number(ts);
    return (at > oldest && at < latest) || (isOn(args.inclusive) && (at === oldest || at === latest));
  });
}

function onWire(messages: Message[], channel: Channel, args: Args): object[] {
  return messages.map((message) =>
    wireMessage(message, channel, { allMetadata: isOn(args.include_all_metadata) }),
  );
}

export const historyMethods: Record<string, Method> = {
  "conversations.history": {
    perMinute: perMinute.tier3,
    run(args, { workspace }) {
      const channel = withHistory(workspace, args.channel);
      const all = inRange(channel.messages(), args);
      // Each page is newest first, but given only `oldest`, the pages start there and move forward.
      const forward = bound(args, "oldest") > 0 && !args.latest;
      const { items, ...more } = page(
        forward ? all : all.reverse(),
        ({ ts }) => ts,
        args,
        workspace.pageSize,
      );
      return { messages: onWire(forward ? items.reverse() : items, channel, args), ...more };
    },
  },
  "conversations.replies": {
    perMinute: perMinute.tier3,
    run(args, { workspace }) {
      const channel = withHistory(workspace, args.channel);
      const parent = channel.find(args.ts) ?? refuse("thread_not_found");
      const { items, ...more } = page(
        inRange(channel.thread(parent), args),
        ({ ts }) => ts,
        args,
        workspace.pageSize,
      );
      // The parent leads every page, whatever the range.
      return { messages: onWire([parent, ...items], channel, args), ...more };
    },
  },
  "reactions.get": {
    scope: "reactions:read",
    perMinute: perMinute.tier3,
    run(args, { workspace }) {
      const channel = workspace.joinedChannel(args.channel);
      const message = channel.find(args.timestamp) ?? refuse("message_not_found");
      return {
        type: "message",
        channel: channel.id,
        message: wireMessage(message, channel, { allReactors: isOn(args.full) }),
      };
    },
  },
};
