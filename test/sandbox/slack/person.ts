import { eventually } from "../eventually.ts";
import type { Backend } from "./backend.ts";
import type { View } from "./block-kit.ts";
import type { Channel } from "./channel.ts";
import type { Entry, Name } from "./controls.ts";
import type { Upload } from "./files.ts";
import { app, nextTs, tsOfMicros } from "./installation.ts";
import {
  closeModal,
  type Interaction,
  runCommand,
  submitModal,
  useControl,
  useShortcut,
} from "./interactions.ts";
import { edit, type Message, type Metadata } from "./message.ts";
import { announce, announceChange } from "./message-events.ts";
import { referencesOf } from "./text.ts";
import type { User } from "./workspace.ts";

export interface PostOptions {
  /** A Slack timestamp, or a date. Default: now. */
  ts?: string | Date;
  thread?: { ts: string };
  broadcast?: boolean;
  subtype?: string;
  bot_id?: string;
  metadata?: Metadata;
  attachments?: object[];
  files?: Upload[];
}

/** Someone in the workspace, with what they can do and see. */
export class Person {
  /** Live: set `deactivated`, `kind` or `dmError` to change the account. */
  readonly account: User;
  readonly id: string;
  readonly name: string;
  readonly #slack: Backend;

  constructor(slack: Backend, account: User) {
    this.#slack = slack;
    this.account = account;
    this.id = account.id;
    this.name = account.name;
  }

