import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { app } from "./installation.ts";

export interface Ack {
  payload?: Record<string, unknown>;
  /** From sending the envelope to its acknowledgement. Slack allows 3,000. */
  delayMs: number;
}

const MAX_CONNECTIONS = 10;
const PING_EVERY_MS = 5000;

export class SocketMode {
  /** How many connections were ever accepted. It grows when the app reconnects. */
  accepted = 0;
  readonly #server: WebSocketServer;
  readonly #origin: string;
  readonly #tickets = new Set<string>();
  readonly #open = new Set<WebSocket>();
  readonly #dead = new WeakSet<WebSocket>();
  readonly #awaited = new Map<string, (ack?: Pick<Ack, "payload">) => void>();
  readonly #pings: NodeJS.Timeout;
  #turn = 0;

  constructor(server: Server, origin: string) {
    this.#origin = origin.replace("http", "ws");
    this.#server = new WebSocketServer({
      server,
      autoPong: false,
      verifyClient: ({ req }: { req: { url?: string } }) => this.#tickets.delete(req.url ?? ""),
    });
    this.#server.on("connection", (socket) => this.#accept(socket));
    this.#pings = setInterval(() => {
      for (const socket of this.#live()) socket.ping();
    }, PING_EVERY_MS).unref();
  }

  /** The connections that work. */
  get connections(): number {
    return this.#live().length;
  }

  newUrl(): string {
    const ticket = `/link/?ticket=${randomUUID()}`;
    this.#tickets.add(ticket);
    return this.#origin + ticket;
  }

  /** Hands an envelope to the next connection in turn. Resolves to nothing if it is not acknowledged in time. */
  send(envelope: object, patienceMs: number): Promise<Ack | undefined> {
    const envelope_id = randomUUID();
    const sentAt = performance.now();
    const socket = [...this.#open][this.#turn++ % this.#open.size];
    if (!socket) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const settle = (ack?: Pick<Ack, "payload">): void => {
        clearTimeout(timer);
        this.#awaited.delete(envelope_id);
        resolve(ack && { payload: ack.payload, delayMs: performance.now() - sentAt });
      };
      const timer = setTimeout(settle, patienceMs);
      this.#awaited.set(envelope_id, settle);
      if (!this.#dead.has(socket)) socket.send(JSON.stringify({ envelope_id, ...envelope }));
    });
  }

  /** Cuts every connection without a goodbye. */
  drop(): void {
    for (const socket of this.#server.clients) socket.terminate();
    this.#open.clear();
  }

  /** Leaves every connection open but mute: no pings, no pongs, and envelopes vanish. New connections work. */
  goSilent(): void {
    for (const socket of this.#open) this.#dead.add(socket);
  }

  /** Asks the app to reconnect, as Slack does every few hours, and closes the old connections 10 s later. */
  refresh(): void {
    for (const socket of this.#live()) {
      socket.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
      this.#open.delete(socket);
      setTimeout(() => socket.close(), 10_000).unref();
    }
  }

  stop(): void {
    clearInterval(this.#pings);
    this.drop();
    this.#server.close();
    for (const settle of this.#awaited.values()) settle();
  }

  #live(): WebSocket[] {
    return [...this.#open].filter((socket) => !this.#dead.has(socket));
  }

  #accept(socket: WebSocket): void {
    socket.on("error", () => socket.terminate());
    if (this.#open.size >= MAX_CONNECTIONS) {
      socket.send(JSON.stringify({ type: "disconnect", reason: "too_many_websockets" }));
      socket.close();
      return;
    }
    this.accepted += 1;
    this.#open.add(socket);
    socket.on("close", () => this.#open.delete(socket));
    socket.on("ping", (data) => this.#dead.has(socket) || socket.pong(data));
    socket.on("message", (data) => {
      const ack = JSON.parse(String(data));
      if (!this.#dead.has(socket)) this.#awaited.get(ack.envelope_id)?.(ack);
    });
    socket.send(
      JSON.stringify({
        type: "hello",
        num_connections: this.#open.size,
        connection_info: { app_id: app.id },
      }),
    );
  }
}
