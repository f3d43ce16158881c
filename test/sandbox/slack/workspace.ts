import { Channel, type ChannelOptions, type Draft } from "./channel.ts";
import { app, manifest, newId, nextTs } from "./installation.ts";
import type { Message } from "./message.ts";
import { Refusal, refuse } from "./refusal.ts";

export interface User {
  id: string;
  name: string;
  kind: "member" | "guest" | "single-channel-guest" | "bot" | "outsider";
  email: string;
  tz: string;
  deactivated: boolean;
  /** While set, a DM to this user fails with this error code. */
  dmError?: string;
  /** While set, Slack is not open for them, so an ephemeral message never reaches them. */
  isAway?: boolean;
}

export interface Group {
  id: string;
  handle: string;
  members: { id: string }[];
}

export const asKiki = { user: app.userId, bot_id: app.botId, app_id: app.id };

/** Who and what is in the workspace, and how much of it Kiki's token may see. */
export class Workspace {
  readonly scopes = new Set(manifest.oauth_config.scopes.bot);
  readonly users = new Map<string, User>();
  readonly groups: Group[] = [];
  readonly channels = new Map<string, Channel>();
  readonly dms = new Map<string, Channel>();
  readonly ephemerals: Message[] = [];
  /** The most items in one page, whatever `limit` asks for. */
  pageSize = 999;
  /** While set, a message loses its metadata, and the reply has only a warning. */
  dropsMetadata = false;
  /** While set, asking about user groups fails with this code, such as `plan_upgrade_required`. */
  groupsError?: string;
  /** While set, the workspace's limit on editing has run out for every message. */
  editWindowIsClosed = false;
  dmIsReadOnly = manifest.features.app_home.messages_tab_read_only_enabled;

  constructor() {
    this.addUser({ id: app.userId, name: "Kiki", kind: "bot" });
    this.addUser({ id: "USLACKBOT", name: "Slackbot" });
  }

  addUser(options: Partial<User>): User {
    const id = options.id ?? newId("U");
    const name = options.name ?? `user${Number(id.slice(1))}`;
    const email = `${name.toLowerCase().replaceAll(" ", ".")}@example.test`;
    const user: User = { kind: "member", email, tz: "UTC", deactivated: false, ...options, id, name };
    this.users.set(id, user);
    return user;
  }

  addChannel(options: ChannelOptions & { dm?: boolean }): Channel {
    const channel = new Channel(options);
    this.channels.set(channel.id, channel);
    return channel;
  }

  addEphemeral(channel: string, visibleTo: string, draft: Omit<Draft, "user">): Message {
    const message = { ...asKiki, ...draft, channel, visibleTo, ts: nextTs(), reactions: [], edits: [] };
    if (!this.users.get(visibleTo)?.isAway) this.ephemerals.push(message);
    return message;
  }

  requireScope(needed: string): void {
    if (!this.scopes.has(needed))
      throw new Refusal("missing_scope", { needed, provided: [...this.scopes].join(",") });
  }

  user(id: string | undefined): User {
    return this.users.get(id ?? "") ?? refuse("user_not_found");
  }

  /** A private channel without Kiki looks like no channel at all. */
  visibleChannel(id: string | undefined): Channel {
    const channel = this.channels.get(id ?? "");
    return channel && (channel.kind === "channels" || channel.hasKiki)
      ? channel
      : refuse("channel_not_found");
  }

  joinedChannel(id: string | undefined): Channel {
    const channel = this.visibleChannel(id);
    return channel.hasKiki ? channel : refuse("not_in_channel");
  }

  dmWith(user: User): Channel {
    const dm = this.dms.get(user.id) ?? this.addChannel({ dm: true, members: [user] });
    this.dms.set(user.id, dm);
    return dm;
  }

  deliverableDm(user: User): Channel {
    if (user.dmError) refuse(user.dmError);
    if (user.deactivated) refuse("user_disabled");
    if (user.kind === "bot") refuse("cannot_dm_bot");
    if (user.kind === "outsider") refuse("user_not_visible");
    return this.dmWith(user);
  }
}
