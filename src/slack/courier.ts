import { type DueMessage, dueMessages, findMessage } from "../../db/messages.ts";
import { Loop } from "../base/loop.ts";
import { elapsed, SECOND } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { deliver } from "./deliver.ts";

/** How soon to look again while another process has a lane. */
const LOOK_AGAIN = 2 * SECOND;

/** Delivers one company's saved messages. Each destination has a lane, so a queue of cards delays no DM. */
export function createCourier(ctx: CompanyContext): Loop {
  const loop = new Loop(startLanes, (err) => ctx.log.warn({ err }, "Could not deliver messages"));

  async function startLanes(): Promise<number | undefined> {
    const waiting = new Map<string, string[]>();
    let soonest: number | undefined;
    for (const message of await dueMessages(ctx)) {
      const wait = message.dueAt ? elapsed(ctx.now(), message.dueAt) : 0;
      if (wait > 0) {
        soonest = Math.min(wait, soonest ?? wait);
        continue;
      }
      const keys = waiting.get(laneOf(message)) ?? [];
      keys.push(message.key);
      waiting.set(laneOf(message), keys);
    }
    for (const [lane, keys] of waiting) loop.inLane(lane, () => deliverLane(lane, keys));
    return soonest;
  }

  async function deliverLane(lane: string, keys: string[]): Promise<number> {
    // One process per lane keeps the order, and the pace that Slack allows.
    const worked = await ctx.locks.ifFree(`messages:${ctx.company.id}:${lane}`, async () => {
      for (const key of keys) {
        if (loop.signal.aborted) break;
        const row = await findMessage(ctx, key);
        if (row?.dueAt && row.dueAt <= ctx.now() && laneOf(row) === lane) await deliver(ctx, row);
      }
      return true;
    });
    return worked ? 0 : LOOK_AGAIN;
  }

  return loop;
}

/** A notice's edits and replies have lanes of their own too. */
function laneOf({ ts, userId, groupKey }: DueMessage): string {
  const whose = groupKey ? "notice-" : "";
  return ts ? `${whose}updates` : (userId ?? `${whose}channel`);
}
