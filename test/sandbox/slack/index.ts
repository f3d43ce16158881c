import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { Backend, type SlackOptions } from "./backend.ts";
import type { Surface } from "./block-kit.ts";
import type { Call } from "./call-log.ts";
import type { Channel, ChannelOptions } from "./channel.ts";
import { app, newId, team } from "./installation.ts";
import type { Message } from "./message.ts";
import { Person } from "./person.ts";
import { type RenderOptions, render } from "./render.ts";
import { serve } from "./web-api.ts";
import type { Group, User } from "./workspace.ts";

export type { View } from "./block-kit.ts";
export type { Channel } from "./channel.ts";
export { buttonsOf } from "./controls.ts";
export type { Message } from "./message.ts";
export type { Person } from "./person.ts";
export { referencesOf, shownText, textOf } from "./text.ts";

/** Starts an empty workspace on loopback, with Kiki installed from `slack-manifest.json`. */
export async function startSlack(options: SlackOptions = {}): Promise<Slack> {
  // Closing idle connections would now and then reset a request, which is a fault nobody asked for.
  const server = createServer({ keepAliveTimeout: 0 }).listen(options.port ?? 0, "127.0.0.1");
  await once(server, "listening");
  return new Slack(server, `http://127.0.0.1:${(server.address() as AddressInfo).port}`, options);
}

export class Slack extends Backend {
  readonly teamId = team.id;
  readonly botUserId = app.userId;
  readonly botId = app.botId;
  readonly scopes = this.workspace.scopes;
  readonly env: { SLACK_API_URL: string; SLACK_BOT_TOKEN: string; SLACK_APP_TOKEN: string };
  readonly #server: Server;

  constructor(server: Server, origin: string, options: SlackOptions) {
    super(server, origin, options);
    this.#server = server;
    this.env = {
      SLACK_API_URL: `${origin}/api/`,
      SLACK_BOT_TOKEN: app.botToken,
      SLACK_APP_TOKEN: app.appToken,
    };
    server.on("request", (request, response) => {
      serve(this, request, response).catch((error) => response.writeHead(500).end(String(error)));
    });
  }

  addUser(account: Partial<User> = {}): Person {
    return new Person(this, this.workspace.addUser(account));
  }

  addGroup(handle: string, members: Person[]): Group {
    const group = { id: newId("S"), handle: handle.replace(/^@/, ""), members };
    this.workspace.groups.push(group);
    return group;
  }

  addChannel(options: ChannelOptions = {}): Channel {
    return this.workspace.addChannel(options);
  }

  /** The replies to a message in any channel or DM. */
  thread(parent: Message): Message[] {
    return this.workspace.channels.get(parent.channel)?.thread(parent) ?? [];
  }

  callsTo(method: string): Call[] {
    return this.calls.filter((call) => call.method === method);
  }

  /** The calls that Slack would have refused. Injected faults are not among them. */
  get refusals(): Call[] {
    return this.calls.filter((call) => call.error !== undefined);
  }

  /** A message or view as a card for a terminal, with people and channels by name. */
  render(surface: Surface, options: RenderOptions = {}): string {
    return render(surface, { nameOf: (id) => this.nameOf(id), ...options });
  }

  nameOf(id: string): string {
    return (this.workspace.users.get(id) ?? this.workspace.channels.get(id))?.name ?? id;
  }

  async stop(): Promise<void> {
    this.sockets.stop();
    this.scheduled.stop();
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }
}
