import { newId } from "./installation.ts";
import { edit, type Message } from "./message.ts";
import { contentOf } from "./methods/chat.ts";
import { type Args, isOn } from "./methods/method.ts";
import { refuse } from "./refusal.ts";
import { asKiki, type Workspace } from "./workspace.ts";

export interface ResponseTarget {
  user: string;
  channel: string;
  /** The message whose control was used. A slash command has none. */
  source?: Message;
  /** Collects each message posted or replaced in response. */
  replies: Message[];
}

export class ResponseUrls {
  readonly #open = new Map<string, { target: ResponseTarget; uses: number; expires: number }>();
  readonly #workspace: Workspace;
  readonly #origin: string;

  constructor(workspace: Workspace, origin: string) {
    this.#workspace = workspace;
    this.#origin = origin;
  }

  issue(target: ResponseTarget): string {
    const id = newId("R");
    this.#open.set(id, { target, uses: 0, expires: Date.now() + 30 * 60_000 });
    return `${this.#origin}/respond/${id}`;
  }

  use(id: string, args: Args): void {
    const url = this.#open.get(id) ?? refuse("invalid_url");
    if (Date.now() > url.expires) refuse("expired_url");
    if (url.uses >= 5) refuse("used_url");
    this.show(url.target, args);
    url.uses += 1;
  }

  show({ user, channel, source, replies }: ResponseTarget, args: Args): void {
    if (source && isOn(args.delete_original)) {
      this.#delete(source);
      return;
    }
    const content = contentOf(args);
    // In answer to a click, Slack replaces the clicked message unless it is told not to.
    if (source && args.replace_original !== "false") {
      edit(source, { ...content, metadata: source.metadata });
      replies.push(source);
    } else if (args.response_type === "in_channel") {
      const place = this.#workspace.channels.get(channel) ?? refuse("channel_not_found");
      replies.push(place.add({ ...asKiki, ...content, thread_ts: args.thread_ts }));
    } else {
      replies.push(this.#workspace.addEphemeral(channel, user, content));
    }
  }

  #delete(message: Message): void {
    const { ephemerals, channels } = this.#workspace;
    if (ephemerals.includes(message)) ephemerals.splice(ephemerals.indexOf(message), 1);
    else channels.get(message.channel)?.delete(message);
  }
}