  /** Adds to the history. The app hears nothing of it. */
  post(
    channel: Channel,
    text: string,
    { ts, thread, broadcast, files, ...fields }: PostOptions = {},
  ): Message {
    return channel.add({
      user: this.id,
      text,
      ts: ts instanceof Date ? freeTs(channel, ts) : ts,
      thread_ts: thread?.ts,
      subtype: broadcast ? "thread_broadcast" : files && "file_share",
      files: files?.map((file) => this.#slack.files.add(file, channel)),
      bot_id: this.account.kind === "bot" ? `B${this.id.slice(1)}` : undefined,
      ...fields,
    });
  }

  /** Posts, and Slack tells the app so, `deliveries` times. */
  async say(
    channel: Channel,
    text: string,
    { deliveries = 1, ...options }: PostOptions & { deliveries?: number } = {},
  ): Promise<Message> {
    if (channel === this.#slack.workspace.dms.get(this.id) && this.#slack.workspace.dmIsReadOnly)
      throw new Error("Sending messages to this app has been turned off");
    const message = this.post(channel, text, options);
    await announce(this.#slack, message, deliveries);
    return message;
  }

  async edit(message: Message, text: string): Promise<void> {
    edit(message, { text });
    message.edited = { user: this.id, ts: nextTs() };
    await announceChange(this.#slack, message);
  }

  /** Their DM with Kiki. */
  get dm(): Channel {
    return this.#slack.workspace.dmWith(this.account);
  }

  /** `deliveries` is how often the app gets the event: 0 loses it. */
  async react(message: Message, name: string, { deliveries = 1 } = {}): Promise<void> {
    const reaction = message.reactions.find((one) => one.name === name);
    if (reaction?.users.includes(this.id)) throw new Error(`${this.name} has already reacted with :${name}:`);
    if (reaction) reaction.users.push(this.id);
    else message.reactions.push({ name, users: [this.id] });
    const { channels, scopes } = this.#slack.workspace;
    if (!channels.get(message.channel)?.hasKiki || !scopes.has("reactions:read")) return;
    const item = { type: "message", channel: message.channel, ts: message.ts };
    await this.#slack.events.emit(
      { type: "reaction_added", user: this.id, reaction: name, item, item_user: message.user },
      deliveries,
    );
  }

  /** The app hears nothing: the manifest does not subscribe to removals. */
  unreact(message: Message, name: string): void {
    message.reactions = message.reactions
      .map((one) => (one.name === name ? { name, users: one.users.filter((id) => id !== this.id) } : one))
      .filter(({ users }) => users.length > 0);
  }

  click(surface: Message | View, button: Name, { nth = 0 } = {}): Promise<Interaction> {
    return useControl(this.#slack, this.account, surface, { name: button, nth });
  }

  choose(surface: Message | View, menu: Name, option: Entry, { nth = 0 } = {}): Promise<Interaction> {
    return useControl(this.#slack, this.account, surface, { name: menu, entry: option, nth });
  }

  shortcut(message: Message, name: string): Promise<Interaction> {
    return useShortcut(this.#slack, this.account, message, name);
  }

  /** Types a line such as `/kiki status`, by default in their DM with Kiki. */
  command(line: string, channel: Channel = this.#slack.workspace.dmWith(this.account)): Promise<Interaction> {
    return runCommand(this.#slack, this.account, channel, line);
  }

  /** Waits for a modal to be open. */
  modal(): Promise<View> {
    return eventually(() => this.openModal, { what: `a modal for ${this.name}` });
  }

  get openModal(): View | undefined {
    return this.#slack.views.modals.get(this.id);
  }

  /** Waits for a modal with a submit button, fills in fields by label, block id or action id, and submits it. */
  async submit(entries: Record<string, Entry> = {}): ReturnType<typeof submitModal> {
    const form = await eventually(() => this.openModal?.submit && this.openModal, {
      what: `a form for ${this.name}`,
    });
    return submitModal(this.#slack, this.account, form, entries);
  }

  async closeModal(): Promise<void> {
    await closeModal(this.#slack, this.account, await this.modal());
  }

  /** Opens the Home tab and waits for the app to publish it anew. */
  async openHome(): Promise<View> {
    const before = this.home?.hash;
    const channel = this.#slack.workspace.dmWith(this.account).id;
    await this.#slack.events.emit({
      type: "app_home_opened",
      user: this.id,
      channel,
      tab: "home",
      view: this.home,
    });
    return eventually(() => this.home?.hash !== before && this.home, { what: `App Home for ${this.name}` });
  }

  get home(): View | undefined {
    return this.#slack.views.homes.get(this.id);
  }

  /** Their DM with Kiki, oldest first, without thread replies. */
  dms(): Message[] {
    return this.#slack.workspace.dms.get(this.id)?.messages() ?? [];
  }

  /** The messages of Kiki's that made their phone buzz. A reply does so only if they are named, or in its thread. */
  notifications(): Message[] {
    const { channels, dms } = this.#slack.workspace;
    const isNamed = (message: Message) => referencesOf(message.edits[0] ?? message).includes(`@${this.id}`);
    return [...channels.values()]
      .filter(({ members }) => members.has(this.id))
      .flatMap((channel) =>
        channel.messages().flatMap((parent) => {
          const follows = (reply: Message) =>
            [parent, ...channel.thread(parent)].some(
              (earlier) => earlier.ts <= reply.ts && (earlier.user === this.id || isNamed(earlier)),
            );
          const buzzes = channel === dms.get(this.id) || isNamed(parent);
          return [...(buzzes ? [parent] : []), ...channel.thread(parent).filter(follows)];
        }),
      )
      .filter(({ user }) => user === app.userId)
      .sort((a, b) => Number(a.ts) - Number(b.ts));
  }

  /** Opens Slack anew, which forgets every ephemeral message. */
  reload(): void {
    const { ephemerals } = this.#slack.workspace;
    for (const message of this.ephemerals()) ephemerals.splice(ephemerals.indexOf(message), 1);
  }

  ephemerals(): Message[] {
    return this.#slack.workspace.ephemerals.filter(({ visibleTo }) => visibleTo === this.id);
  }
}

function freeTs(channel: Channel, date: Date): string {
  let micros = date.getTime() * 1000;
  while (channel.find(tsOfMicros(micros))) micros += 1;
  return tsOfMicros(micros);
}
