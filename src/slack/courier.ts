import { type DueMessage, dueMessages, findMessage } from "../../db/messages.ts";
import { elapsed, HOUR, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { deliver } from "./deliver.ts";

/** How soon to look again after the database failed, or while another process has a lane. */
const LOOK_AGAIN = 2 * SECOND;

/** Delivers one company's saved messages. Each destination has a lane, so a queue of cards delays no DM. */
export class Courier {
  private readonly lanes = new Map<string, Promise<void>>();
  private dispatching?: Promise<void>;
  private wokenAgain = false;
  private stopped = false;
  private alarm?: { at: number; timer: NodeJS.Timeout };

  constructor(private readonly ctx: CompanyContext) {}

  wake(): void {
    this.wokenAgain = true;
    if (this.dispatching || this.stopped) return;
    this.wokenAgain = false;
    this.dispatching = this.dispatch()
      .catch((err) => {
        this.ctx.log.warn({ err }, "Could not read the messages that are due");
        this.wakeIn(LOOK_AGAIN);
      })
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
    clearTimeout(this.alarm?.timer);
    return this.idle();
  }

  /** Keeps one timer, for the soonest time that was asked for. */
  private wakeIn(wait: number): void {
    const at = performance.now() + wait;
    if (this.stopped || (this.alarm && this.alarm.at <= at)) return;
    clearTimeout(this.alarm?.timer);
    const ring = (): void => {
      this.alarm = undefined;
      this.ctx.wakeCourier();
    };
    this.alarm = { at, timer: setTimeout(ring, Math.min(wait, HOUR)).unref() };
  }

  private async dispatch(): Promise<void> {
    const waiting = new Map<string, string[]>();
    for (const message of await dueMessages(this.ctx)) {
      const wait = message.dueAt ? elapsed(this.ctx.now(), message.dueAt) : 0;
      if (wait > 0) {
        this.wakeIn(wait);
        continue;
      }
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
    else this.wakeIn(LOOK_AGAIN);
  }

  private async deliverOne(lane: string, key: string): Promise<void> {
    const row = await findMessage(this.ctx, key);
    if (row?.dueAt && row.dueAt <= this.ctx.now() && laneOf(row) === lane) await deliver(this.ctx, row);
  }
}

function laneOf({ ts, userId }: DueMessage): string {
  return ts ? "updates" : (userId ?? "channel");
}
