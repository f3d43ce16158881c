import { type DueMessage, dueMessages, findMessage } from "../../db/messages.ts";
import type { CompanyContext } from "../context.ts";
import { deliver } from "./deliver.ts";
import { afterFailedDelivery } from "./failed-delivery.ts";

/** Delivers one company's saved messages. Each destination has a lane, so a queue of cards delays no DM. */
export class Courier {
  private readonly lanes = new Map<string, Promise<void>>();
  private dispatching?: Promise<void>;
  private wokenAgain = false;
  private stopped = false;

  constructor(private readonly ctx: CompanyContext) {}

  wake(): void {
    this.wokenAgain = true;
    if (this.dispatching || this.stopped) return;
    this.wokenAgain = false;
    this.dispatching = this.dispatch()
      .catch((err) => this.ctx.log.warn({ err }, "Could not read the messages that are due"))
      .finally(() => {
        this.dispatching = undefined;
        if (this.wokenAgain) this.wake();
      });
  }

  /** Resolves when nothing is being delivered. */
  async idle(): Promise<void> {
    while (this.dispatching || this.lanes.size > 0)
      await Promise.all([this.dispatching, ...this.lanes.values()]);
  }

  stop(): Promise<void> {
    this.stopped = true;
    return this.idle();
  }

  private async dispatch(): Promise<void> {
    const waiting = new Map<string, string[]>();
    for (const message of await dueMessages(this.ctx, this.ctx.now())) {
      const keys = waiting.get(laneOf(message)) ?? [];
      keys.push(message.key);
      waiting.set(laneOf(message), keys);
    }
    for (const [lane, keys] of waiting) {
      if (!this.lanes.has(lane)) this.lanes.set(lane, this.work(lane, keys));
    }
  }

  private async work(lane: string, keys: string[]): Promise<void> {
    // One process per lane keeps the order, and the pace that Slack allows.
    const worked = await this.ctx.locks
      .ifFree(`messages:${this.ctx.company.id}:${lane}`, async () => {
        for (const key of keys) if (!this.stopped) await this.deliverOne(lane, key);
        return true;
      })
      .catch((err) => this.ctx.log.warn({ err }, "Could not deliver messages"));
    this.lanes.delete(lane);
    if (worked) this.wake();
  }

  private async deliverOne(lane: string, key: string): Promise<void> {
    const row = await findMessage(this.ctx, key);
    if (!row?.dueAt || row.dueAt > this.ctx.now() || laneOf(row) !== lane) return;
    try {
      await deliver(this.ctx, row);
    } catch (err) {
      this.ctx.log.warn({ err, key }, "A Slack message was not delivered");
      await afterFailedDelivery(this.ctx, row, err);
    }
  }
}

function laneOf({ ts, userId }: DueMessage): string {
  return ts ? "updates" : (userId ?? "channel");
}
