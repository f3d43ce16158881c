import { app, newId, nextTs } from "./installation.ts";
import type { Content, Message } from "./message.ts";

export interface ChannelOptions {
  name?: string;
  members?: { id: string }[];
  private?: boolean;
  /** Shared with another organisation. */
  shared?: boolean;
  archived?: boolean;
  /** Whether Kiki has been invited. Default: yes. */
  kiki?: boolean;
  topic?: string;
  purpose?: string;
}

export type Draft = Content & Pick<Message, "user"> & Partial<Message>;

export class Channel {
  readonly id: string;
  readonly members: Set<string>;
  readonly shared: boolean;
  readonly topic: string;
  readonly purpose: string;
  readonly kind: "channels" | "groups" | "im";
  name: string;
  archived: boolean;
  /** While set, a new message here fails with this code, such as `restricted_action`. */
  postError?: string;
  readonly #byTs = new Map<string, Message>();
  readonly #threads = new Map<string, Message[]>();
  readonly #timeline: Message[] = [];

  constructor(options: ChannelOptions & { dm?: boolean }) {
    this.id = newId(options.dm ? "D" : "C");
    this.kind = options.dm ? "im" : options.private ? "groups" : "channels";
    this.name = options.name?.replace(/^#/, "") ?? this.id.toLowerCase();
    this.members = new Set(options.members?.map(({ id }) => id));
    if (options.kiki ?? true) this.members.add(app.userId);
    this.shared = options.shared ?? false;
    this.archived = options.archived ?? false;
    this.topic = options.topic ?? "";
    this.purpose = options.purpose ?? "";
  }

  get hasKiki(): boolean {
    return this.members.has(app.userId);
  }

  set hasKiki(invited: boolean) {
    if (invited) this.members.add(app.userId);
    else this.members.delete(app.userId);
  }

  /** Oldest first, with broadcasts and without other thread replies. */
  messages(): Message[] {
    return [...this.#timeline];
  }

  /** The replies to a message, oldest first. */
  thread(parent: { ts: string }): Message[] {
    return [...(this.#threads.get(parent.ts) ?? [])];
  }

  find(ts: string | undefined): Message | undefined {
    return this.#byTs.get(ts ?? "");
  }

  add(draft: Draft): Message {
    // A reply to a reply joins the same thread; a reply to nothing lands in the channel.
    const parent = this.find(draft.thread_ts);
    const thread_ts = parent?.thread_ts ?? parent?.ts;
    const message: Message = {
      reactions: [],
      edits: [],
      ...draft,
      ts: draft.ts ?? nextTs(),
      channel: this.id,
      thread_ts,
    };
    if (this.#byTs.has(message.ts)) throw new Error(`#${this.name} already has a message at ${message.ts}`);
    this.#byTs.set(message.ts, message);
    if (thread_ts) this.#threads.set(thread_ts, insertInOrder(this.#threads.get(thread_ts) ?? [], message));
    if (!thread_ts || message.subtype === "thread_broadcast") insertInOrder(this.#timeline, message);
    return message;
  }

  /** A message that has replies leaves a tombstone in its place. */
  delete(message: Message): void {
    if (this.thread(message).length > 0) {
      const { channel, ts } = message;
      const text = "This message was deleted.";
      const tombstone = {
        channel,
        ts,
        text,
        subtype: "tombstone",
        user: "USLACKBOT",
        reactions: [],
        edits: [],
      };
      this.#byTs.set(ts, tombstone);
      this.#timeline.splice(this.#timeline.indexOf(message), 1, tombstone);
      return;
    }
    this.#byTs.delete(message.ts);
    for (const list of [this.#timeline, this.#threads.get(message.thread_ts ?? "") ?? []]) {
      if (list.includes(message)) list.splice(list.indexOf(message), 1);
    }
  }
}

function insertInOrder(list: Message[], message: Message): Message[] {
  list.splice(list.findLastIndex(({ ts }) => Number(ts) < Number(message.ts)) + 1, 0, message);
  return list;
}
