import { app, manifest, newId, nextTs, team } from "./installation.ts";
import type { SocketMode } from "./socket-mode.ts";

const ACK_WITHIN_MS = 3000;

/** The Events API: subscriptions, redelivery, and events held back by a test. */
export class Events {
  readonly subscriptions = new Set(manifest.settings.event_subscriptions.bot_events);
  readonly #sockets: SocketMode;
  readonly #retryDelaysMs: number[];
  #held: object[] | undefined;

  constructor(sockets: SocketMode, retryDelaysMs: number[]) {
    this.#sockets = sockets;
    this.#retryDelaysMs = retryDelaysMs;
  }

  /** Resolves once each copy has had its first try, acknowledged or not. */
  async emit(
    event: { type: string } & Record<string, unknown>,
    copies = 1,
    name = event.type,
  ): Promise<void> {
    if (!this.subscriptions.has(name)) return;
    const payload = {
      type: "event_callback",
      team_id: team.id,
      api_app_id: app.id,
      event_id: newId("Ev"),
      event_time: Math.floor(Date.now() / 1000),
      event: { ...event, event_ts: nextTs() },
      authorizations: [{ team_id: team.id, user_id: app.userId, is_bot: true, is_enterprise_install: false }],
    };
    const payloads = Array.from({ length: copies }, () => payload);
    if (this.#held) this.#held.push(...payloads);
    else await Promise.all(payloads.map((copy) => this.#deliver(copy, 0)));
  }

  /** Keeps events back until `release()`. */
  hold(): void {
    this.#held ??= [];
  }

  /** Delivers what was held, after `arrange` has reordered, repeated or dropped it. */
  async release(arrange: (held: object[]) => object[] = (held) => held): Promise<void> {
    const held = this.#held ?? [];
    this.#held = undefined;
    await Promise.all(arrange(held).map((payload) => this.#deliver(payload, 0)));
  }

  async #deliver(payload: object, attempt: number): Promise<void> {
    const retry = { retry_attempt: attempt, retry_reason: attempt > 0 ? "timeout" : "" };
    const ack = await this.#sockets.send(
      { type: "events_api", accepts_response_payload: false, payload, ...retry },
      ACK_WITHIN_MS,
    );
    const delay = this.#retryDelaysMs[attempt];
    if (!ack && delay !== undefined) setTimeout(() => this.#deliver(payload, attempt + 1), delay).unref();
  }
}
